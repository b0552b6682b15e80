"""The Buckley-James imputation, sort included, at the paper's 978 patients."""

import numpy as np
import pytest
from omicsurv._kernels.buckley_james import impute_residuals
from transcriptions import aft


@pytest.fixture(params=[978, 100_000], ids="n={}".format)
def patients(request, benchmark):
    n, generator = request.param, np.random.default_rng(0)
    benchmark.group = f"Buckley-James imputation, n = {n}"
    return generator.standard_normal(n), generator.random(n) < 0.6, generator.exponential(size=n)


def test_kernel(benchmark, patients, variant):
    assert (benchmark(impute_residuals, *patients) >= patients[0]).all()


def test_transcription(benchmark, patients):
    assert (benchmark(aft.impute_residuals, *patients) >= patients[0]).all()
