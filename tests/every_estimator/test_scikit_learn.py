import numpy as np
import pandas as pd
import pytest
from estimators import SURVIVAL_MODELS, WITH_STRATA
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

INAPPLICABLE = {
    "check_dtype_object": "text is refused with a ValueError, or taken as a categorical covariate",
    "check_sample_weight_equivalence_on_dense_data": "leaving a patient out removes their whole weight",
    "check_sample_weight_equivalence_on_sparse_data": "sparse matrices are refused",
}
SURVIVAL_CLASSES = (
    "IndexSurvival",
    "FactorSurvival",
    "ParametricAFT",
    "SemiparametricAFT",
    "CPRAFT",
    "ACPRAFT",
)


def as_outcome(y):
    values = np.asarray(y)
    if values.ndim != 1 or values.dtype.kind == "c":
        return y
    rows = np.arange(len(values))
    return osv.make_outcome(np.exp(np.clip(values.astype(float), -5, 5)) + rows * 0.618 % 1, rows % 5 > 0)


@pytest.mark.parametrize("kind", ["SparseFactorModel", "ContinuumRegression", *SURVIVAL_CLASSES])
def test_estimator_checks(kind, monkeypatch):
    estimator = getattr(osv, kind)
    if kind in SURVIVAL_CLASSES:
        # The checks pass ordinary targets.
        fit, score = estimator.fit, estimator.score
        monkeypatch.setattr(estimator, "fit", lambda self, X, y: fit(self, X, as_outcome(y)))
        monkeypatch.setattr(estimator, "score", lambda self, X, y: score(self, X, as_outcome(y)))
    results = check_estimator(estimator(), expected_failed_checks=INAPPLICABLE, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 30


def test_cross_validation_of_a_pipeline(name, case):
    _, X, y = case
    scaler = make_column_transformer(
        (StandardScaler(), ["age"]), remainder="passthrough", verbose_feature_names_out=False
    )
    pipeline = make_pipeline(scaler, SURVIVAL_MODELS[name]()).set_output(transform="pandas")
    folds = osv.metrics.BalancedKFold(3, random_state=0)
    scores = cross_val_score(pipeline, X, y, cv=folds, error_score="raise")
    assert_allclose(scores, cross_val_score(SURVIVAL_MODELS[name](), X, y, cv=folds), atol=0.005)
    assert scores.mean() > 0.65


def test_a_grid_search(case):
    model, X, y = case
    key, value = next(iter(model.get_params().items()))
    search = GridSearchCV(clone(model), {key: [value]}, cv=2, error_score="raise").fit(X, y)
    assert_allclose(search.predict(X), model.predict(X))


def test_indices_as_a_data_frame(name, case):
    if name not in WITH_STRATA:
        pytest.skip("the model is no transformer")
    model, X, y = case
    indices = clone(model).set_output(transform="pandas").fit_transform(X, y)
    pd.testing.assert_frame_equal(indices, pd.DataFrame(model.transform(X), X.index, ["index1"]))


def test_scikit_survival_scorers(case):
    metrics = pytest.importorskip("sksurv.metrics")
    model, X, y = case
    times = np.quantile(y["time"], [0.25, 0.5, 0.75])
    harrell = metrics.concordance_index_censored(y["event"], y["time"], model.predict(X))[0]
    assert model.score(X, y) == pytest.approx(harrell)
    assert metrics.as_concordance_index_ipcw_scorer(model, tau=times[-1]).fit(X, y).score(X, y) > 0.7
    assert metrics.as_cumulative_dynamic_auc_scorer(model, times).fit(X, y).score(X, y) > 0.7
    assert metrics.as_integrated_brier_score_scorer(model, times).fit(X, y).score(X, y) > -0.2
