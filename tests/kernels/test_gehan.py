import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omicsurv._kernels.gehan import smoothed_loss
from scipy.stats import norm
from transcriptions import aft

from omicsurv._kernels.threads import computing

pytestmark = pytest.mark.usefixtures("variant")


def patients(n, width, tied=False):
    generator = np.random.default_rng(n)
    columns, residual = generator.standard_normal((2, n)), generator.standard_normal(n)
    if tied:
        columns, residual = np.sign(columns), residual.round()
    return width * columns, residual, generator.random(n) < 0.6, generator.integers(1, 4, n).astype(float)


def test_one_pair_by_hand():
    result = smoothed_loss(np.array([[2.0, 0.0]]), np.array([0.0, 2.0]), np.array([True, False]), np.ones(2))
    expected = 2 * norm.cdf(1) + 2 * norm.pdf(1), 2 * norm.cdf(1), 2 * norm.pdf(1)
    assert [np.ravel(part)[0] for part in result] == pytest.approx(expected)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("width", [1, 0.01])
def test_the_loss_matches_its_formula(width, tied):
    arguments = patients(300, width, tied)
    for ours, expected in zip(smoothed_loss(*arguments), aft.smoothed_gehan(*arguments), strict=True):
        assert_allclose(ours, expected, rtol=1e-9)


def test_a_whole_weight_equals_repeating_the_row():
    columns, residual, event, weights = patients(80, 0.1)
    rows = np.arange(80).repeat(weights.astype(int))
    repeated = smoothed_loss(columns[:, rows], residual[rows], event[rows], np.ones(len(rows)))
    for ours, expected in zip(smoothed_loss(columns, residual, event, weights), repeated, strict=True):
        assert_allclose(ours, expected, rtol=1e-10)


def test_threads_change_nothing():
    arguments = patients(1000, 0.05)
    with computing(1):
        alone = smoothed_loss(*arguments)
    for ours, expected in zip(smoothed_loss(*arguments), alone, strict=True):
        assert_array_equal(ours, expected)
