import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from omicsurv._kernels.residual_sets import RiskSets
from scipy import stats
from support import reference_cohort, reference_values

import omicsurv as osv
from omicsurv.models.aft.gehan import solve_gehan
from omicsurv.models.aft.semiparametric_fit import METHODS


@pytest.mark.parametrize(("cohort", "period"), [("small", 4), ("ties", 1), ("genf", 1)])
def test_buckley_james_matches_rms(cohort, period):
    expected, (X, y) = reference_values("bj")[cohort]["tight"], reference_cohort(cohort)
    model = osv.SemiparametricAFT().fit(X, y)
    assert (model.converged_, model.cycle_length_) == (True, period)
    assert_allclose(model.coef_, expected["coef"][1:], atol=1e-7)
    # In a cycle, rms gives the imputation of its last step, and the mean of the steps' intercepts.
    tolerance = 1e-7 if period == 1 else 2e-3
    assert model.intercept_ == pytest.approx(expected["coef"][0], abs=tolerance)
    assert_allclose(
        model.impute(X, y), expected["imputed_log_time"], atol=100 * tolerance if period > 1 else 1e-7
    )


@pytest.mark.parametrize("cohort", ["small", "ties"])
def test_estimates_and_errors_match_lss(cohort):
    expected, (X, y) = reference_values("lss")[cohort], reference_cohort(cohort)
    least_squares, gehan = (osv.SemiparametricAFT(method).fit(X, y).summary() for method in METHODS)
    assert_allclose(least_squares["coef"], expected["tight"]["ls_coef"], atol=3e-4)
    assert_allclose(least_squares["se"], expected["default"]["ls_se"], rtol=0.1)
    assert_allclose(gehan["coef"], expected["default"]["gehan_coef"], atol=0.006)
    assert_allclose(gehan["se"], reference_values("aftsrr")[cohort]["tight"]["se_ISCF"], rtol=0.035)
    residual = np.log(y["time"]) - X.to_numpy() @ gehan["coef"]
    loss = np.maximum(residual - residual[y["event"], None], 0).sum()
    assert 1 <= loss / expected["default"]["gehan_loss"] < 1.0001


@pytest.mark.parametrize("cohort", ["small", "ties"])
def test_gehan_with_the_same_smoothing_matches_aftsrr(cohort):
    expected, (X, y) = reference_values("aftsrr")[cohort]["tight"], reference_cohort(cohort)
    x, log_time, n = X.to_numpy(), np.log(y["time"]), len(y)
    solution = solve_gehan(x, log_time, y["event"], np.eye(3) / n, np.zeros(3))
    assert_allclose(solution.coef, expected["coef"], atol=1e-9)
    sets = RiskSets(log_time - x @ solution.coef, y["event"], np.ones(n))
    # aftsrr takes the jumps of -log Kaplan-Meier for the hazard.
    jumps = -np.log(np.where(sets.events < sets.at_risk, 1 - sets.events / sets.at_risk, 1))
    middle, inverse = sets.score_scatter(x.T.copy(), sets.at_risk, jumps), np.linalg.inv(solution.slope)
    assert_allclose(inverse @ middle @ inverse, expected["vcov_ISCF"], rtol=1e-6)


def test_without_censoring_buckley_james_is_least_squares():
    X, y = reference_cohort("small")
    y["event"] = True
    model = osv.SemiparametricAFT().fit(X, y)
    expected = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), np.log(y["time"]))[0]
    assert_allclose([model.intercept_, *model.coef_], expected)


def test_gehans_global_test_is_the_generalized_wilcoxon_test():
    X, y = reference_cohort("ties")
    group, score, variance = X["x2"].to_numpy() == 1, 0.0, 0.0
    for time in np.unique(y["time"][y["event"]]):
        at_risk, fails = y["time"] >= time, y["event"] & (y["time"] == time)
        n, deaths, share = at_risk.sum(), fails.sum(), group[at_risk].mean()
        score += n * ((fails & group).sum() - deaths * share)
        variance += n**2 * deaths * share * (1 - share) * (n - deaths) / (n - 1)
    model = osv.SemiparametricAFT("gehan").fit(X[["x2"]], y)
    assert model.global_p_ == pytest.approx(stats.chi2.sf(score**2 / variance, 1))


def test_curves_are_the_kaplan_meier_curve_of_the_rescaled_times():
    X, y = reference_cohort("small")
    model, times = osv.SemiparametricAFT().fit(X, y), [0.5, 1, 2, 4]
    rescaled = y["time"] * np.exp((X.iloc[0] - X) @ model.coef_)
    expected = stats.ecdf(stats.CensoredData.right_censored(rescaled, ~y["event"])).sf
    assert_allclose(model.predict_survival_function(X[:1], times, True)[0], expected.evaluate(times))
    assert model.predict_time(X[:1])[0] == pytest.approx(expected.quantiles[expected.probabilities <= 0.5][0])


@pytest.mark.parametrize("method", METHODS)
def test_a_large_cohort_gives_the_true_slopes(method):
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"age": generator.normal(60, 10, 10_000), "stage": generator.integers(2, size=10_000)})
    time = np.exp(X @ [-0.03, -0.5] + generator.standard_t(5, 10_000))
    censoring = generator.exponential(0.3, 10_000)
    model = osv.SemiparametricAFT(method).fit(
        X, osv.make_outcome(np.minimum(time, censoring), time < censoring)
    )
    table = model.summary(0.999)
    assert model.converged_
    assert pd.Series([-0.03, -0.5], table.index).between(table["lower"], table["upper"]).all()
    assert (table["se"] < [0.002, 0.04]).all()


@pytest.mark.parametrize("method", METHODS)
def test_a_level_of_three_patients_holds_the_level_of_both_tests(method):
    generator, p = np.random.default_rng(0), []
    for _ in range(200):
        X = np.column_stack([generator.standard_normal(100), np.arange(100) < 3])
        model = osv.SemiparametricAFT(method).fit(X, osv.make_outcome(generator.weibull(1.4, 100), [1] * 100))
        p.append([model.summary()["p"].iloc[1], model.global_p_])
    assert (np.mean(np.less(p, 0.05), axis=0) <= 0.08).all()
