import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats
from support import REFERENCE, reference_cohort, reference_values
from transcriptions import aft

import omicsurv as osv
from omicsurv.foundations.errors import FitWarning
from omicsurv.models.aft.families import FAMILIES

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.FitWarning")

COHORTS = ["small", "ties", "genf"]
FLEXSURV = {"lognormal": "lnorm", "loglogistic": "llogis", "exponential": "exp"}
HARD = dict(list(pd.read_csv(REFERENCE / "genf_hard.csv").groupby("set")))


def hard_cohort(number):
    table = HARD[number]
    return table.filter(like="x"), osv.make_outcome(table["time"], table["status"])


@pytest.mark.parametrize("cohort", COHORTS)
@pytest.mark.parametrize("family", ["weibull", "lognormal", "loglogistic", "exponential"])
def test_fits_match_survreg(cohort, family):
    expected = reference_values("survreg")[cohort][family]
    model = osv.ParametricAFT(family).fit(*reference_cohort(cohort))
    terms = slice(1, len(model.coef_) + 1)
    assert_allclose([model.intercept_, *model.coef_], expected["coef"], atol=1e-8)
    assert_allclose(model.covariance_, np.array(expected["vcov"])[terms, terms], atol=1e-9)
    assert model.parameters_.loc["intercept", "se"] == pytest.approx(expected["se"][0])
    assert model.log_likelihood_ == pytest.approx(expected["loglik"], abs=1e-8)
    if family != "exponential":
        scale, se = model.parameters_.loc["scale"]
        assert scale == pytest.approx(expected["scale"] * (np.sqrt(2) if family == "loglogistic" else 1))
        assert se / scale == pytest.approx(expected["se"][-1])


@pytest.mark.parametrize(
    ("cohort", "family"),
    [("genf", "genf"), *((c, f) for c in COHORTS for f in ("gengamma", "weibull", "gamma", *FLEXSURV))],
)
def test_fits_match_flexsurv(cohort, family):
    values, (X, y) = reference_values("flexsurvreg")[cohort], reference_cohort(cohort)
    expected, model = values[FLEXSURV.get(family, family)]["tight"], osv.ParametricAFT(family).fit(X, y)
    sign, terms = -1 if family in ("gamma", "exponential") else 1, slice(-X.shape[1], None)
    assert (model.converged_, model.boundary_) == (True, None)
    assert_allclose(
        [model.log_likelihood_, model.aic_], [expected["loglik"], expected["aic"]], atol=1e-7, rtol=0
    )
    assert_allclose(sign * model.coef_, expected["coef"][terms], atol=1e-5)
    assert_allclose(model.summary()["se"], expected["se"][terms], rtol=1e-3)
    survival = model.predict_survival_function(X[:3], values["prediction_times"], return_array=True)
    assert_allclose(survival, expected["survival"], atol=1e-5)
    if family in ("genf", "gengamma"):
        others = np.transpose([expected["coef_natural"], expected["se_natural"]])[: terms.start]
        # flexsurv's own two runs differ by 0.3% in the error of a Q near 0.
        assert_allclose(model.parameters_[: len(others)], others, rtol=4e-3)


# From a scale and two free numbers, each family's law of T / exp(x·coef + intercept) in SciPy.
SCIPY_LAWS = {
    "burr12": lambda scale, a, b: stats.burr12(1 / scale, a),
    "burr3": lambda scale, a, b: stats.burr(1 / scale, a),
    "f": lambda scale, a, b: stats.f(5 * a, 20 * b),
}


@pytest.mark.parametrize("family", [*SCIPY_LAWS, "genloglogistic"])
def test_the_other_families_match_a_general_optimiser(family):
    X, y = reference_cohort("genf")

    def loss(theta):
        scale, a, b = np.exp(theta[3:])
        unit = np.exp(theta[0] + X.to_numpy() @ theta[1:3])
        if family == "genloglogistic":
            x = special.expit(np.log(y["time"] / unit) / scale)
            density, survival = (
                stats.beta.pdf(x, a, a) * x * (1 - x) / scale / y["time"],
                stats.beta.sf(x, a, a),
            )
        else:
            law = SCIPY_LAWS[family](scale, a, b)
            density, survival = law.pdf(y["time"] / unit) / unit, law.sf(y["time"] / unit)
        return -np.log(np.where(y["event"], density, survival)).sum() / 600

    expected = optimize.minimize(loss, [1, 0.5, -0.4, -0.5, 0, 0], tol=1e-7)
    model = osv.ParametricAFT(family).fit(X, y)
    assert model.log_likelihood_ == pytest.approx(-600 * expected.fun, abs=1e-5)
    assert_allclose(model.coef_, expected.x[1:3], atol=1e-4)
    assert model.aic_ == pytest.approx(2 * 5 - 2 * model.log_likelihood_)


@pytest.mark.parametrize("cohort", ["small", "ties"])
def test_at_p_zero_the_errors_are_the_generalized_gammas(cohort):
    with pytest.warns(FitWarning, match="boundary P = 0"):
        model = osv.ParametricAFT("genf").fit(*reference_cohort(cohort))
    expected = reference_values("flexsurvreg")[cohort]["gengamma"]["tight"]
    assert model.boundary_ == "nested"
    assert_allclose(model.parameters_.loc["P"], [0, np.nan])
    assert_allclose(model.summary()["se"], expected["se"][-3:], rtol=1e-3)


def test_a_likelihood_with_no_maximum_is_reported():
    with pytest.warns(FitWarning, match="no regular maximum"):
        model = osv.ParametricAFT("genf").fit(*hard_cohort(1))
    assert model.boundary_ == "degenerate"
    assert model.summary()[["se", "lower", "upper", "p"]].isna().all(axis=None)


@pytest.mark.parametrize("expected", reference_values("genf_hard")["sets"], ids=lambda entry: entry["set"])
def test_hard_sets_end_below_neither_flexsurv_nor_a_nested_family(expected):
    X, y = hard_cohort(expected["set"])
    models = {family: osv.ParametricAFT(family).fit(X, y) for family in FAMILIES}
    for family, model in models.items():
        assert model.converged_ or model.boundary_ == "degenerate"
        for nested in FAMILIES[family].nested:
            assert model.log_likelihood_ >= models[nested].log_likelihood_ - 1e-8
    for family, value in expected["survreg_loglik"].items():
        assert models[family].log_likelihood_ == pytest.approx(value, abs=1e-6)
    for family in ("genf", "gengamma"):
        if "loglik" in expected[family]:
            assert models[family].log_likelihood_ >= aft.log_likelihood_at(expected[family], X, y) - 1e-6


def test_imputation_and_quantiles_follow_the_lognormal_formulas():
    X, y = reference_cohort("small")
    model = osv.ParametricAFT("lognormal").fit(X, y)
    mean, scale = model.intercept_ + X @ model.coef_, model.parameters_.loc["scale", "estimate"]
    y["time"][0], y["time"][1], y["event"][:2] = 1e30, 0.0, False
    with np.errstate(divide="ignore"):
        log_time = np.log(y["time"])
    beyond = stats.truncnorm.mean((log_time - mean) / scale, np.inf, mean, scale)
    assert_allclose(model.impute(X, y), np.where(y["event"], log_time, beyond), atol=1e-8)
    assert_allclose(model.predict_log_time(X), mean, atol=1e-9)
    assert_allclose(model.predict_time(X, 0.1), np.exp(mean + scale * stats.norm.ppf(0.1)))
