"""However a pair of files was saved, the cohort is the same."""

import gzip
import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")

GENES_IN_ROWS = "gene\tp1\tp2\tp3\nTP53\t1.5\t2.25\t1234.5\nNA\t0.5\tNA\t-3\n007\t4\t5\t6.75\n"
GENES_IN_COLUMNS = "id\tTP53\tNA\t007\np1\t1.5\t0.5\t4\np2\t2.25\tNA\t5\np3\t1234.5\t-3\t6.75\n"
CLINICAL = "id\ttime\tevent\tage\tarm\np3\t30.5\t1\t70\tNone\np1\t1100\t0\t50.5\tdrug\np2\t20\t1\t60\tdrug\n"


def each_line(change):
    return lambda text: "".join(change(line.split("\t")) + "\n" for line in text.splitlines())


def below_header(extra):
    return lambda text: text.replace("\n", "\n" + extra, 1)


WAYS = {
    "as it is": str,
    "commas": lambda text: text.replace("\t", ","),
    "commas and spaces": lambda text: text.replace("\t", ", "),
    "semicolons": lambda text: text.replace("\t", ";"),
    "semicolons with decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "tabs with decimal commas": lambda text: text.replace(".", ","),
    "spaces": lambda text: text.replace("\t", " "),
    "thousands commas": lambda text: text.replace("1234.5", "1,234.5").replace("1100", "1,100"),
    "thousands points": lambda text: text.replace(".", ",").replace("1234", "1.234").replace("1100", "1.100"),
    "Windows line ends": lambda text: text.replace("\n", "\r\n"),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "quotes": each_line(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
    "padded cells": each_line(lambda cells: "\t".join(f" {cell} " for cell in cells)),
    "empty last column": each_line(lambda cells: "\t".join([*cells, ""])),
    "empty first column": each_line(lambda cells: "\t".join(["", *cells])),
    "separator after data rows": lambda text: text.replace("\n", "\t\n").replace("\t\n", "\n", 1),
    "R's short header": lambda text: text.partition("\t")[2],
    "blank corner": lambda text: "\t" + text.partition("\t")[2],
    "title": lambda text: "Our study, 2024\n\n" + text,
    "padded title": lambda text: "Our study\t\t\t\n\t\t\t\n" + text,
    "export details": lambda text: "Exported by\tsomeone\nRows\t3\n\n" + text,
    "comments": lambda text: "#one\ttwo\tthree\tfour\n#1\t1\t1\t1\n" + text,
    "commented header": lambda text: "#" + text,
    "empty rows": below_header("\n\t\t\t\n   \n"),
    "empty rows at the end": lambda text: text + "\t\t\t\n\n",
    "totals": lambda text: text + "Total\t1\t2\t3\n",
    "other words for missing": lambda text: re.sub(r"(?<=\d\t)NA\t(?=[-5])", "#DIV/0!\t", text),
}


def assert_is_the_cohort(expression, clinical):
    X, y = osv.read_cohort(expression, clinical, columns=["age", "arm"])
    assert X.index.tolist() == ["p1", "p2", "p3"]
    assert X.columns.tolist() == ["TP53", "NA", "007", "age", "arm"]
    values = [[1.5, 0.5, 4, 50.5], [2.25, np.nan, 5, 60], [1234.5, -3, 6.75, 70]]
    np.testing.assert_array_equal(X.iloc[:, :4].to_numpy(), values)
    assert X["arm"].tolist() == ["drug", "drug", "None"]
    assert y.tolist() == [(False, 1100), (True, 20), (True, 30.5)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("expression", [GENES_IN_ROWS, GENES_IN_COLUMNS], ids=["rows", "columns"])
def test_text_files(write, way, expression):
    assert_is_the_cohort(write("e.txt", WAYS[way](expression)), write("c.txt", WAYS[way](CLINICAL)))


@pytest.mark.parametrize(
    "change", [str.upper, below_header("\tdays\t\tyears\t\n"), lambda text: "\tOutcome\t\tPatient\t\n" + text]
)
def test_clinical_headings(write, change):
    clinical = change(CLINICAL).replace("DRUG", "drug").replace("NONE", "None")
    assert_is_the_cohort(write("e.tsv", GENES_IN_ROWS), write("c.tsv", clinical))


def frame(write, text):
    table = pd.read_csv(write("plain", text), sep="\t", dtype={"gene": str}, keep_default_na=False)
    table = table.set_index(table.columns[0])
    return table.apply(lambda column: column if column.name == "arm" else pd.to_numeric(column, "coerce"))


@pytest.mark.parametrize("expression", [GENES_IN_ROWS, GENES_IN_COLUMNS], ids=["rows", "columns"])
@pytest.mark.parametrize("suffix", ["tsv.gz", "xlsx", "parquet", "frame"])
def test_other_formats(write, tmp_path, expression, suffix):
    sources = []
    for name, text in (("e", expression), ("c", CLINICAL)):
        path = tmp_path / f"{name}.{suffix.upper() if name == 'c' else suffix}"
        if suffix == "tsv.gz":
            path.write_bytes(gzip.compress(text.encode()))
        elif suffix == "xlsx":
            pytest.importorskip("openpyxl")
            with path.open("wb") as file:
                frame(write, text).to_excel(file, startrow=2, engine="openpyxl")
        elif suffix == "parquet":
            pytest.importorskip("pyarrow")
            frame(write, text).to_parquet(path)
        sources.append(frame(write, text) if suffix == "frame" else path)
    assert_is_the_cohort(*sources)


def test_anndata(write, tmp_path):
    anndata = pytest.importorskip("anndata")
    from scipy.sparse import csr_matrix

    genes, obs = frame(write, GENES_IN_COLUMNS), frame(write, CLINICAL).sort_index()
    obs.index = obs.index.astype(object)
    adata = anndata.AnnData(
        csr_matrix(genes.to_numpy()), obs, pd.DataFrame(index=genes.columns.astype(object))
    )
    adata.layers["doubled"] = 2 * genes.to_numpy()
    adata.write_h5ad(tmp_path / "a.h5ad")
    assert_is_the_cohort(tmp_path / "a.h5ad", tmp_path / "a.h5ad")
    X, y = osv.from_anndata(adata, columns=["age"], layer="doubled")
    assert X["TP53"].tolist() == [3, 4.5, 2469]
    assert y["time"].tolist() == [1100, 20, 30.5]


@pytest.mark.parametrize(
    "text",
    ["gene\tp1\nA\t1\nB\t2\n", "p1\nA\t1\nB\t2\n", "A title\n\ngene,p1\nA,1\nB,2\n", "\tp1\nA\t1\nB\t2\n"],
)
def test_one_patient(write, text):
    assert osv.read_expression(write("e.tsv", text)).to_dict("index") == {"p1": {"A": 1, "B": 2}}


def test_numbers_for_names(write):
    expression = write("e.tsv", "gene\t1\t2\t3\n7157\t0.1\t0.2\t0.3\n2\t0.4\t0.5\t0.6\n")
    X, y = osv.read_cohort(expression, write("c.tsv", "id\ttime\tevent\n3\t1\t1\n1\t2\t0\n2\t3\t1\n"))
    assert X.to_dict("list") == {"7157": [0.1, 0.2, 0.3], "2": [0.4, 0.5, 0.6]}
    assert y["time"].tolist() == [2, 3, 1]


def test_decimal_commas_that_begin_late(write):
    text = "gene;a;b;c\n" + "".join(f"g{i};0;0;0\n" for i in range(100)) + "last;0,5;1,25;3\n"
    assert osv.read_expression(write("e.csv", text))["last"].tolist() == [0.5, 1.25, 3]


def test_table_without_numbers(write):
    table = osv.read_gene_sets(write("sets.csv", "Gene sets\n\nsource,target\nWNT,A\nWNT,B\n"))
    assert table.to_dict("list") == {"set": ["WNT", "WNT"], "gene": ["A", "B"], "sign": [1, 1]}


def test_workbook_with_notes_first_and_numbers_kept_as_text(write, tmp_path):
    pytest.importorskip("openpyxl")
    rows = [line.split("\t") for line in CLINICAL.replace(".", ",").splitlines()]
    with pd.ExcelWriter(tmp_path / "c.xlsx") as workbook:
        pd.DataFrame([["Exported in May"]]).to_excel(workbook, sheet_name="notes", header=False, index=False)
        pd.DataFrame(rows).to_excel(workbook, sheet_name="data", header=False, index=False)
    assert_is_the_cohort(write("e.tsv", GENES_IN_ROWS), tmp_path / "c.xlsx")


@pytest.mark.parametrize("genes", [3, 30], ids=["smaller", "larger"])
def test_one_workbook_as_both_files(write, tmp_path, genes):
    pytest.importorskip("openpyxl")
    path, clinical = tmp_path / "both.xlsx", frame(write, CLINICAL)
    expression = pd.DataFrame(np.arange(3 * genes).reshape(-1, 3) + 0.5, columns=["p1", "p2", "p3"])
    with pd.ExcelWriter(path) as workbook:
        clinical.to_excel(workbook, sheet_name="one")
        expression.rename(index="G{}".format).to_excel(workbook, sheet_name="two")
    X, y = osv.read_cohort(path, path)
    np.testing.assert_array_equal(X, expression.T)
    assert y["time"].tolist() == [1100, 20, 30.5]
    with pd.ExcelWriter(path, mode="a") as workbook:
        clinical.to_excel(workbook, sheet_name="three")
    with pytest.raises(ValueError, match=r"'one'.*'three'.* each fit"):
        osv.read_cohort(path, path)


@pytest.mark.parametrize("cell", ["A6", "B6", "C6"])
def test_a_footer_below_a_table_that_starts_in_column_b(write, tmp_path, cell):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(tmp_path / "e.xlsx", engine="openpyxl") as workbook:
        frame(write, GENES_IN_ROWS).to_excel(workbook, startcol=1)
        workbook.book.active[cell] = "Values are log2 TPM"
    assert_is_the_cohort(tmp_path / "e.xlsx", write("c.tsv", CLINICAL))


@pytest.mark.parametrize(
    ("method", "name", "remark"),
    [
        ("to_csv", "c.csv", "Given:\ncycles 1, 2, 3, then stopped"),
        ("to_excel", "c.xlsx", "a\t1\t2\t3\t4\t5\nb"),
    ],
)
def test_a_remark_of_several_lines(write, tmp_path, method, name, remark):
    pytest.importorskip("openpyxl")
    getattr(frame(write, CLINICAL).assign(note=[remark, "x", "x"]), method)(tmp_path / name)
    assert_is_the_cohort(write("e.tsv", GENES_IN_ROWS), tmp_path / name)
    assert osv.read_clinical(tmp_path / name)["note"].tolist() == [remark, "x", "x"]


def test_parquet_with_decimals_and_two_names_for_each_gene(write, tmp_path):
    pytest.importorskip("pyarrow")
    genes, clinical = frame(write, GENES_IN_ROWS), frame(write, CLINICAL)
    genes.index = pd.MultiIndex.from_arrays(
        [["ENSG1", "ENSG2", "ENSG3"], genes.index], names=["gene_id", "gene_name"]
    )
    genes["p1"], clinical["time"] = genes["p1"].map(Decimal), clinical["time"].map(Decimal)
    genes.to_parquet(tmp_path / "e.parquet")
    clinical.to_parquet(tmp_path / "c.parquet")
    assert_is_the_cohort(tmp_path / "e.parquet", tmp_path / "c.parquet")


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_levels_are_merged_in_any_type_of_column(dtype):
    sex = pd.Series(["Male", "Female", "FEMALE", "Female ", "NA "], list("abcde"), dtype)
    read = osv.read_clinical(sex.to_frame("sex").rename_axis("id"))["sex"]
    assert read.dropna().tolist() == ["Male", "Female", "Female", "Female"]


def test_merged_categories_keep_their_order():
    grade = pd.Categorical(["high", "low", "LOW", "low"], ["low", "LOW", "high"], ordered=True)
    read = osv.read_clinical(pd.DataFrame({"id": list("abcd"), "grade": grade}))["grade"]
    assert read.cat.categories.tolist() == ["low", "high"]
