"""With default settings, results depend on the data alone."""

import numpy as np
import pytest
from estimators import WITH_STRATA, fitted
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import omicsurv as osv
from omicsurv._kernels.threads import computing

TIMES = np.array([0.3, 0.8, 1.5])


def assert_same_results(case, other, other_X, time_unit=1.0):
    model, X, _ = case
    risk, other_risk = model.predict(X), other.predict(other_X)
    clearly_higher = risk[:, None] - risk > 1e-3 * risk.std()
    assert (other_risk[:, None] > other_risk)[clearly_higher].all()
    survival = other.predict_survival_function(other_X, TIMES * time_unit, return_array=True)
    assert_allclose(survival, model.predict_survival_function(X, TIMES, return_array=True), atol=1e-4)
    assert np.log(other.global_p_) == pytest.approx(np.log(model.global_p_), abs=0.01)
    slopes = model.summary()["p"].filter(regex="^(g[0-9]|age|factor|index)")
    assert_allclose(other.summary()["p"][slopes.index], slopes, atol=1e-4, rtol=1e-2)


def test_order_of_patients(name, case):
    _, X, y = case
    order = np.random.default_rng(1).permutation(len(X))
    assert_same_results(case, fitted(name, X.iloc[order], y[order]), X)


def test_order_of_columns(name, case):
    _, X, y = case
    assert_same_results(case, fitted(name, X.sample(frac=1, axis=1, random_state=2), y), X)


def test_unit_of_time(name, case):
    _, X, y = case
    assert_same_results(case, fitted(name, X, osv.make_outcome(y["time"] * 365.25, y["event"])), X, 365.25)


def test_units_and_origins_of_columns(name, case):
    _, X, y = case
    numeric = X.select_dtypes("number")
    rescaled = X.assign(**(numeric + 3) * 10 ** np.random.default_rng(3).uniform(-3, 3, numeric.shape[1]))
    assert_same_results(case, fitted(name, rescaled, y), rescaled)


def test_names_of_strata(name, case):
    if name not in WITH_STRATA:
        pytest.skip("the model has no strata")
    _, X, y = case
    renamed = X.assign(group=X["group"].map({"a": 7, "b": 2}))
    assert_same_results(case, fitted(name, renamed, y), renamed)


def test_number_of_threads(name, case):
    model, X, y = case
    with computing(1):
        assert_array_equal(fitted(name, X, y).predict(X), model.predict(X))


def test_inputs_are_left_alone(name, case):
    _, X, y = case
    given_X, given_y = X.copy(), y.copy()
    given_y.flags.writeable = False
    model = fitted(name, given_X, given_y)
    model.predict_survival_function(given_X, return_array=True)
    osv.bootstrap(model, given_X, given_y, n_resamples=2, random_state=0)
    assert_frame_equal(given_X, X, check_exact=True)
