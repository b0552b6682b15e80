"""The commands give the library's numbers."""

import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv
from omicsurv.cli.predictions import default_times


def table(source):
    return pd.read_csv(io.StringIO(source) if isinstance(source, str) else source, sep="\t", index_col=0)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "omicsurv", "fit", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--covariate COL" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pandas", "matplotlib"))


def test_demo(run, tmp_path):
    result = run("demo", "--out", tmp_path)
    scores = table(result.stdout)
    assert list(scores.index) == ["factor", "acpr"]
    assert (scores["mean"] > scores["clinical"] + 0.05).all()
    data = [tmp_path / "data" / name for name in ("expression.tsv", "clinical.tsv")]
    for kind in scores.index:
        predicted = run("predict", tmp_path / kind / "model.npz", *data).stdout
        assert predicted == (tmp_path / kind / "predictions.tsv").read_text()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("the genes improve on age and subtype alone") == 2
    assert "proliferation" in page


def test_fit_is_the_librarys(cohort, fitted):
    X, y = cohort.X.drop(columns="subtype"), cohort.y
    model = osv.ACPRAFT(covariates=["age"]).fit(X, y)
    np.testing.assert_allclose(table(fitted / "summary.tsv"), model.summary())
    np.testing.assert_allclose(table(fitted / "predictions.tsv")["risk"], model.predict(X))
    replicates = osv.bootstrap(model, X, y, n_resamples=10, random_state=0)
    np.testing.assert_allclose(table(fitted / "bootstrap.tsv"), replicates.summary())
    scores = osv.evaluate(model, X, y, n_splits=4).scores
    np.testing.assert_allclose(table(fitted / "scores.tsv")["concordance"], scores["concordance"])


def test_results_go_to_stdout_and_messages_to_stderr(run, files, undrawn, tmp_path):
    result = run("fit", *files, "--splits", 2, "--out", tmp_path)
    assert result.stdout == (tmp_path / "summary.tsv").read_text()
    assert "Refitting on 2 splits" in result.stderr
    quiet = run("fit", *files, "--splits", 2, "--out", tmp_path, "--quiet").stderr
    assert quiet == "Note: Time was taken from the column 'os_days', and the event from 'os_event'.\n"


def test_options_reach_the_factor_model(run, files, undrawn, tmp_path):
    (tmp_path / "genes.txt").write_text("GENE1\nGENE2\n")
    sets = ["--gene-sets", files[0].with_name("pathways.gmt"), "--unpenalized", tmp_path / "genes.txt"]
    settings = ["--set", "n_factors=3", "--set", "coefficients=shared", "--times", "100,1e5"]
    run(
        "fit",
        *files,
        "--model",
        "factor",
        "--strata",
        "subtype",
        *sets,
        *settings,
        "--splits",
        2,
        "--out",
        tmp_path,
    )
    model = osv.load(tmp_path / "model.npz")
    assert (model.terms_, model.coefficients) == (["factor1", "factor2", "factor3"], "shared")
    assert model.factor_model_.loadings_["basal"].loc[["GENE1", "GENE2"]].all(axis=None)
    assert set(table(tmp_path / "top_pathways.tsv").index) == {"basal", "luminal", "mesenchymal"}
    assert list(table(tmp_path / "predictions.tsv"))[2:] == ["survival_100", "survival_100000"]


def test_numbered_strata_are_levels(run, cohort, undrawn, tmp_path):
    numbered = cohort.X.assign(
        subtype=cohort.X["subtype"].map({"luminal": "1", "basal": "2", "mesenchymal": "X"})
    )
    files = replace(cohort, X=numbered).write(tmp_path)[:2]
    run("fit", *files, "--strata", "subtype", "--splits", 0, "--out", tmp_path)
    assert list(table(tmp_path / "summary.tsv").index) == ["subtype=2", "subtype=X", "gene index"]
    numbered.loc[numbered["subtype"] != "X", ["subtype"]].to_csv(tmp_path / "new.csv")
    new = table(run("predict", tmp_path / "model.npz", files[0], tmp_path / "new.csv").stdout)
    pd.testing.assert_frame_equal(new, table(tmp_path / "predictions.tsv").loc[new.index])


def test_counts_are_logged_and_the_model_remembers(run, cohort, files, undrawn, tmp_path):
    counts = (2 ** table(files[0])).round().astype(int)
    counts.to_csv(tmp_path / "counts.csv")
    result = run("fit", tmp_path / "counts.csv", files[1], "--splits", 0, "--out", tmp_path)
    assert "raw counts, so the log-cpm transform was applied" in result.stderr
    logged = np.log2(counts / counts.sum() * 1e6 + 1).T
    result = run("predict", tmp_path / "model.npz", tmp_path / "counts.csv")
    np.testing.assert_allclose(
        table(result.stdout)["risk"], osv.ACPRAFT().fit(logged, cohort.y).predict(logged)
    )
    assert "Note" not in result.stderr
    result = run(
        "fit", tmp_path / "counts.csv", files[1], "--splits", 0, "--transform", "none", "--out", tmp_path
    )
    assert "consider --transform log-cpm" in result.stderr


def test_new_patients_on_another_scale_get_a_notice(run, files, fitted, tmp_path):
    (2 ** table(files[0])).to_csv(tmp_path / "unlogged.csv")
    assert (
        "on the scale of" in run("predict", fitted / "model.npz", tmp_path / "unlogged.csv", files[1]).stderr
    )


def test_predict_one_patient_with_genes_reordered_or_absent(run, files, fitted, tmp_path):
    one, new = table(files[0]).iloc[::-1, [7]], tmp_path / "one.csv"
    one.to_csv(new)
    run("predict", fitted / "model.npz", new, files[1], "--out", tmp_path / "one.tsv")
    pd.testing.assert_frame_equal(table(tmp_path / "one.tsv"), table(fitted / "predictions.tsv").iloc[[7]])
    one.drop("GENE5").to_csv(new)
    refusal = run("predict", fitted / "model.npz", new, files[1], status=1).stderr
    assert "GENE5. Pass --allow-missing-genes" in refusal
    assert (
        len(table(run("predict", fitted / "model.npz", new, files[1], "--allow-missing-genes").stdout)) == 1
    )


def test_screen(run, cohort, files, tmp_path):
    result = run(
        "screen", *files, "--method", "cox", "--covariate", "age", "--check-models", "--out", tmp_path
    )
    expected = osv.screen(cohort.X.drop(columns="subtype"), cohort.y, "cox", ["age"]).sort_values("p")
    np.testing.assert_allclose(table(tmp_path / "screen.tsv")[["coef", "q"]], expected[["coef", "q"]])
    assert table(result.stdout).index[0] in cohort.gene_sets["proliferation"]
    assert f"{(expected['q'] < 0.05).sum()} genes are associated" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
    assert len(table(tmp_path / "model_checks.tsv")) == len(expected)


def test_evaluate(run, files, tmp_path):
    result = run("evaluate", *files, "--covariate", "age", "--splits", 3, "--times", 700, "--out", tmp_path)
    performance = table(result.stdout).set_index("measure", append=True)
    assert (
        performance.loc[("factor", "auc_700"), "clinical"] == performance.loc[("acpr", "auc_700"), "clinical"]
    )
    assert "ACPR-AFT less the factor model" in (tmp_path / "report.html").read_text("utf-8")


def test_sample_map_and_event_value(run, files, undrawn, tmp_path):
    clinical = table(files[1])
    names = {patient: f"case {number}" for number, patient in enumerate(clinical.index)}
    pd.Series(names).to_csv(tmp_path / "map.csv")
    clinical.rename(names).assign(os_event=clinical["os_event"].to_numpy() + 1).to_csv(tmp_path / "c.csv")
    options = ["--sample-map", tmp_path / "map.csv", "--event-value", 2, "--out", tmp_path]
    assert (
        run("screen", files[0], tmp_path / "c.csv", *options).stdout
        == run("screen", *files, "--out", tmp_path).stdout
    )


@pytest.mark.parametrize(
    ("last", "times"), [(4000, [365, 1095, 1825]), (48, [12, 24, 36]), (15, [1, 3, 5]), (2, [0.5, 1, 1.5])]
)
def test_default_times(last, times):
    assert default_times(np.linspace(0, last, 101)) == times
