import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from omicsurv import assign_subtypes


@pytest.fixture
def example():
    rng = np.random.default_rng(0)
    centroids = pd.DataFrame(rng.standard_normal((30, 3)), [f"g{j}" for j in range(30)], ["A", "B", "C"])
    labels = np.resize(["A", "B", "C"], 60)
    X = (centroids[labels].T.reset_index(drop=True) + rng.normal(0, 0.4, (60, 30))) * rng.uniform(
        1, 3, 30
    ) + 8
    return X, centroids, labels


def test_it_is_spearman_after_robust_scaling(example):
    X, centroids, labels = example
    X.iloc[0, :5] = np.nan
    result = assign_subtypes(X.assign(sex="f"), centroids)
    low, high = X.quantile(0.025), X.quantile(0.975)
    scaled = 2 * ((X - low) / (high - low) - 0.5)
    for row in (0, 1):
        expected = [spearmanr(scaled.iloc[row], centroids[name], nan_policy="omit")[0] for name in "ABC"]
        np.testing.assert_allclose(result.loc[row, ["A", "B", "C"]].astype(float), expected)
    assert result["subtype"].tolist() == labels.tolist()


def test_genes_are_found_under_their_other_names(example):
    X, centroids, _ = example
    table = centroids.rename(index={"g0": "KNTC2"}).reset_index(names="gene").assign(entrez=range(100, 130))
    renamed = X.rename(columns={"g0": "NDC80", "g1": "101", "g2": "mine"})
    result = assign_subtypes(renamed, table, aliases={"g2": "mine"})
    pd.testing.assert_frame_equal(result, assign_subtypes(X, centroids))


def test_absent_and_constant_genes_are_counted(example):
    X, centroids, _ = example
    with pytest.warns(UserWarning, match="3 of 30 centroid genes"):
        result = assign_subtypes(X.drop(columns="g0").assign(g1=2.0, g2=np.nan), centroids, scale="standard")
    pd.testing.assert_frame_equal(result, assign_subtypes(X, centroids[3:], scale="standard"))


def test_refusals(example):
    X, centroids, _ = example
    for arguments, message in [
        ((X.iloc[:, :3], centroids), "fewer than 4 of the centroids' genes"),
        ((X.head(1), centroids), "at least 10 patients"),
        ((X.mask(np.outer(X.index == 3, [True] * 30)), centroids), r"Patient\(s\) 3 have"),
        ((X.assign(g1=np.inf), centroids), "infinite"),
        ((X, centroids[["A"]]), "two or more"),
        ((X, pd.concat([centroids, centroids[:1]])), "repeat"),
    ]:
        with pytest.raises(ValueError, match=message):
            assign_subtypes(*arguments)


@pytest.mark.filterwarnings("ignore:.*centroid genes")
def test_pam50_agrees_with_the_published_calls(data):
    X = pd.read_csv(data / "scanb_gse96058/expression.tsv.gz", sep="\t", index_col=0).T
    published = pd.read_csv(data / "scanb_gse96058/clinical.tsv", sep="\t")["subtype"].to_numpy()
    centroids = pd.read_csv(data / "gene_sets/pam50_robust_centroids.tsv", sep="\t")
    assert (assign_subtypes(X, centroids)["subtype"] == published).mean() > 0.85


@pytest.mark.parametrize("name", ["GeneID", "index", "Unnamed: 0", "chromosome"])
@pytest.mark.parametrize("first", [0, 7000])
def test_numbers_that_name_or_count_genes_are_no_subtype(example, name, first):
    X, centroids, _ = example
    table = centroids.reset_index(names="gene").sort_values("A")
    table.insert(0, name, range(first, first + 30))
    pd.testing.assert_frame_equal(assign_subtypes(X, table), assign_subtypes(X, centroids))


def test_centroids_of_ranks_are_subtypes(example):
    X, centroids, _ = example
    ranks = centroids.rank().reset_index(names="gene").reset_index()
    pd.testing.assert_frame_equal(assign_subtypes(X, ranks), assign_subtypes(X, centroids))
