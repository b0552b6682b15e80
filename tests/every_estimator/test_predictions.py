import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import omicsurv as osv


def test_higher_risk_means_an_earlier_event(case):
    model, X, y = case
    assert model.score(X, y) > 0.7


def test_curves_start_at_one_never_rise_and_end_flat(case):
    model, X, y = case
    last = y["time"].max()
    curves = model.predict_survival_function(X, [*np.linspace(0, last, 200), 10 * last], return_array=True)
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves) <= 1e-15).all()
    assert (curves >= 0).all()
    assert_array_equal(curves[:, -1], curves[:, -2])


def test_the_forms_of_a_curve_agree(case):
    model, X, _ = case
    hazard = model.predict_cumulative_hazard_function(X[:4], [0.5, 1], return_array=True)
    assert_allclose([curve([0.5, 1]) for curve in model.predict_survival_function(X[:4])], np.exp(-hazard))


def test_the_predicted_time_is_where_the_curve_reaches_the_quantile(case):
    model, X, y = case
    for time, curve in zip(
        model.predict_time(X[:20], 0.4), model.predict_survival_function(X[:20]), strict=True
    ):
        if np.isfinite(time):
            assert curve(time * (1 + 1e-6)) <= 0.6 <= curve(time * (1 - 1e-6))
        else:
            assert curve(y["time"].max()) > 0.6


def test_a_prediction_does_not_depend_on_the_batch(case):
    model, X, _ = case
    assert_allclose([model.predict(X[i : i + 1])[0] for i in range(10)], model.predict(X)[:10], rtol=1e-10)
    curves = model.predict_survival_function(X, [1], return_array=True)
    assert_allclose(model.predict_survival_function(X[7:8], [1], return_array=True), curves[7:8], rtol=1e-10)


def test_columns_are_matched_by_name(case):
    model, X, _ = case
    assert_allclose(model.predict(X.iloc[:, ::-1].assign(note="text")), model.predict(X), rtol=1e-10)
    with pytest.raises(ValueError, match="g1"):
        model.predict(X.drop(columns="g1"))


def test_saving_and_pickling_change_no_result(case, tmp_path):
    model, X, _ = case
    osv.save(model, tmp_path / "model.npz")
    for copy in (osv.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict(X), model.predict(X))
        assert_array_equal(copy.predict_time(X), model.predict_time(X))
        assert_frame_equal(copy.summary(), model.summary())


@pytest.mark.parametrize("refit", ["all", "survival"])
def test_the_bootstrap_is_the_same_on_any_number_of_threads(case, refit):
    model, X, y = case
    settings = {"n_resamples": 8, "refit": refit, "random_state": 0, "curves_for": X[:2]}
    serial, threaded = (osv.bootstrap(model, X, y, n_jobs=n_jobs, **settings) for n_jobs in (1, 2))
    assert_frame_equal(serial.replicates, threaded.replicates, check_exact=True)
    assert_frame_equal(serial.bands(), threaded.bands(), check_exact=True)
    assert serial.model is model
    assert "failed" not in serial.status_counts
    assert (serial.summary()["se"] > 0).any()
    for quantity in serial.shrunken:
        assert serial.stability(quantity)["selected"].between(0, 1).all()


@pytest.mark.parametrize("changed", ["X", "y"])
def test_the_bootstrap_refits_a_model_of_other_data(case, changed):
    model, X, y = case
    X, y = (X[::-1], y) if changed == "X" else (X, y[::-1])
    with pytest.warns(UserWarning, match="other patients"):
        result = osv.bootstrap(model, X, y, n_resamples=2)
    assert not np.allclose(result.model.predict(X), model.predict(X))


def test_the_bootstrap_notices_one_changed_value(case):
    model, X, y = case
    edited = X.copy()
    edited.loc["patient7", "g1"] += 0.1
    with pytest.warns(UserWarning, match="other patients"):
        assert osv.bootstrap(model, edited, y, n_resamples=2).model is not model
