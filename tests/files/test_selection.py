"""Which of a patient's samples is kept."""

import pytest

EXPRESSION = "gene,a,b,c,d\nG1,1,2,3,4\n"


def with_tissues(*words):
    rows = (
        f"{sample},{patient},{word},1,1\n"
        for sample, patient, word in zip("abcd", "PPQQ", words, strict=True)
    )
    return "sample,patient,tissue,time,event\n" + "".join(rows)


@pytest.mark.parametrize("by_sample", [False, True])
def test_the_rules_for_barcodes_hold_through_a_sample_map(read, by_sample):
    barcodes = ["TCGA-AB-0001-11A", "TCGA-AB-0001-06A", "TCGA-AB-0001-01A", "TCGA-AB-0002-11A"]
    rows = barcodes if by_sample else ["TCGA-AB-0001", "TCGA-AB-0002"]
    files = EXPRESSION, "id,time,event\n" + "".join(f"{row},1,1\n" for row in rows)
    sample_map = dict(zip("abcd", barcodes, strict=True))
    assert read(*files, sample_map=sample_map)[0].index.tolist() == ["c"]
    assert read(*files, sample_map=sample_map, tissues=["06"])[0].index.tolist() == ["b"]


@pytest.mark.parametrize(
    ("other", "tumour"),
    [
        ("Metastasis", "Primary"),
        ("Metastatic tumor", "Tumor"),
        ("Recurrence", "non-metastatic primary"),
        ("Normal_tissue", "Tumor"),
        ("Adjacent", "Tumour"),
        ("N", "T"),
        ("Ascites", "Primary"),
    ],
)
def test_the_primary_tumour_is_kept(read, other, tumour):
    assert read(EXPRESSION, with_tissues(other, tumour, tumour, other))[0].index.tolist() == ["b", "c"]


def test_a_lone_metastasis_is_kept_and_lone_normal_tissue_is_not(read):
    assert read(EXPRESSION, with_tissues("Adjacent", "Metastasis", "Adjacent", "Normal"))[
        0
    ].index.tolist() == ["b"]


def test_unknown_tissues_are_refused_only_where_they_must_decide(read):
    assert read(EXPRESSION, with_tissues("Liver", "Liver", "Lung", "Lung"))[0].index.tolist() == ["a", "c"]
    with pytest.raises(ValueError, match=r"a, b are of one patient.*'Liver', 'Colon'"):
        read(EXPRESSION, with_tissues("Liver", "Colon", "Lung", "Lung"))


def lone_samples(*words):
    return with_tissues(*(f'"{word}"' for word in words)).replace("patient", "site")


@pytest.mark.parametrize(
    "word", ["Normal-like", "NormalLike", "tumor with adjacent stroma", "AML, normal karyotype"]
)
def test_a_tumour_may_be_described_by_words_for_normal_tissue(read, word):
    assert read(EXPRESSION, lone_samples("Tumor", word, word, "Tumor"))[0].index.tolist() == list("abcd")


@pytest.mark.parametrize(
    "word", ["NormalTissue", "NAT", "Control", "Liver, normal", "normal adjacent to tumor"]
)
def test_normal_tissue_is_left_out_and_shown(read, word):
    X, _, notice = read(EXPRESSION, lone_samples("Tumor", word, word, "Tumor"))
    assert X.index.tolist() == ["a", "d"]
    assert f"(normal tissue, by tissue: {word!r}): b, c" in notice
    assert "were kept" not in notice


def test_a_control_beside_no_tumour_stays_and_the_mix_is_told(read):
    notice = read(EXPRESSION, lone_samples("Treated", "Control", "Treated", "Treated"))[2]
    assert "more than one tissue were kept: 'Treated' (3), 'Control' (1)" in notice
