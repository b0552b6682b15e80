"""The ADMM update over sparse G: 19,149 genes, 8 factors and 2,000 sets, from a cold start."""

import numpy as np
import pytest
from speed.factors import admm_problem
from transcriptions import factors

from omicsurv.models.factors.shrinkage import Shrinker


@pytest.fixture
def problem(benchmark):
    benchmark.group = "ADMM update"
    return admm_problem()


def test_kernel(benchmark, problem, variant):
    target, penalty = problem
    assert (benchmark(lambda: Shrinker(penalty, 8).solve(target, 1e-6))[0] == 0).any()


def test_transcription(benchmark, problem):
    """Twenty of its updates reach the kernel's accuracy."""
    target, penalty = problem
    genes, G = penalty.membership.genes, penalty.membership.matrix
    loadings, _ = benchmark(factors.admm, target.T[genes], G, 0.02, 0.1, iterations=20)
    np.testing.assert_allclose(loadings.T, Shrinker(penalty, 8).solve(target, 1e-6)[0][:, genes], atol=1e-5)
