"""A damaged or oversized file gets a ValueError that names it, never another error."""

import gzip
import os
import random
import subprocess
import sys

import pytest

import omicsurv as osv
from omicsurv.files import table_layout, tables

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")

EXPRESSIONS = [
    b"gene\ta\tb\tc\nG1\t1.5\t2\t3\nG2\t6\tNA\t4\nG1\t0\t1\t2\n",
    b'"";"G1";"G2"\n"a";1,5;2\n"b";3;4,25\n"c";5;6\n',
    b"#1.3\n2\t2\t1\t1\nid\tx\ta\tb\ndose\tna\t10\t20\nG1\t7\t1\t2\nG2\t8\t3\t4\n",
]
CLINICALS = [
    b"#x\nPATIENT_ID,OS_MONTHS,OS_STATUS,age\na,1.5,1:DECEASED,50\nb,2,0:LIVING,60\nc,3,0:LIVING,NA\n",
    b"submitter_id\tvital_status\tdays_to_death\tdays_to_last_follow_up\tage\na\tdead\t5\t--\t1\na\tdead\t5\t3\t1\n",
    b"!Sample_geo_accession\ta\tb\n!Sample_characteristics\ttime: 1\ttime: 2\n"
    b"!Sample_characteristics\tevent: 1\n"
    b"!Sample_characteristics\tage: 1\tage: 2\nID_REF\ta\tb\nx\t1\t2\n",
]
PIECES = [
    b"",
    b"\n",
    b"\r",
    b"\t",
    b",",
    b";",
    b'"',
    b" ",
    b"#",
    b"\0",
    b"\xff",
    b"NA",
    b"1e999",
    b"a",
    b"9" * 30,
]


def damage(text, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text) + 1)
        start = rng.randrange(len(text) + 1)
        piece = rng.choice([*PIECES, text[start : start + 12]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 3, 10, 100]) :]
    return text


def test_random_damage(tmp_path):
    """OMICSURV_FUZZ_CASES sets the length of a longer run."""
    expression, clinical = tmp_path / "e", tmp_path / "c"
    outcomes = set()
    for seed in range(int(os.environ.get("OMICSURV_FUZZ_CASES", 100))):
        rng = random.Random(seed)
        texts = [rng.choice(EXPRESSIONS), rng.choice(CLINICALS)]
        texts[seed % 2] = damage(texts[seed % 2], rng)
        expression.write_bytes(texts[0])
        clinical.write_bytes(texts[1])
        for read in (
            lambda: osv.read_cohort(expression, clinical, columns=["age"]),
            lambda seed=seed: osv.read_clinical(clinical) if seed % 2 else osv.read_expression(expression),
        ):
            try:
                read()
                outcomes.add("read")
            except ValueError as error:
                outcomes.add("refused")
                raised_by = next(
                    entry for entry in reversed(pytest.ExceptionInfo.from_exception(error).traceback)
                )
                if "raise ValueError(" not in str(raised_by.statement) or "omicsurv" not in str(
                    raised_by.path
                ):
                    pytest.fail(f"{texts}: {error!r} is not one of our messages")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("e.tsv", b"", "it is empty"),
        ("e.tsv", b"gene\ta\tb\n", "no rows"),
        ("e.tsv", b"gene\ta\tb\nG1\t1\t2\nG2\t3\t4\nG3\t5", "line 4 has 2 fields"),
        ("e.tsv", b"gene\ta\tb\nG1\t1\t2\nG2\t3\t4\nG3", "line 4 has 1 fields"),
        ("e.tsv", b'gene\ta\tb\nG1\t1\t2\n"G2\t3\t4\nG3"\t5\t6\n', "stray quote on line 3"),
        ("e.tsv", b"Title\ngene\ta\tb\nG1\t1\t2\nG2\t3\t4\nG3\t5\t6\t7\n", "line 5, saw 4"),
        ("e.tsv", b"gene\ta\tb\nG1\t1\t2\nG2\tlow\t4\nG3\t5\t6\n", "row 'G2' of column 'a' holds 'low'"),
        ("e.tsv", b"gene\ta\tb\nG1\t1,234\t2\n", "could be a decimal or set off thousands"),
        ("e.tsv", b"gene\ta\t\tc\nG1\t1\t2\t3\n", "Column 3 of e.tsv holds numbers but has no name"),
        ("e.tsv", "gene\ta\nG\xe9\t1\n".encode("latin-1"), "not UTF-8"),
        ("e.tsv.gz", gzip.compress(EXPRESSIONS[0])[:-12], "Cannot read e.tsv.gz"),
        ("e.tsv.gz", EXPRESSIONS[0], "Not a gzipped file"),
        ("e.xlsx", EXPRESSIONS[0], "e.xlsx"),
        ("e.parquet", EXPRESSIONS[0], "e.parquet"),
        ("e.h5ad", EXPRESSIONS[0], "e.h5ad"),
    ],
)
def test_the_cause_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        osv.read_expression(tmp_path / name)


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (tables, "MAX_FILE_BYTES", 20),
        (tables, "MAX_COLUMNS", 2),
        (table_layout, "MAX_COLUMNS", 3),
        (tables, "MAX_VALUES", 8),
        (table_layout, "MAX_LINE_CHARACTERS", 8),
    ],
)
def test_limits(write, monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(ValueError, match="limit"):
        osv.read_expression(write("e.tsv", EXPRESSIONS[0].decode()))


UNDER_A_CAP = """
import resource, sys
from omicsurv.files.expression import read_expression
in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        read_expression(path)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory in Linux's way")
def test_the_real_limits_hold_within_a_gigabyte(tmp_path, monkeypatch):
    with (tmp_path / "huge.tsv").open("wb") as file:
        file.truncate(tables.MAX_FILE_BYTES + 1)
    # Gzip members can be joined, so these files are small and quick to make.
    line, wide, rows = (gzip.compress(piece * 10**6) for piece in (b"x", b"\t1", b"G\t1\n"))
    (tmp_path / "line.gz").write_bytes(line * 3000)
    (tmp_path / "wide.gz").write_bytes((wide * 6 + gzip.compress(b"\n")) * 100)
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"gene\ta\n") + rows * 1000)
    # Arrow's own allocator reserves a gigabyte of addresses, which the cap would count.
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")
    result = subprocess.run([sys.executable, "-c", UNDER_A_CAP, *tmp_path.iterdir()], capture_output=True)
    assert result.stdout.count(b"limit") == 4, result.stderr.decode()


def clinical_lines():
    rows = [f"p{i}\t{40 + i}\t{100 + 7 * i}\t{i % 2}\t{i % 3 // 2}\tok" for i in range(40)]
    return ["id\tage\ttime\tevent\ttreated\tnote", *rows, ""]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({5: "p4\t128\t0\t0\tok"}, "line 6 has 5 fields"),
        ({5: "p4\t44\t128\t0\tok", 9: "p8\t48\t156\t1\tok"}, "line 6 has 5 fields"),
        ({3: "p2\t42\t114\t0\t1", 5: "p4\t128\t0\t0"}, "line 6 has 4 fields"),
        ({40: "p39\t79\t37"}, "line 41 has 3 fields"),
        ({5: 'p4\t44\t128\t0\t0\t"big', 9: 'p8\t48\t156\t0\t1\t"big'}, "stray quote on line 6"),
        ({5: 'p4\t44\t128\t0\t0\t"big'}, "quote on line 6 is never closed"),
    ],
)
def test_damaged_clinical_rows(write, changes, message):
    lines = [changes.get(i, line) for i, line in enumerate(clinical_lines())]
    with pytest.raises(ValueError, match=message):
        osv.read_clinical(write("c.tsv", "\n".join(lines)))


@pytest.mark.parametrize("rows", [[5], range(2, 41)])
def test_clinical_rows_that_lack_only_their_last_empty_fields(write, rows):
    lines = [line.removesuffix("ok") if i in rows else line for i, line in enumerate(clinical_lines())]
    lines[1] = lines[1].replace("ok", '"two\nlines"') if len(rows) == 1 else lines[1]
    whole, trimmed = ("\n".join(each) for each in (lines, [line.rstrip("\t") for line in lines]))
    assert osv.read_clinical(write("a.tsv", trimmed)).equals(osv.read_clinical(write("b.tsv", whole)))
