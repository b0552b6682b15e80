"""What every AFT estimator must do, on ordinary and on hard cohorts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import reference_cohort

import omicsurv as osv
from omicsurv.foundations.errors import FitWarning, Notice
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.replicates import CurveRequest
from omicsurv.models.aft.families import FAMILIES
from omicsurv.models.aft.fitting import ERRORS, fit_aft

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.FitWarning")

MAIN = [
    osv.SemiparametricAFT(),
    osv.SemiparametricAFT("gehan"),
    osv.ParametricAFT(),
    osv.ParametricAFT("genf"),
]
EVERY = [*MAIN[:2], *map(osv.ParametricAFT, FAMILIES)]


@pytest.fixture(params=MAIN, ids=repr)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize("model", EVERY, ids=repr)
@pytest.mark.parametrize("cohort", ["small", "ties"])
def test_order_and_units_change_nothing(model, cohort):
    X, y = reference_cohort(cohort)
    units, other = np.array([1e-6, 3, 1e8]), osv.make_outcome(365.25 * y["time"], y["event"])
    first, second = clone(model).fit(X, y), clone(model).fit(((X + 50) * units).iloc[::-1, ::-1], other[::-1])
    assert_allclose(
        second.summary()[["coef", "se"]][::-1] * units[:, None], first.summary()[["coef", "se"]], 1e-4
    )
    assert second.global_p_ == pytest.approx(first.global_p_)
    assert_allclose(
        second.predict_survival_function((X + 50) * units, 365.25 * np.array([1.3, 4.1]), True),
        first.predict_survival_function(X, [1.3, 4.1], True),
        atol=1e-5,
    )


@pytest.mark.parametrize("model", EVERY, ids=repr)
@pytest.mark.parametrize("rows", [np.arange(120), np.arange(15), np.arange(20).repeat(3)], ids=len)
def test_predictions_are_sound(model, rows):
    X, y = (part.take(rows, axis=0) for part in reference_cohort("small"))
    model = clone(model).fit(X, y)
    survival = model.predict_survival_function(X, np.linspace(0, 20, 50), return_array=True)
    assert (survival[:, 0] == 1).all()
    assert (np.diff(survival) <= 0).all()
    assert (np.diff(survival[np.argsort(model.predict(X))], axis=0) <= 1e-15).all()
    imputed = model.impute(X, y)
    assert_allclose(imputed[y["event"]], np.log(y["time"][y["event"]]))
    assert (imputed >= np.log(y["time"]) - 1e-9).all()
    assert np.isfinite([imputed, model.predict_log_time(X)]).all()


def test_a_replicate_equals_a_fit_to_the_repeated_rows(model):
    X, y = reference_cohort("ties")
    rows, times = np.random.default_rng(0).integers(150, size=150), np.array([2.5, 7.5])
    plan = model.fit(X, y)._bootstrap_plan(X, y, "all", CurveRequest(X[:4], times))
    replicate = pickle.loads(pickle.dumps(plan.refit))(np.bincount(rows, minlength=150).astype(float))
    model.fit(X.iloc[rows], y[rows])
    assert_allclose(replicate.estimates, model.coef_, atol=1e-6)
    assert_allclose(replicate.survival, model.predict_survival_function(X[:4], times, True), atol=1e-6)


def test_the_bootstrap_agrees_with_the_standard_errors(model):
    X, generator = reference_cohort("genf")[0], np.random.default_rng(0)
    time, censoring = np.exp(X @ [0.5, -0.4]) * generator.weibull(1.5, 600), generator.exponential(2, 600)
    y = osv.make_outcome(np.minimum(time, censoring), time < censoring)
    replicates = osv.bootstrap(model.fit(X, y), X, y, n_resamples=150, random_state=0).replicates
    assert_allclose(replicates[X.columns].std(), model.summary()["se"], rtol=0.2)


@pytest.mark.parametrize("error", ERRORS)
def test_a_fit_on_arrays_may_have_no_term(error):
    _, y = reference_cohort("genf")
    fit = fit_aft(np.empty((600, 0)), np.log(y["time"]), y["event"], error, inference=True)
    median = fit.law.time_at_hazard(np.array([fit.intercept]), np.log(2))[0]
    if error == "exponential":
        assert median == pytest.approx(np.log(2) * y["time"].sum() / y["event"].sum())
    else:
        assert risk_table(y["time"], y["event"]).survival(median) == pytest.approx(0.5, abs=0.05)


def test_censoring_at_time_zero_carries_no_information(model):
    X, y = reference_cohort("small")
    y[:5] = False, 0.0
    assert_allclose(clone(model).fit(X, y).summary(), model.fit(X[5:], y[5:]).summary(), atol=1e-8)
    assert_allclose(model.impute(X[:5], y[:5]), model.predict_log_time(X[:5]))


def test_an_event_at_time_zero_is_placed_at_half_the_least_time(model):
    X, y = reference_cohort("small")
    moved = y.copy()
    y[0], moved[0] = (True, 0.0), (True, y["time"][1:].min() / 2)
    with pytest.warns(Notice, match="1 event.* at time 0"):
        assert_allclose(model.fit(X, y).coef_, clone(model).fit(X, moved).coef_)


@pytest.mark.parametrize("value", [30, 1e3, 1e6])
def test_a_censored_patient_predicted_to_live_for_ever_moves_nothing(model, value):
    X, y = reference_cohort("small")
    without = clone(model).fit(X[1:], y[1:]).summary()
    X.iloc[0, 0] = value
    assert model.fit(X, y).converged_
    assert_allclose(model.summary()[["coef", "se"]], without[["coef", "se"]], atol=0.012)


def test_a_group_with_no_event_has_its_error_withheld(model):
    X, y = reference_cohort("small")
    X["site"] = np.where(~y["event"] & (np.arange(120) < 30), "small", "large")
    with pytest.warns(FitWarning, match="do not determine site=small"):
        table = model.fit(X, y).summary()
    assert table["se"].isna().tolist() == [False, False, False, True]
    assert np.isfinite(table["coef"]).all()


def test_events_that_are_fitted_exactly_have_no_errors(model):
    X, y = reference_cohort("small")
    with pytest.warns(FitWarning, match="withheld"):
        model.fit(X, osv.make_outcome(np.exp(X["x1"]), np.ones(len(y))))
    assert_allclose(model.coef_, [1, 0, 0], atol=1e-6)
    assert model.summary()["se"].isna().all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, osv.make_outcome(y["time"], np.zeros(120))), "0 event"),
        (lambda X, y: (X, osv.make_outcome(y["time"], np.arange(120) == 0)), "1 event.* needs 5"),
        (lambda X, y: (X, osv.make_outcome(np.ones(120), y["event"])), "tied at one time"),
        (lambda X, y: (X, osv.make_outcome(np.zeros(120), y["event"])), "Every time is 0"),
        (lambda X, y: (X.assign(x4=X["x1"] - X["x2"]), y), "x4 are collinear"),
        (lambda X, y: (X.assign(x4=1.0), y), "x4 are constant"),
        (lambda X, y: (X.assign(x1=np.inf), y), "'x1' is infinite"),
    ],
)
def test_cohorts_that_cannot_be_fitted_are_refused(model, spoil, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*spoil(*reference_cohort("small")))


def test_a_value_too_wild_to_fit_is_refused(model):
    X, y = reference_cohort("small")
    patient = X.index[~y["event"]][0]
    X.loc[patient, "x1"] = 1e12
    with pytest.raises(ValueError, match=rf"'x1' is 1e\+12 for patient {patient}"):
        model.fit(X, y)


def test_coarsely_rounded_times_are_noticed(model):
    X, y = reference_cohort("small")
    with pytest.warns(Notice, match="look rounded"):
        model.fit(X, osv.make_outcome(np.ceil(y["time"]), y["event"]))
