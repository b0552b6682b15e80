"""Expression matrices, with genes in rows or in columns."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from omicsurv.files.cells import (
    TALLY,
    simplified,
)
from omicsurv.files.matrix import GENE_HEADINGS, PATIENT_HEADINGS, SYMBOLS, Matrix, is_label, load_matrix
from omicsurv.files.tables import Source, refuse_repeats
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice, listed, notify

_SAMPLE_NAME = re.compile(
    r"TCGA[-._]|TARGET[-._]|GTEX[-._]|GSM\d|[SE]RR\d|MB[-.]\d|(sample|patient)\W?\d", re.I
)
_GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d|cg\d{8}|ILMN_|MIMAT|hsa-|.*_at$|gene[\W_]?\d|(TP53|ACTB|GAPDH)$", re.I
)
# MAX and sd are genes too, so these count only straight after a tally.
_FURTHER_TALLY = re.compile(r"sd|std|sem?|var(iance)?|min(imum)?|max(imum)?|count", re.I)
_DATE = re.compile(r"\d\d?-(Mar|Sep|Dec|Oct|Nov|Feb|Apr)|\d{4}-\d\d-\d\d 00:00:00")


def read_expression(source: Source, *, genes_in: str | None = None) -> pd.DataFrame:
    """Read an expression matrix, as samples × genes.

    Parameters
    ----------
    source : path or DataFrame
        Delimited text (plain or compressed, including the layouts of cBioPortal, Xena, GEO and GCT),
        xlsx, Parquet or h5ad.
    genes_in : {"rows", "columns"}, optional
        By default this is told from the names, or else the longer side is taken for the genes.

    Returns
    -------
    DataFrame
        Every sample, normal tissue included. Repeated genes are averaged, with a notice.
    """
    check_choice("genes_in", genes_in, (None, "rows", "columns"))
    notes: list[str] = []
    matrix = load_matrix(source)
    expression = samples_by_genes(matrix, genes_in or guess_orientation(matrix, notes), notes)
    if notes:
        notify(" ".join(notes))
    return expression


def guess_orientation(matrix: Matrix, notes: list[str], genes: Collection[str] = ()) -> str:
    """Where the genes run, when no list of patients can tell; `genes` are names known to be genes."""
    if matrix.genes_in:
        return matrix.genes_in
    rows, columns, known = matrix.row_names, matrix.column_names, set(genes)
    headings = {simplified(heading) for heading, _ in matrix.labels}

    def count(pattern: re.Pattern[str], names: list[str]) -> int:
        return sum(bool(pattern.match(name)) for name in names[:2000])

    signs_of_rows = (
        len(known.intersection(rows)) - len(known.intersection(columns)),
        len(headings & GENE_HEADINGS),
        count(_SAMPLE_NAME, columns) - count(_SAMPLE_NAME, rows),
        count(_GENE_NAME, rows) - count(_GENE_NAME, columns),
        # Xena writes "sample" above its column of genes.
        -len(headings & PATIENT_HEADINGS - {"sample"}),
    )
    if sign := next(filter(None, signs_of_rows), 0):
        return "rows" if sign > 0 else "columns"
    genes_in = "rows" if len(rows) >= len(columns) else "columns"
    notes.append(f"Genes were taken to be in the {genes_in} of {matrix.name}, its longer side (genes_in=).")
    return genes_in


def samples_by_genes(matrix: Matrix, genes_in: str, notes: list[str]) -> pd.DataFrame:
    if matrix.footer:
        notes.append(f"The footer of {matrix.name} was skipped: {listed(list(map(repr, matrix.footer)), 2)}.")
    if genes_in == "rows":
        values, samples, genes = matrix.values.T, matrix.column_names, _gene_names(matrix)
        # A sample whose cells are all text must not vanish unremarked.
        if skipped := [heading for heading, _ in matrix.labels[1:] if not is_label(heading)]:
            notes.append(f"Text column(s) of {matrix.name} were skipped as annotation: {listed(skipped)}.")
    else:
        values, samples, genes = matrix.values, matrix.row_names, matrix.column_names
        if text := [heading for heading, _ in matrix.labels[1:] if not is_label(heading)]:
            raise ValueError(
                f"Column(s) {listed(text)} of {matrix.name} hold text, so they cannot be genes. "
                "Move them to the clinical table."
            )
    values, samples = _without_tallies(values, samples, 0, notes)
    values, genes = _without_tallies(values, genes, 1, notes)
    refuse_repeats(samples, f"{matrix.name} has more than one sample named")
    if not values.size:
        raise ValueError(f"{matrix.name} has no named genes or no named samples.")
    if dates := [gene for gene in genes if _DATE.fullmatch(gene)]:
        notes.append(f"A spreadsheet seems to have turned gene name(s) into dates: {listed(dates)}.")
    values, index = _average_repeats(values, pd.Index(genes), notes)
    return pd.DataFrame(values, pd.Index(samples, name="sample"), index, copy=False)


def _without_tallies(
    values: Floats, names: list[str], axis: int, notes: list[str]
) -> tuple[Floats, list[str]]:
    tallies: set[int] = set()
    for i, name in enumerate(names):
        if TALLY.fullmatch(name) or (i - 1 in tallies and _FURTHER_TALLY.fullmatch(name)):
            tallies.add(i)
    if not (unusable := [i for i, name in enumerate(names) if not name or i in tallies]):
        return values, names
    what, kind = listed([names[i] or "(no name)" for i in unusable]), ("sample", "gene")[axis]
    notes.append(f"{len(unusable)} total(s) or unnamed {kind}(s) were left out: {what}.")
    kept = [name for i, name in enumerate(names) if name and i not in tallies]
    return np.delete(values, unusable, axis=axis), kept


def _gene_names(matrix: Matrix) -> list[str]:
    labels = matrix.labels
    if matrix.row_names[len(matrix.row_names) // 2].startswith("ENS"):
        # Gene sets name genes by symbol.
        labels = sorted(labels, key=lambda label: simplified(label[0]) not in SYMBOLS)
    names = labels[0][1]
    for heading, cells in labels[1:]:
        if simplified(heading) in GENE_HEADINGS:
            names = [name or cell for name, cell in zip(names, cells, strict=True)]
    return names


def _average_repeats(values: Floats, genes: pd.Index, notes: list[str]) -> tuple[Floats, pd.Index]:
    if genes.is_unique:
        return values, genes
    first, repeated = ~genes.duplicated(), genes.duplicated(keep=False)
    means = pd.DataFrame(values[:, repeated].T).groupby(genes[repeated], sort=False).mean()
    notes.append(f"{len(means)} gene(s) that appear more than once were averaged: {listed(means.index)}.")
    merged = values.compress(first, axis=1)
    merged[:, repeated[first]] = means.to_numpy().T
    return merged, genes[first]
