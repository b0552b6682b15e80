import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from omicsurv.foundations.columns import CLINICAL_COLUMNS, learn_columns


@pytest.fixture
def X():
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(8, 3)), list("abcdefgh"), ["A", "B", "C"])
    return genes.assign(age=[50.0, 61, 47, 70, 66, 58, 52, 49], stage=["II", "I", "III", "I"] * 2)


def learn(X):
    return learn_columns(X, covariates=["age", "stage"])


def test_text_covariates_become_indicators(X):
    columns, design = learn(X)
    assert columns.terms == ["age", "stage=II", "stage=III"]
    assert_array_equal(design.covariates[:3], [[50, 1, 0], [61, 0, 0], [47, 0, 1]])
    with pytest.raises(ValueError, match=r"'stage' holds IV for patient\(s\) a"):
        columns.design(X[:1].assign(stage="IV"))


def test_unused_clinical_columns_are_never_genes(X):
    with pytest.raises(ValueError, match=r"stage.*cannot be genes"):
        learn_columns(X)
    X.attrs[CLINICAL_COLUMNS] = ["age", "stage"]
    with pytest.warns(UserWarning, match="left out: age, stage"):
        assert list(learn_columns(X)[0].genes) == ["A", "B", "C"]


def test_adjustments_share_one_notice(X):
    X.loc["a", "A"], X["B"] = np.nan, 1.0
    X.loc["a":"e", "C"] = np.nan
    with pytest.warns(UserWarning, match=r"2 gene.*B, C\. 1 missing") as notices:
        columns, design = learn(X)
    assert len(notices) == 1
    assert_array_equal(columns.usable, [True, False, False])
    assert design.genes[0, 0] == pytest.approx(X["A"].mean())


def test_absent_genes_are_refused_unless_allowed(X):
    columns, _ = learn(X)
    with pytest.raises(ValueError, match="lacks the gene"):
        columns.design(X.drop(columns="B"))
    with pytest.warns(UserWarning, match="training mean"):
        design = columns.design(X.drop(columns="B"), allow_missing_genes=True)
    assert_allclose(design.genes, X[["A", "B", "C"]].assign(B=X["B"].mean()))


def test_counts_are_transformed_alike_in_training_and_prediction():
    counts = np.array([[1.0, 3], [10, 10], [0, 5]])
    columns, design = learn_columns(counts, gene_transform="log-cpm")
    assert_allclose(design.genes[0], np.log2([250_001, 750_001]))
    assert_allclose(columns.design(7 * counts[:1]).genes, design.genes[:1])


def test_repeated_names_are_refused(X):
    with pytest.raises(ValueError, match="more than one column named A"):
        learn(X.rename(columns={"B": "A"}))


@pytest.mark.parametrize("clinical", [{}, {"stage": list("ababab")}])
def test_genes_stay_a_view_beside_covariates(clinical):
    values = np.random.default_rng(0).standard_normal((6, 5))
    X = pd.DataFrame(values).add_prefix("g").assign(**clinical)
    genes = learn_columns(X, covariates=["g0", *clinical])[1].genes
    assert_array_equal(genes, values[:, 1:])
    assert np.shares_memory(genes, X["g2"].to_numpy())
