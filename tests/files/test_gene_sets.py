import gzip

import numpy as np
import pandas as pd
import pytest

from omicsurv import read_gene_sets
from omicsurv.foundations.errors import collect_notices

GMT = "first\tna\tTP53\tMYC\tKRAS\nsecond set\t\tMYC\tEGFR\n"
MEMBERS = [
    ("first", "TP53"),
    ("first", "MYC"),
    ("first", "KRAS"),
    ("second set", "MYC"),
    ("second set", "EGFR"),
]
TABLE = "source\ttarget\tweight\nA\tTP53\t1.5\nA\tMYC\t-0.25\nA\tKRAS\t0\nB\tMYC\t2\n"


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_gene_sets(tmp_path / name, **options).itertuples(index=False, name=None))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sets.gmt", GMT),
        ("SETS.GMT", "\ufeff" + GMT.replace("\n", "\r\n")),
        ("sets.gmt.txt", GMT.replace("\n", "\r")),
        ("sets.gmt.gz", gzip.compress(GMT.encode(), mtime=0)),
        ("sets.gmt", "# made by hand\n\n" + GMT.replace("\n", "\t\t\n\t\t\n").replace("MYC", " MYC ")),
        ("sets.gmt", GMT.replace("\t", ",")),
        ("sets.gmt", GMT.replace("\t", ";").replace("second set", '"second set"')),
        ("sets.gmt", "My sets\n" + GMT.replace("KRAS", "KRAS\tTP53\tNA")),
        ("sets.gmx", "first\tsecond set\nna\tna\nTP53\tMYC\nMYC\tEGFR\nKRAS\n"),
        ("sets.gmt", "first\tWP534\tTP53\tMYC\tKRAS\nsecond set\tWP78\tMYC\tEGFR\n"),
        ("Enrichr_2021.txt", GMT.replace("KRAS", "KRAS,1.0\tZERO,0.0")),
    ],
)
def test_a_gmt_file_saved_another_way(tmp_path, name, content):
    assert read(tmp_path, name, content) == [(*member, 1) for member in MEMBERS]


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("\t", ";").replace(".", ","),
        "Exported on Monday\n\n" + TABLE.replace("source\ttarget\tweight", "Pathway\tGene Symbol\tSIGN"),
        "source,term,gene,sign\nKEGG,A,TP53,1\nKEGG,A,MYC,-1\nKEGG,B,MYC,1\n",
        'set,gene,direction\n"A",TP53,Up\nA,MYC,down\nB,MYC,+\n',
        "gene\tweight\tpathway\n1\tTP53\t1\tA\n2\tMYC\t-1\tA\n3\tMYC\t1\tB\n",
    ],
)
def test_a_signed_table_saved_another_way(tmp_path, content):
    assert read(tmp_path, "sets.txt", content) == [("A", "TP53", 1), ("A", "MYC", -1), ("B", "MYC", 1)]


def test_merging_is_reported(tmp_path):
    with pytest.warns(UserWarning, match="first are on more than one line"):
        assert ("first", "RB1", 1) in read(tmp_path, "sets.gmt", GMT + "first\t\tRB1\n")
    with pytest.warns(UserWarning, match="MYC in B"):
        assert len(read(tmp_path, "sets.tsv", TABLE + "B\tMYC\t-2\n")) == 2


def kgml(genes, relations, extra=""):
    entries = "".join(
        f'<entry id="{gene}" name="hsa:{number}" type="gene"><graphics name="{gene}, alias..."/></entry>'
        for number, gene in enumerate(genes)
    )
    kinds = {">": "activation", "|": "inhibition", "?": "missing interaction"}
    links = "".join(
        f'<relation entry1="{a}" entry2="{b}" type="PPrel"><subtype name="{kinds[kind]}"/></relation>'
        for a, kind, b in relations.split()
    )
    return f'<?xml version="1.0"?>\n<pathway title="P">{entries}{extra}{links}</pathway>'


@pytest.mark.parametrize(
    ("relations", "negative"),
    [
        ("A|B B>C", "A"),
        ("A|B B|C", "B"),
        ("A|B A|C A>D", "A"),
        ("A|B A>C", ""),
        ("A>B B|A A>C", "B"),
        ("A|B B|A", ""),
        ("A|B B?C", "A"),
        ("A|D A>B B>C C>D", "A"),
    ],
)
def test_the_sign_counts_inhibitions_on_the_way_to_the_end_points(tmp_path, relations, negative):
    rows = read(tmp_path, "p.xml", kgml("ABCD", relations))
    assert rows == [("P", gene, -1 if gene in negative else 1) for gene in "ABCD"]


def test_a_complex_acts_as_one_and_symbols_rename(tmp_path):
    group = '<entry id="G" type="group"><component id="A"/><component id="B"/></entry>'
    rows = read(tmp_path, "p.kgml", kgml("ABC", "G|C", group), symbols={0: "X", 1: "Y"})
    assert rows == [("P", "X", -1), ("P", "Y", -1), ("P", "2", 1)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gmt", "", "no gene set"),
        ("a.gmt", "TP53\nMYC\n", "no gene set"),
        ("a.gmt", "\tx\tTP53\n", "has no name"),
        ("a.gmt.gz", gzip.compress(GMT.encode(), mtime=0)[:-9], "Cannot read"),
        ("a.gmt", "A\tTP53\tEGFR\tMYC\nB\tESR1\tPGR\tAR\n", "TP53, ESR1 look like genes"),
        ("a.gmt", "A\t7157\t1956\nB\t2099\t5241\n", "look like genes"),
        ("a.gmx", "A\tB\nTP53\tESR1\nEGFR\tPGR\n", "look like genes"),
        ("a.csv", "source,label,gene\nKEGG,p53,TP53\n", "needs columns headed"),
        ("a.tsv", "a\tb\tc\td\te\tf\nx\tp53\tTP53\t1\t2\t3\n", "needs columns headed"),
        ("a.tsv", "a\tb\nx\t1\n", "needs columns headed set and gene"),
        ("a.tsv", TABLE + "B\tRB1\tperhaps\n", "for the gene.s. RB1"),
        ("a.xml", kgml("AB", "A>B")[:-5], "XML is damaged"),
        ("a.gmt", "<html><body>Please log in</body></html>", "not a KEGG pathway"),
        ("a.xml", '<!DOCTYPE pathway [<!ENTITY a "b">]><pathway title="&a;"/>', "entities"),
    ],
)
def test_refusals_name_their_cause(tmp_path, name, content, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, content)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("name", "text"), [("a.gmt", GMT), ("a.tsv", TABLE), ("a.xml", kgml("ABC", "A|B B>C"))]
)
def test_damage_gives_sets_or_a_value_error(tmp_path, name, text):
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        content = np.frombuffer(text.encode(), dtype=np.uint8).copy()
        content[rng.integers(len(content), size=2)] = rng.choice(list(b'\0\t\n\r",;<>-9x \xff'), 2)
        try:
            assert {sign for _, _, sign in read(tmp_path, name, content.tobytes())} <= {-1, 1}
        except ValueError:
            refused += 1
    assert 0 < refused < 150


def test_real_collections(data):
    folder = data / "gene_sets"
    assert read_gene_sets(folder / "hallmark.gmt")["set"].nunique() == 50
    assert (read_gene_sets(folder / "progeny_top500.tsv")["sign"] < 0).sum() == 2970
    kegg = read_gene_sets(folder / "kegg", symbols=folder / "kegg/entrez_to_symbol.tsv")
    assert sorted(kegg.groupby("set").size()) == [68, 86, 144]
    signs = kegg.set_index(["set", "gene"])["sign"]["Breast cancer"]
    assert (signs["PTEN"], signs["PIK3CA"]) == (-1, 1)
    pd.testing.assert_frame_equal(read_gene_sets(kegg), kegg)


@pytest.mark.parametrize(
    ("text", "genes", "doubted"),
    [
        ("A\tKEGG\tTP53\tMYC\n", ["TP53", "MYC"], ["KEGG"]),
        ("A\tWP179\tTP53\tMYC\n", ["TP53", "MYC"], ["WP179"]),
        ("A\t2\t7157\t1956\nB\t1\t2099\n", ["7157", "1956", "2099"], []),
        ("A\tTrp53\tMyc\nB\tActb\tBax\nC\tEgfr\tAtm\n", ["Myc", "Bax", "Atm"], ["Trp53, Actb, Egfr"]),
    ],
)
def test_descriptions_that_could_be_genes_are_listed(tmp_path, text, genes, doubted):
    with collect_notices() as notices:
        assert [gene for _, gene, _ in read(tmp_path, "a.gmt", text)] == genes
    assert [str(notice).split(": ")[1].split(".")[0] for notice in notices] == doubted
