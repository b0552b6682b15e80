"""Numbered patients and genes, beside the row numbers that R and pandas write."""

import numpy as np
import pandas as pd
import pytest

import omicsurv as osv

IDS = np.arange(1, 21)
EXPRESSION = pd.DataFrame([["G1", *IDS % 7 + 0.5]], columns=["gene", *IDS])
CLINICAL = pd.DataFrame({"id": IDS, "time": 10 * IDS, "event": IDS % 2})


def numbered(table, first=1, heading=""):
    return table.set_axis(range(first, first + len(table))).to_csv(index_label=heading)


def assert_joined(X, y):
    patients = X.index.astype(int).to_numpy()
    assert y["time"].tolist() == list(10 * patients)
    assert X.to_dict("list") == {"G1": list(patients % 7 + 0.5)}


@pytest.mark.parametrize("name", ["patient_id", "record_id", "Case number"])
@pytest.mark.parametrize(("first", "heading"), [(1, ""), (0, ""), (1, "X"), (0, "Unnamed: 0")])
def test_row_numbers_never_beat_a_clinical_column(read, name, first, heading):
    clinical = CLINICAL.drop(index=[2, 19])[::-1].rename(columns={"id": name})
    X, y, notice = read(EXPRESSION, numbered(clinical, first, heading))
    assert len(y) == 18
    assert_joined(X, y)
    assert f"matched to {name!r} of c.csv" in notice


def test_row_numbers_of_a_sorted_and_filtered_table(read):
    clinical = CLINICAL[::-1].set_axis(IDS).drop(index=1).sort_values("event")
    assert_joined(*read(EXPRESSION, clinical.to_csv())[:2])


@pytest.mark.parametrize("name", ["patient_id", "record_id", "case"])
def test_row_numbers_never_name_the_samples_of_a_matrix(read, name):
    expression = pd.DataFrame({name: IDS, "G1": IDS % 7 + 0.5})[::-1]
    assert_joined(*read(numbered(expression), CLINICAL)[:2])


def test_row_numbers_serve_where_nothing_else_could(read):
    X, y, notice = read(EXPRESSION, numbered(CLINICAL.drop(columns="id")))
    assert_joined(X, y)
    assert "name patients, not rows" in notice


@pytest.mark.parametrize(("name", "offset"), [("patient_id", 100), ("case", 15)])
def test_row_numbers_do_not_stand_in_for_identifiers_that_differ(read, name, offset):
    with pytest.raises(ValueError, match="No identifier is in both"):
        read(EXPRESSION, numbered(CLINICAL.assign(id=IDS + offset).rename(columns={"id": name})))


@pytest.mark.parametrize("name", ["Entrez_Gene_Id", "EG"])
def test_row_numbers_never_name_genes(write, name):
    path = write("e.csv", numbered(pd.DataFrame({name: [7157, 672], "a": [1.5, 2.5], "b": [3.5, 4.5]})))
    assert osv.read_expression(path, genes_in="rows").to_dict("list") == {
        "7157": [1.5, 3.5],
        "672": [2.5, 4.5],
    }


def test_counts_that_could_be_identifiers_are_refused(write):
    with pytest.raises(ValueError, match="either the row numbers or 'EG'"):
        osv.read_expression(write("e.csv", ",EG,a,b\n1,7157,5,6\n2,672,7,8\n"))


@pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")
def test_anndata_is_joined_by_its_own_names():
    anndata = pytest.importorskip("anndata")
    obs = CLINICAL[::-1].set_axis(pd.Index(map(str, range(20)), dtype=object))
    X, y = osv.from_anndata(anndata.AnnData(obs[["id"]].to_numpy() % 7.0, obs))
    assert (X.iloc[:, 0] == y["time"] / 10 % 7).all()
    assert len(y) == 20


def test_leading_zeros_are_ignored_where_that_is_unambiguous(read):
    X, y, _ = read("gene,001,020,03,003\nG1,1,2,3,4\n", CLINICAL)
    assert dict(zip(X.index, y["time"], strict=True)) == {"001": 10, "020": 200}
