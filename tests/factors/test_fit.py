"""What the fit must be, at given settings."""

import numpy as np
import pandas as pd
import pytest
from transcriptions import factors as plain

import omicsurv as osv
from omicsurv import SparseFactorModel
from omicsurv._kernels.threads import computing

pytestmark = pytest.mark.filterwarnings("error::omicsurv.foundations.errors.FitWarning")
FIXED = {"n_factors": 3, "penalty": 0.1, "pooling": 50, "strata": "stratum"}


def standardised(X):
    return plain.standardise(X.drop(columns="stratum"), X["stratum"].to_numpy())


def test_without_a_penalty_it_is_principal_components(cohort):
    X = cohort()[0].drop(columns="stratum")
    model = SparseFactorModel(4, penalty=0)
    factors, loadings = model.fit_transform(X), model.loadings_["all"].to_numpy()
    left, spread, _ = np.linalg.svd(plain.standardise(X, np.zeros(len(X))), full_matrices=False)
    np.testing.assert_allclose(np.abs(left[:, :4].T @ factors) / len(X) ** 0.5, np.eye(4), atol=1e-4)
    np.testing.assert_allclose(loadings.T @ loadings, np.diag(spread[:4] ** 2) / len(X), atol=1e-4)


@pytest.mark.parametrize(("weight", "l1_ratio"), [(0.0, 1.0), (0.3, 1.0), (0.9, 0.5)])
@pytest.mark.parametrize("pooling", [0, 50])
def test_the_solution_meets_its_optimality_conditions(cohort, weight, l1_ratio, pooling):
    X, sets, G = cohort()
    settings = {**FIXED, "pooling": pooling, "l1_ratio": l1_ratio, "unpenalized": ["g0", "g119"]}
    model = SparseFactorModel(**settings, gene_sets=sets, pathway_weight=weight)
    factors, values = model.fit_transform(X), standardised(X)
    left, _, right = np.linalg.svd(values @ model.pooled_loadings_.to_numpy(), full_matrices=False)
    pooled = values.T @ left @ right / len(X) ** 0.5
    strength = 0.1 * ~X.columns[:-1].isin(["g0", "g119"])[:, None]
    for name, loadings in model.loadings_.items():
        rows, B, V = X["stratum"] == name, loadings.to_numpy(), model.pathway_loadings_[name].to_numpy()
        F, n = factors[rows], rows.sum()
        left, _, right = np.linalg.svd(values[rows] @ B, full_matrices=False)
        np.testing.assert_allclose(F, n**0.5 * left @ right, atol=1e-5)
        np.testing.assert_allclose(F.T @ F / n, np.eye(3), atol=1e-12)
        Z = (values[rows].T @ F + pooling * pooled) / (n + pooling)
        gaps = plain.optimality_gaps(Z, B, V, G, strength * l1_ratio, weight, strength * (1 - l1_ratio))
        assert max(gaps) < 3e-4
        assert (B == 0).mean() > 0.1
        assert B[[0, 119]].all()


def test_at_full_weight_the_loadings_are_the_pathways(cohort):
    X, sets, G = cohort()
    model = SparseFactorModel(**FIXED, gene_sets=sets, pathway_weight=1).fit(X)
    np.testing.assert_allclose(model.loadings_["a"][:96], (G @ model.pathway_loadings_["a"])[:96], atol=1e-5)


def test_transform_is_one_map_for_every_patient(cohort):
    X = cohort()[0]
    model = SparseFactorModel(**FIXED)
    factors = model.fit_transform(X)
    np.testing.assert_allclose(model.transform(X), factors, atol=1e-12)
    np.testing.assert_allclose(model.transform(X.iloc[[7], ::-1]), factors[[7]], atol=1e-12)
    assert list(model.set_output(transform="pandas").transform(X)) == ["factor1", "factor2", "factor3"]


def test_even_factors_of_noise_depend_on_the_data_alone(cohort):
    X, sets, _ = cohort()
    rng = np.random.default_rng(1)
    other = X.iloc[:, :-1] * 10.0 ** rng.uniform(-6, 6, 120)
    other = other.assign(stratum=X["stratum"].map({"a": 2, "b": 1})).sample(frac=1, random_state=0)
    other = other.sample(frac=1, axis=1, random_state=0)
    model = SparseFactorModel(7, strata="stratum", gene_sets=sets)
    np.testing.assert_array_equal(model.fit_transform(other), model.fit_transform(X)[other.index])


def test_threads_change_no_bit():
    X = osv.simulate.scenario(3, 260, 4200, n_factors=3, random_state=0).X.drop(columns="w1")
    sets = dict(enumerate(np.split(X.columns[:3000].to_numpy(), 60)))
    results = []
    for threads in (1, None):
        with computing(threads), pytest.warns(UserWarning, match="pooled loadings"):
            results.append(SparseFactorModel(pooling=50, strata="stratum", gene_sets=sets).fit_transform(X))
    np.testing.assert_array_equal(*results)


def test_top_pathways_names_each_factor(cohort):
    X, sets, _ = cohort()
    model = SparseFactorModel(strata="stratum", gene_sets=sets).fit(X)
    table = model.top_pathways("b", n=1)
    assert table.groupby("factor")["pathway"].first().tolist() == ["set0", "set1", "set2"]
    assert model.top_pathways()["stratum"].unique().tolist() == ["a", "b"]
    with pytest.raises(ValueError, match="no stratum 'c'"):
        model.top_pathways("c")
    with pytest.raises(ValueError, match="without gene_sets"):
        SparseFactorModel(**FIXED).fit(X).top_pathways("a")


def test_strata_fitted_apart_are_matched_in_sign_and_order(cohort):
    X = cohort()[0]
    X.loc[X["stratum"] == "b", "g0":"g11"] *= 0.6
    model = SparseFactorModel(**{**FIXED, "pooling": 0}).fit(X)
    assert model.agreement_.min(axis=None) > 0.85


def test_a_small_stratum_takes_the_pooled_loadings(cohort):
    X = cohort()[0]
    X.loc[:9, "stratum"], X.loc[10, "stratum"] = "ten", "one"
    with pytest.warns(UserWarning, match="one, ten cannot support"):
        model = SparseFactorModel(**FIXED).fit(X)
    pd.testing.assert_frame_equal(model.loadings_["ten"], model.pooled_loadings_)
    new = model.transform(cohort(seed=1)[0].assign(stratum="ten"))
    assert ((new.std(axis=0) > 0.7) & (new.std(axis=0) < 1.5)).all()


def test_overlap_is_reported(cohort):
    X, sets, _ = cohort()
    with pytest.warns(UserWarning, match="1 of 10 gene sets have fewer than 3"):
        model = SparseFactorModel(
            **FIXED, gene_sets={**sets, "copy": sets["set0"], "few": ["g1", "x", "y"]}
        ).fit(X)
    assert model.gene_set_overlap_.loc["few"].tolist() == [3, 1, False]
    loadings = model.pathway_loadings_["a"]
    np.testing.assert_allclose(loadings.loc["copy"], loadings.loc["set0"], atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_factors": 121}, "only 120 gene"),
        ({"n_factors": 0}, "n_factors must be"),
        ({"penalty": 5.0}, "leaves a factor without genes"),
        ({"pooling": -1}, "pooling must be"),
        ({"pathway_weight": 1.5}, "pathway_weight must be"),
        ({"unpenalized": ["BRCA1"]}, "None of the unpenalized"),
        ({"gene_sets": {"s": ["TP53", "MYC", "KRAS"]}}, "No gene set has 3 genes in X"),
        ({"gene_sets": {}}, "No gene set"),
        ({"gene_sets": {"s": "g1"}}, "must be a list"),
        ({"gene_sets": "hallmark.gmt"}, "read_gene_sets"),
    ],
)
def test_refusals_name_their_cause(cohort, settings, message):
    with pytest.raises(ValueError, match=message):
        SparseFactorModel(**{**FIXED, **settings}).fit(cohort()[0])


def test_more_factors_than_the_rank_are_refused(cohort):
    X = cohort()[0].iloc[:, :2]
    with pytest.raises(ValueError, match="only 2 direction"):
        SparseFactorModel(3).fit(np.hstack([X, X, X]))


HARD = {
    "two patients": lambda X: X.iloc[[0, 2]],
    "three patients": lambda X: X.head(3),
    "15 patients": lambda X: X.head(15),
    "one gene": lambda X: X[["g0", "stratum"]],
    "two genes": lambda X: X[["g0", "g50", "stratum"]],
    "duplicates": lambda X: X.iloc[np.arange(80) % 6],
    "no noise": lambda X: pd.DataFrame(X.iloc[:, :2].to_numpy() @ X.iloc[:2, :-1].to_numpy()).assign(
        stratum="a"
    ),
    "an outlier": lambda X: X.assign(g3=np.where(X.index == 5, 1e100, X["g3"])),
    "a constant stratum": lambda X: X.iloc[np.where(X["stratum"] == "b", 1, X.index)],
    "a gene that marks a stratum": lambda X: X.assign(g3=(X["stratum"] == "a") * 1.0),
    "many strata": lambda X: X.assign(stratum=np.arange(len(X)) // 2),
    "binary": lambda X: (X.iloc[:, :-1] > 0).assign(stratum=X["stratum"]),
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("change", HARD.values(), ids=HARD)
def test_hard_cohorts_give_sound_factors(cohort, change):
    X, sets, _ = cohort()
    X = change(X)
    model = SparseFactorModel(strata="stratum", gene_sets=sets if "g119" in X else None)
    factors = model.fit_transform(X)
    assert np.isfinite(factors).all()
    assert 0.5 < factors.std(axis=0).min() <= factors.std(axis=0).max() < 1.5
    np.testing.assert_allclose(model.transform(X), factors, atol=1e-9)
    assert all(np.isfinite(table).all(axis=None) for table in (model.agreement_, *model.tuning_.values()))


def test_the_immune_and_stromal_factors_are_named(data):
    X = pd.read_csv(data / "scanb_gse96058/expression.tsv.gz", sep="\t", index_col=0).T
    X["subtype"] = pd.read_csv(data / "scanb_gse96058/clinical.tsv", sep="\t")["subtype"].to_numpy()
    sets = osv.read_gene_sets(data / "gene_sets/reactome.gmt")
    with pytest.warns(UserWarning, match="gene sets have fewer|pooled loadings"):
        model = SparseFactorModel(strata="subtype", gene_sets=sets).fit(X)
    for markers, word in (
        (["PTPRC", "CD2", "CD3E"], "Immun"),
        (["COL1A2", "DCN", "LUM"], "Extracellular-matrix"),
    ):
        for stratum, loadings in model.loadings_.items():
            factor = loadings.loc[loadings.index.intersection(markers)].mean().idxmax()
            assert (
                model.top_pathways(stratum).query("factor == @factor")["pathway"].str.contains(word).any()
            ), factor
