import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import reference_cohort, reference_values

from omicsurv.foundations.cox import breslow_hazard, fit_cox
from omicsurv.foundations.outcome import Outcome, check_outcome


def arrays(name):
    X, y = reference_cohort(name)
    return X.to_numpy(dtype=float), check_outcome(y)


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["small", "ties"])
def test_matches_coxph(variant, name, ties):
    fit, expected = fit_cox(*arrays(name), ties=ties), reference_values("coxph")[name][ties]
    assert fit.converged
    assert_allclose(fit.coef, expected["coef"], rtol=1e-9)
    assert_allclose(fit.covariance, expected["vcov"], atol=1e-8)
    assert_allclose(fit.log_likelihood, expected["loglik"], rtol=1e-12)


def test_three_patients_by_hand():
    # The likelihood r / (2r + 1) × 1 / (1 + r) peaks at r = 1 / √2.
    x, outcome = np.array([[1.0], [0.0], [1.0]]), Outcome(np.array([1.0, 2, 3]), np.array([1, 1, 0], bool))
    fit, r = fit_cox(x, outcome), 0.5**0.5
    assert_allclose(fit.coef, [np.log(r)])
    assert_allclose(breslow_hazard(x @ fit.coef, outcome)[1], np.cumsum([1 / (2 * r + 1), 1 / (1 + r), 0]))


@pytest.mark.parametrize("ties", ["efron", "breslow"])
@pytest.mark.parametrize("name", ["small", "ties"])
def test_a_weight_equals_repeating_the_row(name, ties):
    x, outcome = arrays(name)
    counts, strata = np.random.default_rng(0).integers(3, size=(2, len(x)))
    rows = np.repeat(np.arange(len(x)), counts)
    weighted = fit_cox(x, outcome, weights=counts, strata=strata, ties=ties)
    repeated = fit_cox(x[rows], outcome.take(rows), strata=strata[rows], ties=ties)
    assert_allclose(weighted.coef, repeated.coef)
    assert_allclose(weighted.covariance, repeated.covariance)
    assert_allclose(weighted.log_likelihood, repeated.log_likelihood)


def test_strata_keep_their_own_risk_sets():
    x, outcome = arrays("ties")
    twice = outcome.take(np.tile(np.arange(len(x)), 2))
    both, one = fit_cox(np.vstack([x, x + 3]), twice, strata=np.repeat([0, 1], len(x))), fit_cox(x, outcome)
    assert_allclose(both.coef, one.coef)
    assert_allclose(both.log_likelihood, 2 * one.log_likelihood)


def test_a_heavy_ridge_leaves_the_score_at_zero_over_the_penalty():
    x, outcome = arrays("small")
    score = sum(x[i] - x[outcome.time >= outcome.time[i]].mean(axis=0) for i in np.flatnonzero(outcome.event))
    assert_allclose(fit_cox(x, outcome, ridge=1e9).coef * 1e9, score, rtol=1e-5)


def test_redundant_terms_are_left_out():
    x, outcome = arrays("small")
    fit = fit_cox(np.column_stack([x, x[:, 0] - x[:, 1], np.full(len(x), 0.1)]), outcome)
    assert not fit.converged
    assert_allclose(fit.coef, [*fit_cox(x, outcome).coef, 0, 0])
    assert np.isinf(fit.covariance.diagonal()).tolist() == [False, False, False, True, True]


def test_separation_is_reported_and_stays_finite():
    x, outcome = arrays("small")
    for separating in (-outcome.time, outcome.event):
        fit = fit_cox(np.column_stack([x, separating]), outcome)
        assert not fit.converged
        assert np.isfinite([*fit.coef, fit.log_likelihood]).all()
        assert fit.coef[-1] > 5


def test_no_covariates_gives_the_null_likelihood():
    x, outcome = arrays("ties")
    expected = reference_values("coxph")["ties"]["efron"]["loglik_null"]
    assert_allclose(fit_cox(x[:, :0], outcome).log_likelihood, expected)


def test_bad_input_is_refused():
    x, outcome = arrays("small")
    with pytest.raises(ValueError, match="row for each patient"):
        fit_cox(x[1:], outcome)
    with pytest.raises(ValueError, match="weights"):
        fit_cox(x, outcome, weights=-np.ones(len(x)))
    with pytest.raises(ValueError, match="finite"):
        fit_cox(x * np.nan, outcome)
