import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import small_cohort
from numpy.testing import assert_allclose

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def two_stage(**settings):
    return osv.FactorSurvival(strata="group", covariates=["age"], **settings)


def test_it_equals_its_two_stages_fitted_in_turn():
    X, y = small_cohort("FactorSurvival")
    model = two_stage(n_factors=3, coefficients="shared").fit(X, y)
    first = osv.SparseFactorModel(n_factors=3, strata="group").set_output(transform="pandas")
    terms = first.fit_transform(X.drop(columns="age")).join(X[["age", "group"]])
    assert_allclose(model.coef_, osv.IndexSurvival(strata="group").fit(terms, y).coef_, atol=1e-6)
    assert_allclose(model.index_model_.predict(terms), model.predict(X), atol=1e-6)
    assert_allclose(model.factor_model_.transform(X), terms.iloc[:, :3], atol=1e-6)
    assert list(model.summary().index) == ["factor1", "factor2", "factor3", "age"]


def test_coefficients_are_shared_unless_strata_differ():
    X, y = small_cohort("FactorSurvival", n=400)
    assert two_stage().fit(X, y).coefficients_ == "shared"
    genes = X.filter(regex=r"^g\d")
    mirrored = X.assign(**genes.mul(np.where(X["group"] == "a", 1, -1), axis=0))
    model = two_stage().fit(mirrored, y)
    assert model.coefficients_ == "per-stratum"
    assert model.score(mirrored, y) > 0.72


def test_a_stratum_without_events_keeps_the_shared_terms():
    X, y = small_cohort("FactorSurvival", n=300)
    X.loc[X.index[~y["event"]][:10], "group"] = "normal-like"
    model = two_stage(n_factors=2, coefficients="per-stratum").fit(X, y)
    coef, events = model.summary()["coef"], pd.Series(y["event"]).groupby(X["group"].to_numpy()).sum()
    assert list(coef.index) == [
        "a:factor1",
        "a:factor2",
        "b:factor1",
        "b:factor2",
        "factor1",
        "factor2",
        "age",
    ]
    mean = np.average(coef[["a:factor1", "b:factor1"]], weights=events[["a", "b"]])
    assert coef["factor1"] == pytest.approx(mean)
    assert np.isfinite(model.hazard_table()["cumulative_hazard"]).all()
    assert np.isfinite(osv.bootstrap(model, X, y, n_resamples=10, random_state=0).summary()).all(axis=None)


def test_per_stratum_coefficients_need_events():
    X, y = small_cohort("FactorSurvival", n=25)
    with pytest.raises(ValueError, match="two strata with at least 10 events"):
        two_stage(coefficients="per-stratum").fit(X, y)


def test_a_covariate_named_like_a_factor_is_refused():
    X, y = small_cohort("ACPRAFT")
    with pytest.raises(ValueError, match="factor1"):
        osv.FactorSurvival(covariates=["factor1"]).fit(X.rename(columns={"age": "factor1"}), y)


def test_refitting_both_stages_reports_the_loadings_stability():
    X, y = small_cohort("FactorSurvival", n=300)
    sets = {"first": [f"g{j}" for j in range(20)], "second": [f"g{j}" for j in range(15, 40)]}
    model = two_stage(gene_sets=sets).fit(X, y)
    both, last = (
        osv.bootstrap(model, X, y, n_resamples=60, refit=r, random_state=0) for r in ("all", "survival")
    )
    assert_allclose(both.summary()["se"], last.summary()["se"], rtol=0.3)
    loadings = both.stability("loadings")
    assert loadings.loc[("g3", "a", "factor1"), "estimate"] == model.factor_model_.loadings_["a"].iloc[3, 0]
    assert (loadings["same_sign"][loadings["estimate"].abs() > 0.5] == 1).all()
    assert len(both.stability("pathway_loadings")) == 2 * 2 * model.factor_model_.n_factors_
    assert not last.shrunken


def test_the_breast_cancer_example(data, capsys):
    runpy.run_path(Path(__file__).parents[2] / "docs/examples/breast_cancer.py")["main"](data, 10)
    printed = capsys.readouterr().out
    assert printed.count("Table 2") == printed.count("Table 3") == 2
    assert "NaN" not in printed


def test_a_factor_that_one_noisy_array_makes_is_named_and_not_tested():
    rng = np.random.default_rng(0)
    genes = rng.standard_normal((100, 2)) @ rng.standard_normal((2, 500)) + rng.standard_normal((100, 500))
    genes[7] += 6 * rng.standard_normal(500)
    y = osv.make_outcome(rng.exponential(size=100), [1] * 100)
    with pytest.warns(UserWarning, match=r"most of the variance of factor3 \(7\)"):
        model = osv.FactorSurvival(n_factors=3, penalty=0).fit(genes, y)
    resampled = osv.bootstrap(model, genes, y, n_resamples=20, random_state=0).summary()
    assert model.summary()["p"].isna().tolist() == resampled["p"].isna().tolist() == [False, False, True]
