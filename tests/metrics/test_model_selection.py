import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import reference_cohort

import omicsurv as osv
from omicsurv import metrics

SPLITTERS = [metrics.BalancedShuffleSplit(10, strata="site"), metrics.BalancedKFold(3, strata="site")]


def cohort_with_sites():
    X, y = reference_cohort("ties")
    return X.assign(site=np.repeat(["a", "b", "c"], [100, 41, 9])), y


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_every_part_has_its_share_of_each_status_and_stratum(splitter):
    X, y = cohort_with_sites()
    cells = pd.crosstab(X["site"], y["event"])
    for train, test in splitter.split(X, y):
        assert sorted([*train, *test]) == list(range(150))
        assert (len(test), y["event"][test].sum()) == (50, 40)
        counts = pd.crosstab(X["site"].iloc[test], y["event"][test]).reindex_like(cells).fillna(0)
        assert (counts - cells / 3).abs().max(axis=None) < 1


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_splits_ignore_order_units_and_labels(splitter):
    X, y = cohort_with_sites()
    order = np.random.default_rng(0).permutation(150)
    other = X.iloc[order, ::-1].assign(x1=1000 * X["x1"] + 5, site=X["site"].map({"a": 3, "b": 1, "c": 2}))
    other["site"] = other["site"].astype(str)
    for (_, test), (_, again) in zip(splitter.split(X, y), splitter.split(other, y[order]), strict=True):
        assert set(X.index[test]) == set(other.index[again])


def test_every_patient_is_as_likely_to_be_held_out():
    X, y = cohort_with_sites()
    tests = [test for _, test in metrics.BalancedShuffleSplit(2000, strata="site").split(X, y)]
    assert np.abs(np.bincount(np.concatenate(tests)) / 2000 - 1 / 3).max() < 0.04


def test_scorers_see_through_a_pipeline_and_a_search():
    X, y = reference_cohort("genf")
    times, model = [1, 2, 4], osv.ParametricAFT("lognormal").fit(X, y)
    risk, survival = model.predict(X), model.predict_survival_function(X, times, return_array=True)
    expected = {
        "concordance": model.score(X, y),
        "uno_concordance": metrics.uno_concordance(y, risk, 4),
        "auc": metrics.time_dependent_auc(y, risk, times).mean(),
        "neg_brier": -metrics.brier_score(y, survival, times).mean(),
        "neg_integrated_brier": -metrics.integrated_brier_score(y, survival, times),
        "neg_mse": -metrics.log_time_mse(y, model.intercept_ + X @ model.coef_),
    }
    search = GridSearchCV(
        make_pipeline(StandardScaler(), osv.ParametricAFT()),
        {"parametricaft__family": ["exponential", "lognormal"]},
        scoring=metrics.make_scorer("neg_integrated_brier", times, y_train=y),
        cv=metrics.BalancedKFold(),
    ).fit(X, y)
    for measure, value in expected.items():
        assert metrics.make_scorer(measure, times)(search, X, y) == pytest.approx(value)


def test_brier_scorer_takes_scikit_survivals_models():
    linear_model, peer = pytest.importorskip("sksurv.linear_model"), pytest.importorskip("sksurv.metrics")
    X, y = reference_cohort("small")
    times, cox = np.array([1.0, 2.0, 3.0]), linear_model.CoxPHSurvivalAnalysis()
    expected = peer.as_integrated_brier_score_scorer(cox, times).fit(X, y).score(X, y)
    assert metrics.make_scorer("neg_integrated_brier", times)(cox.fit(X, y), X, y) == pytest.approx(expected)


def test_bad_settings_are_refused():
    X, y = reference_cohort("small")
    with pytest.raises(ValueError, match="needs times"):
        metrics.make_scorer("auc")
    with pytest.raises(ValueError, match="leaves a part"):
        cross_val_score(osv.ParametricAFT(), X, y, cv=metrics.BalancedShuffleSplit(test_size=0.001))
    with pytest.raises(ValueError, match="not a column"):
        next(metrics.BalancedKFold(strata="site").split(X, y))


@pytest.mark.parametrize("splitter", SPLITTERS)
def test_copies_of_a_patient_stay_together(splitter):
    X, y = cohort_with_sites()
    rows = np.r_[:150, :30, :10]
    for train, test in splitter.split(X.iloc[rows], y[rows]):
        assert len(train) + len(test) == len(rows)
        assert not set(rows[train]) & set(rows[test])


def test_patients_who_are_alike_by_chance_are_split():
    X, y = pd.DataFrame({"arm": [0, 1] * 30}), osv.make_outcome([1, 2, 5] * 20, [1, 1, 0] * 20)
    assert [len(test) for _, test in metrics.BalancedKFold(5).split(X, y)] == [12] * 5
