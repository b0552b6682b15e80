"""Gene sets from GMT and GMX files, signed tables and KEGG's KGML, as one table of set, gene and sign."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cells import MISSING_WORDS, as_text, clean, parse_numbers, simplified
from omicsurv.files.kgml import parse_kgml
from omicsurv.files.tables import Source, Table, load_table, open_text, reading
from omicsurv.foundations.errors import listed, notify

MAX_CHARACTERS = 500_000_000
COLUMNS = ["set", "gene", "sign"]
# In order of preference, as written by decoupler, PROGENy, msigdbr and clusterProfiler among others.
_HEADINGS = {
    "set": ("set", "geneset", "setname", "gsname", "pathway", "pathwayname", "term", "termname", "signature"),
    "gene": ("gene", "genesymbol", "symbol", "hugosymbol", "genename", "target", "geneid", "entrez"),
    "sign": ("sign", "weight", "mor", "direction", "effect"),
}
_SIGN_WORDS = {
    **dict.fromkeys(["+", "up", "positive", "activation", "activates", "promotes"], 1.0),
    **dict.fromkeys(
        ["-", "\N{MINUS SIGN}", "down", "negative", "inhibition", "inhibits", "repression"], -1.0
    ),
}
_WEIGHTED_GENE = re.compile(r"(.+),([+-]?\d+(?:\.\d*)?(?:e[+-]?\d+)?)", re.I)
_SYMBOL = re.compile(r"[A-Z][A-Za-z]*\d[A-Za-z\d-]*")
_WORD = re.compile(r"[\w.-]{1,15}")
_HEAD_CHARACTERS = 100_000


def read_gene_sets(source: Source | Iterable[Source], *, symbols: Any = None) -> pd.DataFrame:
    """Read gene sets for `SparseFactorModel` and `FactorSurvival`.

    Parameters
    ----------
    source : path, folder, DataFrame, or a list of them
        A GMT or GMX file; a table with a row for each member, under headings such as set, gene and sign, or
        source, target and weight; or a KEGG pathway in KGML. A folder stands for its KGML files.
    symbols : dict, Series, or a table of two columns, optional
        The name in X of each identifier in the sets, such as Entrez identifiers and their symbols.
        Identifiers that it lacks stay as they are.

    Returns
    -------
    DataFrame
        A row for each member of each set: `set`, `gene` and `sign`, which is 1 or −1.
    """
    names = None if symbols is None else _symbol_map(symbols)
    parts = [_read_one(one, names) for one in _sources(source)]
    counts = Counter(name for part in parts for name in part["set"].unique())
    if repeated := [name for name, count in counts.items() if count > 1]:
        notify(f"Gene set(s) {listed(repeated)} are in more than one file; their genes were merged.")
    table = pd.concat(parts, ignore_index=True).drop_duplicates()
    if (both := table.duplicated(["set", "gene"], keep=False)).any():
        conflicts = table[both].drop_duplicates(["set", "gene"])
        pairs = [f"{gene} in {name}" for name, gene, _ in conflicts.itertuples(index=False)]
        notify(f"{len(pairs)} member(s) have both signs, and were left out: {listed(pairs)}.")
    return table[~both].reset_index(drop=True)


def _sources(source: Any) -> list[Any]:
    if isinstance(source, pd.DataFrame):
        return [source]
    if not isinstance(source, str | os.PathLike):
        found = [one for item in source for one in _sources(item)]
    elif (path := Path(source)).is_dir():
        found = sorted(file for file in path.iterdir() if file.suffix.lower() in (".xml", ".kgml"))
    else:
        return [path]
    if not found:
        raise ValueError(f"There is no KGML file, or other source of gene sets, in {source}.")
    return found


def _symbol_map(symbols: Any) -> dict[str, str]:
    if isinstance(symbols, Mapping | pd.Series):
        pairs = pd.DataFrame(list(symbols.items()), columns=[0, 1], dtype=object)
    else:
        table = load_table(symbols)
        if len(table.header) < 2:
            raise ValueError(f"{table.name} needs two columns: the identifier, then the symbol.")
        # The first row is one more pair if the table has no header, and harmless if it has.
        pairs = pd.concat([pd.DataFrame([table.header[:2]]), table.body[[0, 1]]])
    cells = zip(as_text(pairs[0]), as_text(pairs[1]), strict=True)
    return {identifier: symbol for identifier, symbol in cells if symbol not in MISSING_WORDS}


def _read_one(source: Path | pd.DataFrame, symbols: dict[str, str] | None) -> pd.DataFrame:
    kind = "table" if isinstance(source, pd.DataFrame) else _format(source)
    if kind == "table":
        table = _from_table(load_table(source))
    else:
        with reading(source), open_text(source) as stream:
            text = stream.read(MAX_CHARACTERS + 1)
            if len(text) > MAX_CHARACTERS:
                raise ValueError(f"it is longer than the limit of {MAX_CHARACTERS:,} characters")
            rows = parse_kgml(text, symbols) if kind == "kgml" else _parse_gmt(text, kind == "gmx")
        table = pd.DataFrame(rows, columns=COLUMNS)
    if table.empty:
        raise ValueError(
            f"{'The table' if isinstance(source, pd.DataFrame) else source.name} has no gene set."
        )
    if symbols and kind != "kgml":
        table["gene"] = [symbols.get(gene, gene) for gene in table["gene"]]
    return table


def _format(path: Path) -> str:
    suffixes = [suffix.lower() for suffix in path.suffixes]
    if {".xlsx", ".xls", ".parquet", ".pq"} & set(suffixes):
        return "table"
    with reading(path), open_text(path) as stream:
        head = stream.read(_HEAD_CHARACTERS)
    if head.lstrip().startswith(("<?xml", "<!", "<pathway", "<html")):
        return "kgml"
    if ".gmt" in suffixes or ".gmx" in suffixes:
        return "gmt" if ".gmt" in suffixes else "gmx"
    lines = [re.split(r"[\t,;|]" if re.search(r"[\t,;|]", line) else " ", line) for line in head.splitlines()]
    if any(_positions(cells).keys() >= {"set", "gene"} for cells in lines[:50]):
        return "table"
    # Under another name, a GMT file is known by its descriptions, or by rows too long for its first to head.
    rows = [cells for line in head.splitlines() if len(cells := line.split("\t")) > 2]
    if not rows or not any(sum(map(bool, cells)) > 5 for cells in lines):
        return "table"
    is_described = all(cells[1] in MISSING_WORDS or cells[1].startswith("http") for cells in rows)
    return "gmt" if is_described or max(map(len, rows)) > len(rows[0]) + 1 else "table"


def _split_lines(text: str) -> list[list[str]]:
    lines = [line for line in text.split("\n") if line.strip('\t ,;"') and not line.startswith("#")]
    separator = "\t" if "\t" in text else max(";,", key=text.count) if re.search("[;,]", text) else " "
    return [
        next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        if '"' in line
        else line.split(None if separator == " " else separator)
        for line in lines
    ]


def _parse_gmt(text: str, in_columns: bool) -> list[tuple[str, str, int]]:
    """Each line holds a set's name, a description, and then its genes. In GMX, each column does."""
    sets = _split_lines(text)
    if in_columns:
        sets = list(map(list, zip_longest(*sets, fillvalue="")))
    rows, names = [], []
    for cells in sets:
        name = clean(cells[0])
        genes = [gene for cell in cells[2:] if (gene := clean(cell)) not in MISSING_WORDS]
        if genes and not name:
            raise ValueError(f"the set with the genes {listed(genes, 3)} has no name")
        names += [name] * bool(genes)
        rows += [(name, gene, sign) for gene, sign in map(_signed, genes) if sign]
    _check_descriptions([cells for cells in sets if len(cells) > 1])
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        notify(f"Gene set(s) {listed(repeated)} are on more than one line; their genes were merged.")
    return rows


def _check_descriptions(sets: list[list[str]]) -> None:
    """A file without descriptions would lose each set's first gene."""

    def form(cell: str) -> str:
        return re.sub(r"\d+", "0", _signed(clean(cell))[0])

    described = [(clean(cells[1]), str(sum(map(bool, cells[2:])))) for cells in sets if cells[1] != cells[0]]
    seconds = [cell for cell, size in described if cell != size and cell not in MISSING_WORDS]
    # Accessions such as WP534 have one form among themselves, which no gene has.
    counts, of_genes = Counter(map(form, seconds)), set(map(form, {g for cells in sets for g in cells[2:]}))
    doubtful = [
        cell
        for cell in dict.fromkeys(seconds)
        if form(cell) in of_genes or (counts[form(cell)] == 1 and _WORD.fullmatch(_signed(cell)[0]))
    ]
    genes = [
        cell
        for cell in doubtful
        if form(cell) in of_genes or (len(doubtful) > 1 and _SYMBOL.fullmatch(_signed(cell)[0]))
    ]
    if 2 * len(genes) > len(sets):
        raise ValueError(
            f"each set's name should be followed by a description, but {listed(genes, 3)} look like genes. "
            "Put a description, such as na, between each name and its genes"
        )
    if doubtful and 2 * len(doubtful) >= len(sets):
        notify(
            f"The field after each set's name was taken as its description: {listed(doubtful)}. If those are "
            "genes, put a description, such as na, before them."
        )


def _signed(gene: str) -> tuple[str, int]:
    """Enrichr writes each gene with a weight, as in TP53,1.0."""
    weighted = _WEIGHTED_GENE.fullmatch(gene) if "," in gene else None
    return (weighted[1], int(np.sign(float(weighted[2])))) if weighted else (gene, 1)


def _positions(header: list[str]) -> dict[str, int]:
    names = [simplified(name) for name in header[:50]]
    found = {
        role: [names.index(word) for word in words if word in names] for role, words in _HEADINGS.items()
    }
    at = {role: positions[0] for role, positions in found.items() if positions}
    # Beside a target, the source is the set. Beside other columns, it may be the set's database.
    if "source" in names and ("target" in names or sum(map(bool, names)) == len(at) + 1):
        at.setdefault("set", names.index("source"))
    return at


def _from_table(table: Table) -> pd.DataFrame:
    at = _positions(table.header)
    if not at.keys() >= {"set", "gene"}:
        raise ValueError(
            f"{table.name} needs columns headed set and gene (or source and target), and may have sign or "
            f"weight. Its columns are {listed(table.header)}. Name a GMT file *.gmt, and a GMX file *.gmx."
        )
    members = pd.DataFrame({role: as_text(table.body[at[role]]) for role in ("set", "gene")})
    signs = np.ones(len(members))
    if "sign" in at:
        column = table.body[at["sign"]]
        words = np.array([_SIGN_WORDS.get(cell.lower(), np.nan) for cell in as_text(column)])
        signs = np.where(np.isnan(words), np.sign(parse_numbers(column, table.decimal)[0]), words)
    named = ~members["gene"].isin(MISSING_WORDS).to_numpy()
    if (faulty := named & (np.isnan(signs) | (members["set"] == "").to_numpy())).any():
        raise ValueError(
            f"{table.name} lacks the set, or a sign such as 1, -1, up or down, for the gene(s) "
            f"{listed(members['gene'][faulty])}."
        )
    if not named.all():
        notify(f"{np.count_nonzero(~named)} row(s) of {table.name} name no gene, and were left out.")
    kept = named & (signs != 0)
    return members[kept].assign(sign=signs[kept].astype(np.int64))
