"""The automatic transform, and new patients whose files spell names another way."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv
from omicsurv.foundations.gene_columns import gene_positions, suggest_transform


def test_a_few_values_do_not_decide_the_transform():
    rng = np.random.default_rng(0)
    unlogged = np.exp(rng.normal(4, 2, (60, 30)))
    counts, centred = unlogged.round(), rng.normal(size=(60, 30))
    counts[:, 0] += 0.5
    unlogged[0, 0], centred[0, 0] = -0.5, 500
    sparse = unlogged * (rng.random((60, 30)) < 0.05)
    assert list(map(suggest_transform, (counts, unlogged, sparse, centred))) == [
        "log-cpm",
        "log2",
        "log2",
        None,
    ]


def test_unlogged_values_with_a_negative_are_refused(run, files, tmp_path):
    unlogged = 2 ** pd.read_csv(files[0], sep="\t", index_col=0)
    unlogged.iloc[0, 0] = -0.5
    unlogged.to_csv(tmp_path / "e.csv")
    result = run("fit", tmp_path / "e.csv", files[1], "--out", tmp_path, status=1)
    assert f"negative values of {unlogged.index[0]}" in result.stderr


def test_ensembl_versions_are_ignored_where_that_is_unambiguous():
    genes = pd.Index(["ENSG01.5", "ENSG02", "ENSG03.1", "ENSG03.2", "ENSG01.5_PAR_Y", "AC01.1"])
    wanted = ["ENSG01", "ENSG02.7", "ENSG03", "ENSG03.2", "ENSG01.6_PAR_Y", "AC01.2"]
    assert gene_positions(genes, wanted).tolist() == [0, 1, -1, 3, 4, -1]


@pytest.mark.parametrize("version", ["", ".6"])
def test_predict_takes_the_spelling_of_the_model(run, cohort, tmp_path, version):
    names = {gene: f"ENSG{i:011}" for i, gene in enumerate(cohort.X.columns[:-2])}
    X = cohort.X.rename(columns={gene: f"{name}.5" for gene, name in names.items()})
    X = X.assign(age=np.resize(["+", "-"], len(X)))
    model = osv.ACPRAFT(covariates=["age", "subtype"]).fit(X, cohort.y)
    osv.save(model, tmp_path / "model.npz")
    new = cohort.X.rename(columns={gene: name + version for gene, name in names.items()})
    new = new.assign(age="-", subtype=new["subtype"].str.upper())
    files = replace(cohort, X=new).write(tmp_path)[:2]
    run("predict", tmp_path / "model.npz", *files, "--out", tmp_path / "new.tsv")
    risk = pd.read_csv(tmp_path / "new.tsv", sep="\t")["risk"]
    np.testing.assert_allclose(risk, model.predict(X.assign(age="-")))
