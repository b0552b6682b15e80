import signal
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import omicsurv as osv
from omicsurv.resampling.stability import Tally, magnitude_ranks
from omicsurv.simulate import index_design


@pytest.fixture(scope="module")
def cohort():
    return index_design("proportional", 300, random_state=0)


@pytest.fixture(scope="module")
def model(cohort):
    return osv.IndexSurvival(bandwidth=6).fit(cohort.X, cohort.y)


@pytest.fixture(scope="module")
def result(model, cohort):
    return osv.bootstrap(model, cohort.X, cohort.y, n_resamples=300, random_state=0, curves_for=cohort.X[:3])


def test_the_summary_describes_the_replicates(result, model, cohort):
    table, draws = result.summary(), result.replicates.drop(columns="status")
    assert_allclose(table["coef"], model.coef_[:, 0])
    assert_allclose(table[["mean", "median", "se"]].T, draws.agg(["mean", "median", "std"]))
    assert_allclose(table["mad"], 1.4826 * (draws - draws.median()).abs().median(), rtol=1e-4)
    draws /= draws.mean() @ cohort.X.cov(ddof=0) @ table["coef"]
    assert_allclose(((draws < table["lower"]) | (draws > table["upper"])).mean(), 0.05, atol=0.005)
    assert (table["p"] >= model.global_p_).all()


def test_it_agrees_with_the_sandwich(result, model):
    assert_allclose(result.summary()["se"], model.summary()["se"], rtol=0.2)


def test_a_reference_gives_the_form_of_table_3(result):
    ratio = result.replicates["x5"] / result.replicates["x1"]
    table = result.summary(reference="x1")
    assert_allclose(table.loc["x1", ["coef", "se"]], [1, 0], atol=1e-12)
    assert_allclose(table.loc["x5", ["mean", "se"]], [ratio.mean(), ratio.std()])


def test_bands_surround_the_fitted_curves(result):
    bands = result.bands()
    assert set(bands["patient"]) == {0, 1, 2}
    assert ((bands["lower"] <= bands["survival"]) & (bands["survival"] <= bands["upper"])).all()
    assert (bands["upper"] - bands["lower"]).max() > 0.05


@pytest.mark.parametrize("n_jobs", [2, -1])
def test_replicates_do_not_depend_on_the_workers(result, model, cohort, n_jobs):
    again = osv.bootstrap(model, cohort.X, cohort.y, n_resamples=300, random_state=0, n_jobs=n_jobs)
    assert_frame_equal(again.replicates, result.replicates, check_exact=True)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_other_processes_give_the_same_replicates(result, model, cohort, backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        again = osv.bootstrap(model, cohort.X, cohort.y, n_resamples=20, random_state=0)
    assert_frame_equal(again.replicates, result.replicates[:20], check_exact=True)


def test_replicates_do_not_depend_on_the_order_of_patients(result, cohort):
    again = osv.bootstrap(
        osv.IndexSurvival(bandwidth=6), cohort.X[::-1], cohort.y[::-1], n_resamples=20, random_state=0
    )
    assert_frame_equal(again.replicates, result.replicates[:20], atol=1e-6)


def test_failed_replicates_are_counted_and_end_nothing(cohort):
    y = osv.make_outcome(cohort.y["time"], np.arange(300) < 3)
    with pytest.warns(UserWarning, match="of 100 replicates are left out.*no event"):
        result = osv.bootstrap(osv.IndexSurvival(), cohort.X.iloc[:, :2], y, n_resamples=100, random_state=0)
    assert 0 < result.status_counts["failed"] == result.replicates["x1"].isna().sum() < 20
    assert np.isfinite(result.summary()).all(axis=None)


@pytest.mark.parametrize("estimator", [osv.IndexSurvival(), osv.SemiparametricAFT(), osv.ParametricAFT()])
@pytest.mark.parametrize(
    ("kind", "withheld"), [(np.array, ["site=a"]), (pd.Categorical, ["site=m", "site=n"])]
)
def test_a_rare_level_fails_no_replicate_and_gets_no_interval(cohort, estimator, kind, withheld):
    site = np.resize(["m", "n"], 300)
    site[np.flatnonzero(cohort.y["event"])[:2]] = "a"
    with pytest.warns(UserWarning, match="too few events to resample"):
        result = osv.bootstrap(
            estimator, cohort.X.assign(site=kind(site)), cohort.y, n_resamples=60, random_state=0
        )
    table = result.summary()
    assert "failed" not in result.status_counts
    assert table.index[table[["lower", "upper", "p"]].isna().any(axis=1)].tolist() == withheld
    plain = osv.bootstrap(estimator, cohort.X, cohort.y, n_resamples=60, random_state=0).summary()
    assert_allclose(table["se"][:5], plain["se"], rtol=0.35)


def test_progress_goes_to_stderr(model, cohort, capsys):
    osv.bootstrap(model, cohort.X, cohort.y, n_resamples=5, progress=True)
    captured = capsys.readouterr()
    assert "5/5" in captured.err
    assert not captured.out


def test_stability_worked_by_hand():
    tally = Tally(pd.DataFrame({"coef": [2.0, -1.0, 0.0]}, index=list("abc")))
    for values in np.array([[[3.0], [0.0], [0.0]], [[1.0], [-2.0], [0.5]]]):
        tally.add(values, magnitude_ranks(values))
    table = tally.table()
    assert_array_equal(table["selected"], [1, 0.5, 0.5])
    assert_array_equal(table["same_sign"], [1, 0.5, 0.5])
    assert_array_equal(table["mean_rank"], [1.5, 1.75, 2.75])
    assert_allclose(table.loc["a", ["mean", "sd"]], [2, np.sqrt(2)])


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_a_long_run():
    script = (
        "import signal, omicsurv as osv; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "c = osv.simulate.index_design('table 3', 5000, random_state=0);"
        "osv.bootstrap(osv.IndexSurvival(), c.X, c.y, n_resamples=10**6, n_jobs=2, progress=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "bootstrap" in line and " 0/" not in line)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()
