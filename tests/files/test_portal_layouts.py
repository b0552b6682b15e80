"""The portals' own files, unedited."""

import re

import pytest

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")

PAN_CANCER = "cbioportal/brca_tcga_pan_can_atlas_2018/data_clinical_patient.txt"
BREAST = "cbioportal/study_es_0/data_expression_median.txt"


@pytest.mark.parametrize(
    ("file", "shape", "sample", "gene", "value"),
    [
        (BREAST, (526, 6), "TCGA-A1-A0SD-01", "CREB3L1", 1.4345),
        (
            "cbioportal/prad_su2c_2015/removed_data_RNA_Seq_expression_median.txt",
            (118, 87),
            "TP_2061",
            "MARCH2",
            6.865975,
        ),
        (
            "cbioportal/gbm_tcga_pan_can_atlas_2018/unmapped_methylation_hm27.txt",
            (422, 20),
            "TCGA-02-2466-01",
            "cg00013618",
            0.8225644,
        ),
        ("xena/KIRC_miRNA_HiSeq_gene", (311, 300), "TCGA-CZ-4863-01", "MIMAT0019868", 1.0552),
        ("gct/Leukemia_hgu95av2.gct", (48, 500), "ALL_2", "AFFX-MurIL2_at", -231),
    ],
)
def test_expression(data, file, shape, sample, gene, value):
    expression = osv.read_expression(data / "layouts" / file)
    assert expression.shape == shape
    assert expression.loc[sample, gene] == pytest.approx(value)


def test_geo_series_matrix(data):
    expression = osv.read_expression(data / "layouts/geo/GSE14520-GPL571_series_matrix.txt")
    assert expression.shape == (43, 500)
    assert (expression.index[0], expression.columns[0]) == ("GSM362947", "1007_s_at")


@pytest.mark.parametrize(
    ("file", "rows", "patient", "column", "value"),
    [
        (PAN_CANCER, 1084, "TCGA-3C-AAAU", "OS_MONTHS", 133.0505967),
        ("cbioportal/brca_metabric/data_clinical_patient.txt", 2509, "MB-0000", "OS_MONTHS", 140.5),
        ("gdc/TCGA-BRCA_clinical.tsv", 1084, "TCGA-E9-A1N3", "days_to_last_follow_up", 1059),
        ("gdc/TCGA-LIHC_clinical.tsv", 33, "TCGA-DD-A4NP", "diagnoses.age_at_diagnosis", 11838),
        ("xena/KIRC_clinicalMatrix", 945, "TCGA-3Z-A93Z-01", "OS.time", 385),
        ("xena/TCGA-BRCA.survival.tsv", 1268, "TCGA-A8-A082-01A", "_OS", -31),
        ("geo/GSE14520-GPL571_series_matrix.txt", 43, "GSM362947", "Individual", "02-407A"),
    ],
)
def test_clinical(data, file, rows, patient, column, value):
    clinical = osv.read_clinical(data / "layouts" / file)
    assert len(clinical) == rows
    assert clinical.loc[patient, column] == value


@pytest.mark.parametrize(
    ("expression", "clinical", "patients", "deaths"),
    [
        ("xena/KIRC_miRNA_HiSeq_gene", "xena/KIRC_clinicalMatrix", 238, 72),
        (BREAST, PAN_CANCER, 517, 83),
        (BREAST, "gdc/TCGA-BRCA_clinical.tsv", 519, 83),
        (BREAST, "xena/TCGA-BRCA.survival.tsv", 513, 83),
    ],
)
def test_cohort_with_no_column_named(data, expression, clinical, patients, deaths):
    X, y = osv.read_cohort(data / "layouts" / expression, data / "layouts" / clinical)
    assert (len(X), y["event"].sum()) == (patients, deaths)
    assert X.index.str[:12].is_unique


@pytest.mark.parametrize(
    "file", ["xena/KIRC_clinicalMatrix", "cbioportal/brca_metabric/data_clinical_patient.txt"]
)
def test_clinical_rows_saved_without_their_last_empty_fields(data, write, file):
    path = data / "layouts" / file
    trimmed = write("c.tsv", re.sub(r"\t+\n", "\n", path.read_text("utf-8")))
    assert osv.read_clinical(trimmed).equals(osv.read_clinical(path))
