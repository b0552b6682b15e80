import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from support import reference_cohort

import omicsurv as osv
from omicsurv import metrics
from omicsurv.foundations.errors import Notice

X, y = reference_cohort("ties")
X.index = [f"P{number}" for number in X.index]
MODELS = {
    "all": osv.SemiparametricAFT(),
    "x3": make_pipeline(make_column_transformer(("passthrough", ["x3"])), osv.ParametricAFT()),
}
SETTINGS = {"n_splits": 6, "times": [4, 8], "clinical": ["x1", "x2"]}


class BestGenes(BaseEstimator):
    """Sums the genes that go most with early times, so it overfits noise."""

    def __init__(self, covariates=None, strata=None, refuses=None):
        self.covariates, self.strata, self.refuses = covariates, strata, refuses

    def fit(self, X, y):
        if self.refuses is not None and self.refuses in X.index:
            raise ValueError("An unwelcome patient.")
        slopes = X.select_dtypes("number").T @ (y["time"].mean() - y["time"])
        self.genes_ = slopes.nlargest(20).index
        return self

    def predict(self, X):
        return X[self.genes_].sum(axis=1)


@pytest.fixture(scope="module")
def result():
    return osv.evaluate(MODELS, X, y, **SETTINGS)


def test_a_row_equals_fitting_and_scoring_by_hand(result):
    test, row = result.held_out[3], result.scores.iloc[3]
    model, weights = osv.SemiparametricAFT().fit(X[~test], y[~test]), {"y_train": y, "just_before": True}
    assert (row["model"], row["split"], row["status"], test.sum()) == ("all", 3, "ok", 50)
    for prefix, part in (("", test), ("train_", ~test)):
        risk, grid = model.predict(X[part]), np.linspace(0, 8, 4001)
        curves = model.predict_survival_function(X[part], grid, return_array=True)
        expected = {
            "concordance": model.score(X[part], y[part]),
            "uno_concordance": metrics.uno_concordance(y[part], risk, 8, **weights),
            "auc_4": metrics.time_dependent_auc(y[part], risk, 4, **weights)[0],
            "brier_8": metrics.brier_score(y[part], curves[:, -1], 8, **weights)[0],
            "mse": metrics.log_time_mse(y[part], -risk),
        }
        assert {name: row[prefix + name] for name in expected} == pytest.approx(expected)
        integral = metrics.integrated_brier_score(y[part], curves, grid, **weights)
        assert row[prefix + "integrated_brier"] == pytest.approx(integral, abs=1e-3)
    kept = result.predictions.query("model == 'all' and split == 3").set_index("patient")
    assert kept.index.equals(X.index[test])
    assert_allclose(kept["risk"], model.predict(X[test]))
    assert_allclose(
        kept[["survival_4", "survival_8"]], model.predict_survival_function(X[test], [4, 8], True)
    )


def test_the_baseline_is_a_cox_model_of_the_clinical_columns():
    cox = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis(ties="efron")
    summary = osv.evaluate(cox, X, y, n_splits=5, clinical=X.columns).summary()
    assert summary["difference"].abs().max() < 0.003


def test_the_baseline_takes_each_models_own_clinical_columns():
    models = {"none": BestGenes(), "x1": BestGenes(covariates=["x1"])}
    result = osv.evaluate(models, X, y, n_splits=2)
    alone = [metrics.concordance_index(y[test], -X["x1"][test]) for test in result.held_out]
    assert_allclose(result.scores["clinical_concordance"], [0.5, 0.5, *alone])


def test_intervals_allow_for_overlapping_splits(result):
    scores = result.scores.pivot(index="split", columns="model", values="concordance")
    gaps = scores["x3"] - scores["all"]
    se = gaps.std() * np.sqrt(1 / 6 + 50 / 100)
    row = result.differences().loc["x3", "all", "concordance"]
    assert_allclose(row[["lower", "upper"]], stats.t.interval(0.95, 5, gaps.mean(), se))
    assert row["p"] == pytest.approx(2 * stats.t.sf(abs(gaps.mean()) / se, 5))
    assert result.differences("x3").loc[("all", "x3", "concordance"), "lower"] == -row["upper"]
    assert result.summary().loc[("x3", "concordance"), "difference_upper"] < 0


def test_predictions_are_pooled_by_patient(result):
    table, rows = result.by_patient("x3"), result.predictions.query("model == 'x3'")
    assert table["splits"].tolist() == result.held_out.sum(axis=0)[table["row"]].tolist()
    assert_allclose(table["time"], y["time"][table["row"]])
    assert_allclose(table["survival_4"], rows.groupby("patient")["survival_4"].mean()[table.index])
    assert table["risk_quantile"].mean() == pytest.approx(0.5, abs=0.03)


def test_choosing_genes_inside_the_splits_finds_nothing_in_noise():
    noise = pd.DataFrame(np.random.default_rng(0).standard_normal((150, 1000)))
    row = osv.evaluate(BestGenes(), noise, y).summary().iloc[0]
    assert row["train"] > 0.7
    assert row["lower"] < 0.5 < row["upper"] < 0.65


def test_results_ignore_threads_and_the_order_of_patients(result):
    assert_frame_equal(
        osv.evaluate(MODELS, X, y, n_jobs=2, **SETTINGS).scores, result.scores, check_exact=True
    )
    assert_frame_equal(osv.evaluate(MODELS, X[::-1], y[::-1], **SETTINGS).scores, result.scores, atol=1e-6)


def test_a_dask_cluster_gives_the_same_results(result):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(**options), joblib.parallel_config(backend="dask"):
        remote = osv.evaluate(MODELS, X, y, n_jobs=-1, **SETTINGS)
    assert_frame_equal(remote.scores, result.scores, check_exact=True)
    assert_frame_equal(remote.predictions, result.predictions, check_exact=True)


def test_a_failed_split_has_a_status_and_stops_nothing():
    with pytest.warns(Notice, match="splits of picky are left out. The first failed: An unwelcome"):
        result = osv.evaluate({"picky": BestGenes(refuses="P0"), "easy": BestGenes()}, X, y, n_splits=12)
    worked = result.held_out[:, 0]
    assert (result.scores["status"] == "ok").tolist() == [*worked, *[True] * 12]
    assert (result.differences()[["difference", "splits"]] == [0, worked.sum()]).all(axis=None)


def test_a_patient_alone_in_a_stratum_always_trains():
    sites = X.assign(site=["rare"] + ["a", "b"] * 74 + ["a"])
    result = osv.evaluate(BestGenes(strata="site"), sites, y)
    assert not result.held_out[:, 0].any()
    assert result.scores["clinical_integrated_brier"].notna().all()


def test_a_rare_level_of_a_covariate_fails_no_split():
    rare = X.assign(site=["rare"] + ["a", "b"] * 74 + ["a"], mutated=np.arange(150) == 2)
    assert (osv.evaluate(osv.ParametricAFT(), rare, y, n_splits=8).scores["status"] == "ok").all()


def test_an_array_one_split_a_record_and_progress(capsys):
    result = osv.evaluate(
        osv.ParametricAFT(),
        X.to_numpy(),
        y,
        n_splits=1,
        record=lambda model: {"aic": model.aic_},
        progress=True,
    )
    train = ~result.held_out[0]
    assert result.scores["aic"][0] == pytest.approx(osv.ParametricAFT().fit(X[train], y[train]).aic_)
    assert result.summary()["mean"].notna().all()
    assert result.differences().empty
    assert "1/1" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": {}}, "takes a survival estimator"),
        ({"model": osv.ParametricAFT}, "takes a survival estimator"),
        ({"model": osv.ParametricAFT("normal")}, "Every split failed. The first failed: family must"),
        ({"times": [730]}, "before the last follow-up, which is 20"),
        ({"n_splits": 0}, "n_splits"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"clinical": "age"}, "not a column"),
        ({"y": y[:10]}, "150 patients but y has 10"),
        ({"y": osv.make_outcome(np.ones(150), y["event"])}, "tied"),
        ({"y": osv.make_outcome(y["time"], np.arange(150) == 0)}, "1 event"),
    ],
)
def test_bad_input_is_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        osv.evaluate(**{"model": osv.ParametricAFT(), "X": X, "y": y} | changes)
