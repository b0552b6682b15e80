import pickle

import numpy as np
import pytest

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=[0, 50, np.inf])
def fitted(request, cohort):
    X, sets, _ = cohort()
    X.loc[:5, "stratum"] = "small"
    settings = {"n_factors": 3, "penalty": 0.15, "pathway_weight": 0.2, "pooling": request.param}
    return osv.SparseFactorModel(**settings, strata="stratum", gene_sets=sets).fit(X), X


def test_unit_weights_give_back_the_fit(fitted):
    model, X = fitted
    design = model._design(X)
    plan = model._design_plan(design)
    replicate, factors, new = pickle.loads(pickle.dumps(plan.refit)).factors(np.ones(len(X)), design)
    np.testing.assert_allclose(factors, model.transform(X), atol=5e-3)
    np.testing.assert_allclose(new, factors, atol=1e-5)
    np.testing.assert_allclose(replicate.estimates, plan.estimates, atol=1e-3)
    for name, table in plan.shrunken.items():
        np.testing.assert_allclose(replicate.shrunken[name], table, atol=5e-3)


def test_a_replicate_is_a_fit_to_the_repeated_rows_turned_onto_the_fit(fitted):
    model, X = fitted
    weights = np.random.default_rng(0).poisson(1, len(X))
    found = model._design_plan(model._design(X)).refit.factors(weights.astype(float))[1]
    direct = osv.SparseFactorModel(**model.get_params()).fit(X.loc[X.index.repeat(weights)]).transform(X)
    for stratum in "ab":
        rows = (X["stratum"] == stratum).to_numpy()
        left, _, right = np.linalg.svd(direct[rows].T @ found[rows])
        assert np.std(direct[rows] @ left @ right - found[rows]) < 0.01
    assert np.diagonal(np.corrcoef(found.T, model.transform(X).T), 3).min() > 0.95


def test_true_loadings_are_stable_and_null_ones_are_not(fitted):
    model, X = fitted
    result = osv.bootstrap(model, X, None, n_resamples=20, random_state=0)
    assert "p" not in result.summary()
    loadings = result.stability("loadings").xs(("a", "factor1"), level=("stratum", "factor"))
    assert loadings["same_sign"][:12].min() == 1
    assert loadings["selected"][96:].mean() < 0.6
    assert result.stability("pathway_loadings").loc[("set0", "a", "factor1"), "mean_rank"] == 1
