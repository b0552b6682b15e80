"""From the files as they were downloaded to a report, and the same predictions from the saved model."""

import pytest

PAN_CANCER = "layouts/cbioportal/brca_tcga_pan_can_atlas_2018/data_clinical_patient.txt"


@pytest.mark.parametrize(
    ("expression", "clinical", "said"),
    [
        ("layouts/xena/KIRC_miRNA_HiSeq_gene", "layouts/xena/KIRC_clinicalMatrix", "238 patients, 72 events"),
        ("tcga_brca/expression.tsv.gz", PAN_CANCER, "5,999 genes"),
    ],
)
def test_portal_files_with_no_column_named(run, data, tmp_path, expression, clinical, said):
    run("fit", data / expression, data / clinical, "--splits", 2, "--out", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert said in page
    assert "AUC at 5 years" in page


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tcga_brca", "--model factor --strata subtype --covariate age --gene-sets gene_sets/hallmark.gmt"),
        ("lymphoma_chop", "--model acpr"),
        ("tcga_gbm_methylation", "--model factor --covariate age --covariate sex"),
    ],
)
def test_predict_repeats_the_fit(run, data, undrawn, monkeypatch, tmp_path, name, options):
    monkeypatch.chdir(data)
    files = f"{name}/expression.tsv.gz", f"{name}/clinical.tsv"
    run("fit", *files, *options.split(), "--splits", 0, "--out", tmp_path)
    assert run("predict", tmp_path / "model.npz", *files).stdout == (tmp_path / "predictions.tsv").read_text()
