import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from omicsurv._kernels.generalized_f import Form, Likelihood, prentice_form, standard_law
from scipy import integrate, special
from support import reference_values
from transcriptions import aft

from omicsurv.models.aft.generalized_f import GeneralizedF

pytestmark = pytest.mark.usefixtures("variant")

SHAPES = [(0, 0), (1, 0), (-1, 0), (0, 1), (0.4, 1.5), (-2, 0.3), (0.05, 0.01), (6, 0), (3, 40)]


def test_the_law_matches_fifty_digit_arithmetic():
    values = reference_values("genf_grid_exact")
    grid = pd.DataFrame({name: values[name] for name in ("x", "mu", "sigma", "Q", "P", "logpdf", "logsf")})
    for (sigma, Q, P), rows in grid.astype(float).groupby(["sigma", "Q", "P"]):
        law, residual = GeneralizedF(sigma, Q, P), np.log(rows["x"]) - rows["mu"]
        assert_allclose(law.log_density(residual) - np.log(rows["x"]), rows["logpdf"], rtol=1e-11, atol=1e-11)
        assert_allclose(-law.residual_hazard(residual), rows["logsf"], rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize(("Q", "P"), SHAPES)
def test_the_law_matches_the_incomplete_beta_and_gamma_functions(Q, P):
    w = np.linspace(-6, 1, 1500)
    log_density, survival = aft.generalized_f(w, Q, P)
    assert_allclose(-standard_law(w, Q, P, "density"), log_density, atol=1e-10)
    assert_allclose(np.exp(-standard_law(w, Q, P, "hazard")), survival, rtol=1e-9)


@pytest.mark.parametrize(("Q", "P"), SHAPES)
def test_conditional_means_match_quadrature(Q, P):
    for w in (-3.0, 0.0, 0.8):
        area = integrate.quad(
            lambda u: aft.generalized_f(u, Q, P)[1], w, 60 if Q > 0 else 130, points=[1, 3]
        )[0]
        assert standard_law(w, Q, P, "mean") == pytest.approx(
            w + area / aft.generalized_f(w, Q, P)[1], abs=1e-7
        )


def test_mean_residual_life_is_accurate_far_into_the_tail():
    w = np.array([0.5, 5, 10, 40, 300, 1500])
    normal = np.sqrt(2 / np.pi) / special.erfcx(w / np.sqrt(2)) - w
    assert_allclose(standard_law(w, 0, 0, "mean") - w, normal, rtol=1e-6)
    z = np.minimum(np.sqrt(2) * w, 500)
    logistic = (1 + np.exp(z)) * np.log1p(np.exp(-z)) / np.sqrt(2)
    assert_allclose(standard_law(w, 0, 1, "mean") - w, logistic, rtol=1e-8)
    w = np.array([0.5, 3, 6, 12, 16])
    assert_allclose(standard_law(w, 1, 0, "mean") - w, special.hyperu(1, 1, np.exp(w)), rtol=1e-6)
    assert standard_law(-np.inf, 1, 0, "mean") == pytest.approx(-np.euler_gamma)


@pytest.mark.parametrize(("Q", "P"), [*SHAPES, (100, 0), (-100, 0), (0, 1e4), (-100, 1e4)])
def test_hazards_and_means_rise_and_stay_finite(Q, P):
    w = np.sinh(np.linspace(-30, 30, 2001))
    hazard, mean = standard_law(w, Q, P, "hazard"), standard_law(w, Q, P, "mean")
    assert np.isfinite([hazard, mean]).all()
    assert (np.diff(hazard) >= 0).all()
    assert (mean >= w).all()
    assert (np.diff(mean) >= -1e-9).all()


def likelihood(weights=None, rows=slice(None)):
    generator = np.random.default_rng(0)
    columns, log_time = np.vstack([np.ones(300), generator.standard_normal(300)]), generator.normal(size=300)
    event, weights = np.arange(300)[rows] < 200, np.ones(300)[rows] if weights is None else weights
    arrays = np.ascontiguousarray(columns[:, rows]), log_time.round(1)[rows], weights
    return Likelihood(*arrays, event.sum()), (*arrays, event)


@pytest.mark.parametrize("form", list(Form))
def test_the_likelihood_and_its_derivatives_match_their_formula(form):
    kernel, (columns, log_time, weights, event) = likelihood(np.linspace(0.5, 2, 300))

    def loss(theta):
        scale, Q, P = prentice_form(form, *theta[2:])
        log_density, survival = aft.generalized_f((log_time - theta[:2] @ columns) / scale, Q, P)
        return -weights @ np.where(event, log_density - np.log(scale), np.log(survival))

    theta, nudges = np.array([0.2, -0.3, 0.1, 0.5, 0.7]), 1e-3 * np.eye(5)
    value, gradient, hessian = kernel.derivatives(form, theta, [-9] * 3, [9] * 3)
    assert value == pytest.approx(loss(theta), rel=1e-11)
    assert_allclose(gradient, [(loss(theta + a) - loss(theta - a)) / 2e-3 for a in nudges], atol=1e-3)
    second = [
        [
            loss(theta + a + b) - loss(theta + a - b) - loss(theta - a + b) + loss(theta - a - b)
            for a in nudges
        ]
        for b in nudges
    ]
    assert_allclose(hessian, np.array(second) / 4e-6, atol=0.05)


def test_a_whole_weight_equals_repeating_the_row():
    counts, bounds = np.arange(300) % 3, ([-9, -3, 0], [9, 3, 3])
    weighted = likelihood(counts.astype(float))[0].minimise(Form.PRENTICE, np.zeros(5), *bounds)
    repeated = likelihood(rows=np.arange(300).repeat(counts))[0].minimise(Form.PRENTICE, np.zeros(5), *bounds)
    assert_allclose(weighted[0], repeated[0], atol=1e-6)
    assert weighted[1] == pytest.approx(repeated[1], rel=1e-11)
