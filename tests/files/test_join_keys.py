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


def filtered(name, **others):
    """As R writes a table, in another order than its patients', after rows were taken out."""
    table = pd.DataFrame({name: IDS, **others, "G1": IDS % 7 + 0.5})[::-1]
    return table.set_axis(IDS).drop(index=[3, 9])


@pytest.mark.parametrize("name", ["PatNr", "case"])
@pytest.mark.parametrize("step", [1, -1], ids=["first", "last"])
def test_row_numbers_with_gaps_never_name_the_samples(read, name, step):
    X, y, _ = read(filtered(name).iloc[:, ::step].to_csv(), CLINICAL)
    assert len(y) == 18
    assert_joined(X, y)


@pytest.mark.parametrize(
    "table", [filtered("Nummer"), filtered("Nummer", counts=IDS), filtered("PatNr", sample=list("ab" * 10))]
)
def test_row_numbers_with_gaps_beside_another_possible_identifier_are_refused(read, table):
    with pytest.raises(ValueError, match="either the row"):
        read(table.to_csv(), CLINICAL)


def test_a_heading_in_both_files_tells_the_identifier(read):
    clinical = CLINICAL[::-1].rename(columns={"id": "Nummer"})
    expression = pd.DataFrame({"Nummer": IDS, "G1": IDS % 7 + 0.5})
    assert_joined(*read(expression, numbered(clinical))[:2])


def test_two_orders_of_the_same_numbers_are_refused(read):
    with pytest.raises(ValueError, match="either 'run_order' or the row names"):
        read(EXPRESSION, numbered(CLINICAL.drop(columns="id").assign(run_order=IDS[::-1])))


@pytest.mark.parametrize("position", [0, 2])
def test_a_code_for_groups_is_no_identifier(read, position):
    clinical = CLINICAL.drop(columns="id")
    clinical.insert(position, "hospital_id", IDS % 3 + 1)
    X, y, _ = read(EXPRESSION, numbered(clinical))
    assert len(y) == 20
    assert_joined(X, y)


@pytest.fixture
def h5ad(tmp_path):
    """Writes G1 with the given `obs`, under AnnData's default names."""
    anndata = pytest.importorskip("anndata")

    def write_file(**columns):
        obs = pd.DataFrame(columns, pd.Index(map(str, range(20)), dtype=object))
        var = pd.DataFrame(index=pd.Index(["G1"], dtype=object))
        anndata.AnnData(IDS[:, None] % 7 + 0.5, obs, var).write_h5ad(tmp_path / "a.h5ad")
        return tmp_path / "a.h5ad"

    return write_file


@pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")
@pytest.mark.parametrize("name", ["patient", "PatNr"])
def test_an_h5ad_file_is_joined_by_its_column_of_identifiers(h5ad, name):
    path = h5ad(**{name: IDS}, time=10 * IDS, event=IDS % 2)
    for files in ((path, CLINICAL), (EXPRESSION, path)):
        X, y = osv.read_cohort(*files)
        assert len(y) == 20
        assert_joined(X, y)
    assert osv.read_cohort(path, path)[1]["time"].tolist() == list(10 * IDS)


@pytest.mark.parametrize(
    ("obs", "message"),
    [
        ({}, "numbered from 0"),
        ({"run_order": IDS}, "either 'run_order'"),
        ({"patient": IDS + 50}, "No identifier"),
    ],
)
def test_default_names_of_an_h5ad_file_do_not_stand_in(h5ad, obs, message):
    with pytest.raises(ValueError, match=message):
        osv.read_cohort(h5ad(**obs), CLINICAL)
