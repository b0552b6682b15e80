"""Joining, the choice of endpoint, and what is dropped or merged."""

import warnings

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv
from omicsurv.foundations.columns import learn_columns
from omicsurv.foundations.errors import Notice

EXPRESSION = "gene,a,b,c\nG1,1,2,3\nG2,6,5,4.5\n"
CLINICAL = "id,time,event\nc,3,1\na,1,1\nb,2,0\n"


@pytest.fixture
def read(read):
    return lambda expression=EXPRESSION, clinical=CLINICAL, **options: read(expression, clinical, **options)


def test_samples_are_joined_by_identifier(read):
    X, y, notice = read()
    assert X["G1"].tolist() == y["time"].tolist() == [1, 2, 3]
    assert "from the column 'time'" in notice
    assert "3 patients, with 2 event(s)" in notice


def test_clean_files_with_named_columns_give_no_notice(write):
    with warnings.catch_warnings(action="error", category=Notice):
        X, _ = osv.read_cohort(write("e.csv", EXPRESSION), write("c.csv", CLINICAL), "time", "event")
    assert X.shape == (3, 2)


def test_clinical_columns_are_never_genes_and_genes_are_not_copied(read):
    X, _, _ = read(clinical="id,time,event,AGE\na,1,1,50\nb,2,0,60\nc,3,1,80\n", columns=["age"])
    with pytest.warns(Notice, match="left out: age"):
        columns, design = learn_columns(X)
    assert columns.genes.tolist() == ["G1", "G2"]
    assert np.shares_memory(design.genes, X["G1"].to_numpy())


def test_unusable_patients_are_dropped_and_listed(read):
    expression = "gene,a,b,c,d,e,f,g,h\nG1,1,2,3,4,5,6,7,NA\n"
    clinical = (
        "id,OS_MONTHS,OS_STATUS,age\na,0,1:DECEASED,1\nb,[Not Available],1:DECEASED,1\nc,-1,0:LIVING,1\n"
        "d,4,Unknown,1\ne,5,0:LIVING,\nf,0,0:LIVING,2\nh,1,0:LIVING,2\n"
    )
    X, y, notice = read(expression, clinical, columns=["age"])
    assert X.index.tolist() == ["a", "f"]
    assert y.tolist() == [(True, 0), (False, 0)]
    reasons = ["no time): b", "negative time): c", "no status): d", "no age): e", "c.csv): g", "values): h"]
    assert all(reason in notice for reason in reasons)


def test_status_coded_one_and_two_needs_a_choice(read):
    clinical = "id,time,status\na,1,1\nb,2,2\nc,3,2\n"
    with pytest.raises(ValueError, match=r"holds 1, 2.*event_value"):
        read(clinical=clinical)
    assert read(clinical=clinical, event_value=2)[1]["event"].tolist() == [False, True, True]
    with pytest.raises(ValueError, match="never equals"):
        read(clinical=clinical, event_value="TRUE")


def test_overall_survival_is_the_default_and_one_name_finds_its_partner(read):
    clinical = "id,PFS_MONTHS,PFS_STATUS,OS.time,OS\na,1,1,4,0\nb,2,1,5,0\nc,3,0,6,1\n"
    assert read(clinical=clinical)[1]["time"].tolist() == [4, 5, 6]
    assert read(clinical=clinical, time="pfs months")[1]["event"].tolist() == [True, True, False]
    assert read(clinical=clinical, event="PFS_STATUS")[1]["time"].tolist() == [1, 2, 3]


def test_candidates_are_listed_where_there_is_no_convention(read):
    with pytest.raises(ValueError, match=r"time: rfs_days, dss_days\. For the event: relapse, died"):
        read(clinical="id,rfs_days,dss_days,relapse,died\na,1,1,1,1\n")


@pytest.mark.parametrize("options", [{}, {"time": "days_to_death", "event": "vital_status"}])
def test_gdc_splits_time_and_repeats_patients(read, options):
    clinical = (
        "cases.submitter_id,demographic.vital_status,demographic.days_to_death,"
        "diagnoses.days_to_last_follow_up,diagnoses.diagnosis_is_primary_disease,diagnoses.age_at_diagnosis\n"
        "a,Alive,'--,'--,false,900\na,Alive,'--,70,true,800\nb,Dead,20,5,true,700\nb,Dead,20,5,true,700\n"
        "c,Dead,'--,9,true,600\n"
    )
    X, y, _ = read(clinical=clinical, columns=["age_at_diagnosis"], **options)
    assert y.tolist() == [(False, 70), (True, 20)]
    assert X["age_at_diagnosis"].tolist() == [800, 700]


def test_barcodes_give_one_tumour_for_each_patient(read):
    samples = [
        "TCGA-XX-0001-11",
        "TCGA-XX-0001-06",
        "TCGA-XX-0001-01B",
        "TCGA-XX-0001-01A",
        "TCGA.XX.0002.06",
    ]
    expression = f"gene,{','.join(samples)},TCGA-XX-0003-11\nG1,1,2,3,4,5,6\n"
    clinical = "id,time,event\nTCGA-XX-0001,1,1\ntcga-xx-0002,2,0\nTCGA-XX-0003,3,1\n"
    X, y, notice = read(expression, clinical)
    assert X["G1"].tolist() == [4, 5]
    assert y["time"].tolist() == [1, 2]
    assert "2 sample(s) were left out (normal tissue)" in notice
    assert read(expression, clinical, tissues=["11"])[0]["G1"].tolist() == [1, 6]


def test_patient_and_tissue_columns_are_heeded(read):
    clinical = "sample,patient,tissue,time,event\na,P,Non-Tumor,1,1\nb,P,Tumor,1,1\nc,P,Tumor,1,1\n"
    assert read(clinical=clinical)[0].index.tolist() == ["b"]


def test_identifiers_that_differ_are_shown_and_can_be_mapped(read):
    clinical = "id,time,event\nx,1,1\ny,2,0\n"
    with pytest.raises(ValueError, match=r"columns a, b, c.*has x, y.*sample_map"):
        read(clinical=clinical)
    X, y, _ = read(clinical=clinical, sample_map={"a": "y", "b": "y", "c": "x"})
    assert X.index.tolist() == ["a", "c"]
    assert y["time"].tolist() == [2, 1]


def test_identifiers_as_r_rewrites_them(read):
    _, y, _ = read("gene,X1.a,X2.b\nG1,1,2\n", "id,time,event\n2-b,2,1\n1-a,1,1\n")
    assert y["time"].tolist() == [1, 2]


def test_identifiers_that_differ_only_in_case_stay_apart(read):
    assert read("gene,a,A\nG1,1,2\n", "id,time,event\nA,2,1\nb,1,1\n")[0].index.tolist() == ["A"]


def test_a_gene_called_na_is_not_a_patient(read):
    with pytest.raises(ValueError, match="No identifier is in both"):
        read("gene,a,b\nNA,1,2\n", "stage,time,event\nNA,1,1\nII,2,1\nI,3,1\n")


def test_repeated_genes_are_averaged_and_entrez_is_no_sample(read):
    expression = "Hugo_Symbol,Entrez_Gene_Id,a,b,c\nTP53,7157,1,2,NA\n,99,0,0,1\nTP53,7157,3,6,5\n"
    X, _, notice = read(expression)
    assert X.to_dict("list") == {"TP53": [2, 4, 5], "99": [0, 0, 1]}
    assert "1 gene(s) that appear more than once were averaged: TP53" in notice


def test_levels_are_spelled_one_way(read):
    clinical = "id,time,event,sex,allele\na,1,1,female,Aa\nb,2,0,Female,aa\nc,3,1,female,AA\n"
    X, _, notice = read(clinical=clinical, columns=["sex", "allele"])
    assert X[["sex", "allele"]].nunique().tolist() == [1, 3]
    assert "Female was read as female" in notice


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"expression": "gene,a,a\nG1,1,2\n"}, "more than one sample named a"),
        ({"expression": "id,G1\na,1\na,2\n"}, "more than one sample named a"),
        ({"expression": "id,G1,kind\na,1,x\nb,2,y\n"}, "kind of e.csv hold text"),
        ({"expression": "id,G1,time\na,1,1\nb,2,2\n"}, "time is the name of both"),
        (
            {"expression": "id,G1,age\na,1,50\n", "clinical": "id,time,event,age\na,1,1,50\n"},
            "age is the name",
        ),
        ({"clinical": CLINICAL + "a,9,1\n"}, "rows for a that disagree on time"),
        ({"clinical": "id,time,event,time\na,1,1,2\n"}, "more than one column"),
        ({"clinical": "id,time,event\na,about 3,1\nb,2,1\n"}, r"patient\(s\) a: it holds 'about 3'"),
        ({"clinical": 'id,time,event\na,"1,234",1\nb,2,1\n'}, "could be a decimal or set off thousands"),
        ({"clinical": "id,time,event\na,1.234,1\nb,385,1\n"}, "could be a decimal or set off thousands"),
        ({"columns": ["time"]}, "are the outcome"),
        ({"columns": ["age"]}, "no column 'age'. It has id, time, event"),
        ({"clinical": "id,time,event\na,,1\n"}, r"No sample is left.*no time"),
    ],
)
def test_refusals(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(**options)


def test_geo_series_matrix_holds_both_tables(write):
    path = write(
        "series.txt",
        '!Series_title\t"A study"\n\n!Sample_geo_accession\t"GSM1"\t"GSM2"\n'
        '!Sample_characteristics_ch1\t"age: 50"\t"os_days: 20"\n'
        '!Sample_characteristics_ch1\t"os_days: 10"\t"os_event: 0"\n'
        '!Sample_characteristics_ch1\t"os_event: 1"\t""\n'
        '!series_matrix_table_begin\n"ID_REF"\t"GSM1"\t"GSM2"\n"1_at"\t1.5\t2.5\n!series_matrix_table_end\n',
    )
    X, y = osv.read_cohort(path, path, "os_days", "os_event")
    assert X.to_dict("list") == {"1_at": [1.5, 2.5]}
    assert y.tolist() == [(True, 10), (False, 20)]


def test_gct_with_metadata(write):
    text = "#1.3\n2\t2\t1\t1\nid\tweight\ta\tb\ndose\tna\t10\t20\nG1\t7\t1\t2\nG2\t8\t3\t4\n"
    assert osv.read_expression(write("e.gct", text)).to_dict("list") == {"G1": [1, 2], "G2": [3, 4]}


def test_a_minus_is_a_level_beside_plus_codes(read):
    clinical = "id,time,event,er,her2,sex\na,1,+,+,-,f\nb,2,-,-,2+,m\nc,3,-,-,1+,-\n"
    X, y, _ = read(clinical=clinical, columns=["er", "her2"], event_value="+")
    assert X[["er", "her2"]].to_dict("list") == {"er": ["+", "-", "-"], "her2": ["-", "2+", "1+"]}
    assert y["event"].tolist() == [True, False, False]
    assert read(clinical=clinical, columns=["sex"], event_value="+")[0].index.tolist() == ["a", "b"]


@pytest.mark.parametrize("word", ["Unknown", "n.a.", "missing", "Not Available", "NOT_AVAILABLE"])
def test_words_for_missing(read, word):
    clinical = f"id,time,event,grade,smoker\na,1,1,1,yes\nb,2,0,{word},{word}\nc,3,1,3,no\n"
    assert read(clinical=clinical, columns=["grade"])[0]["grade"].to_dict() == {"a": 1, "c": 3}
    assert ("b" in read(clinical=clinical, columns=["smoker"])[0].index) == (word == "Unknown")
    notice = read(clinical=f"id,time,event\na,1,DOD\nb,2,{word}\nc,3,NED\n", event_value="DOD")[2]
    assert "(no status): b" in notice


def test_a_word_for_missing_among_categories():
    clinical = pd.DataFrame({"id": ["a", "b", "c"], "age": pd.Categorical(["50", "Unknown", "61"])})
    np.testing.assert_array_equal(osv.read_clinical(clinical)["age"], [50, np.nan, 61])


def test_several_censored_statuses_are_listed(read):
    notice = read(clinical="id,time,event\na,1,DOD\nb,2,DOC\nc,3,NED\n", event_value="DOD")[2]
    assert "taken as censored: DOC, NED." in notice


def test_identifiers_have_no_vote_on_the_decimal_mark(read):
    X, y, _ = read(
        "patient_id,G1\n101,4.047\n102,5.125\n", "time,event,record_id\n1.250,1,101\n2.500,0,102\n"
    )
    assert (X["G1"].tolist(), y["time"].tolist()) == ([4.047, 5.125], [1.25, 2.5])
    assert read("EG,a,b\n100,4.047,5.125\n101,1.500,2.500\n")[0]["100"].tolist() == [4.047, 5.125]


@pytest.mark.parametrize(
    "footer",
    [
        "Values are log2 TPM,,,\n",
        "\nValues are log2 TPM",
        "Source: GEO\nEnd\n",
        "\nn=60\n",
        "*p<0.05",
        "Abbreviations: TPM, transcripts per million\n",
    ],
)
def test_a_footer_is_no_gene(read, footer):
    X, _, notice = read("gene,a,b,c\nG1,1,2,\nG2,4,5,6\nG3,,,\n" + footer)
    assert X.columns.tolist() == ["G1", "G2", "G3"]
    assert "footer of e.csv was skipped" in notice


def test_summary_rows_are_no_genes(read):
    X, _, notice = read("gene,a,b,c\nMAX,1,2,3\nsd,1,2,4\nMean,1,2,3.5\nSD,0,0,1\nMax,1,2,4\n")
    assert X.columns.tolist() == ["MAX", "sd"]
    assert "left out: Mean, SD, Max" in notice
