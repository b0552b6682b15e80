"""Expression matrices, with genes in rows or in columns."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from omicsurv.files.cells import as_text, decimal_mark, is_number, parse_numbers, simplified, why_not_a_number
from omicsurv.files.table_layout import GCT_VERSIONS
from omicsurv.files.tables import Source, Table, load_table, reading, refuse_repeats
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice, listed, notify

_SYMBOLS = {"hugosymbol", "genesymbol", "symbol", "genename", "hgncsymbol"}
_GENE_HEADINGS = _SYMBOLS | {
    *("gene", "genes", "geneid", "entrezgeneid", "entrezid", "entrez", "ensemblid", "ensemblgeneid"),
    *("idref", "probe", "probeid", "probeset", "compositeelementref", "entitystableid", "feature"),
    *("featureid", "mirnaid", "transcriptid", "description"),
}
_PATIENT_HEADINGS = {"sample", "samples", "sampleid", "patient", "patientid", "barcode", "subject", "caseid"}
_ANNOTATIONS = {"", "id", "name", "chr", "chromosome", "start", "end", "strand", "length", "genelength"}
_LABELS = _GENE_HEADINGS | _PATIENT_HEADINGS | _ANNOTATIONS | {"genomiccoordinate"}
_SAMPLE_NAME = re.compile(
    r"TCGA[-._]|TARGET[-._]|GTEX[-._]|GSM\d|[SE]RR\d|MB[-.]\d|(sample|patient)\W?\d", re.I
)
_GENE_NAME = re.compile(
    r"ENS[A-Z]*[GT]\d|cg\d{8}|ILMN_|MIMAT|hsa-|.*_at$|gene[\W_]?\d|(TP53|ACTB|GAPDH)$", re.I
)
_TALLY = re.compile(r"(grand )?totals?:?|sum|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)", re.I)
_DATE = re.compile(r"\d\d?-(Mar|Sep|Dec|Oct|Nov|Feb|Apr)|\d{4}-\d\d-\d\d 00:00:00")


@dataclass(frozen=True)
class Matrix:
    """A file's numbers as they lie, before it is known which way the genes run."""

    name: str
    values: Floats
    column_names: list[str]
    # The columns that hold no measurements, under their headings; the likeliest identifier comes first.
    labels: list[tuple[str, list[str]]]
    genes_in: str | None = None

    @property
    def row_names(self) -> list[str]:
        return self.labels[0][1]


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


def load_matrix(source: Source) -> Matrix:
    if not isinstance(source, pd.DataFrame) and Path(source).suffix.lower() == ".h5ad":
        with reading(Path(source)):
            import anndata

            frame = anndata.read_h5ad(source).to_df()
        return replace(load_matrix(frame), name=Path(source).name, genes_in="columns")
    table, is_gct = _without_gct_metadata(load_table(source, _is_label))
    if table.body.empty:
        raise ValueError(f"{table.name} has a header but no rows of expression values.")
    labels, parsed, faults = _sort_columns(table)
    if not labels:
        raise ValueError(f"{table.name} has no column of gene names or sample identifiers.")
    columns = [j for j in range(len(table.header)) if j not in labels]
    if not columns:
        raise ValueError(f"{table.name} has no column of numbers; its columns are {listed(table.header)}.")
    named = [(table.header[j], cells) for j, cells in labels.items() if any(cells)]
    if not named:
        raise ValueError(f"{table.name} has no gene names or sample identifiers in its rows.")
    named.sort(key=lambda label: all(map(is_number, filter(None, label[1][:100]))))
    for j, row in faults.items():
        raise ValueError(
            f"In {table.name}, row {named[0][1][row]!r} of column {table.header[j]!r} holds "
            f"{why_not_a_number(table.body[j].iloc[row])}."
        )
    values = _stack(table.body, columns, parsed)
    return Matrix(table.name, values, [table.header[j] for j in columns], named, "rows" if is_gct else None)


def _is_label(heading: str) -> bool:
    return simplified(heading) in _LABELS


def _without_gct_metadata(table: Table) -> tuple[Table, bool]:
    if len(table.preamble) != 2 or table.preamble[0][0] not in GCT_VERSIONS:
        return table, False
    sizes = [int(cell) for cell in table.preamble[1] if cell.isdecimal()]
    if len(sizes) == 4:
        keep = [0, *range(1 + sizes[2], len(table.header))]
        body = table.body.iloc[sizes[3] :, keep].set_axis(range(len(keep)), axis=1)
        table = replace(table, header=[table.header[j] for j in keep], body=body)
    if sizes and sizes[0] > len(table.body):
        notify(f"{table.name} declares {sizes[0]:,} rows but has {len(table.body):,}. Is it cut short?")
    return table, True


def _sort_columns(table: Table) -> tuple[dict[int, list[str]], dict[int, Floats], dict[int, int]]:
    """Label columns; the numbers of columns that pandas left as text; the first stray text in those."""
    labels, parsed, faults = {}, {}, {}
    decimal = table.decimal
    for j, (heading, dtype) in enumerate(zip(table.header, table.body.dtypes, strict=True)):
        if _is_label(heading):
            labels[j] = as_text(table.body[j])
        elif dtype.kind not in "fiub":
            cells = table.body[j].to_numpy(dtype=object)
            if decimal and any(isinstance(cell, str) and is_number(cell) for cell in cells[:1000]):
                numbers, is_text = _parse_measurements(cells, decimal)
            else:
                numbers, is_text = parse_numbers(cells, decimal)
            words = sum(not is_number(str(cell)) for cell in cells[is_text][:1000])
            if words > min(int(np.count_nonzero(~np.isnan(numbers))), 999):
                labels[j] = as_text(table.body[j])
            elif is_text.any():
                faults[j] = int(is_text.argmax())
            parsed[j] = numbers
        if not heading and j and any(map(is_number, labels[j][:100])):
            raise ValueError(f"Column {j + 1} of {table.name} holds numbers but has no name.")
    if not labels and 0 in parsed and (parsed[0] == np.round(parsed[0])).all():
        labels[0] = as_text(table.body[0])  # numeric identifiers, under a heading that we do not know
    return labels, parsed, {j: row for j, row in faults.items() if j not in labels}


def _parse_measurements(cells: np.ndarray, decimal: str) -> tuple[Floats, np.ndarray]:
    if decimal == ".":
        try:
            return cells.astype(float), np.zeros(len(cells), dtype=bool)
        except (ValueError, TypeError):
            pass
    numbers, is_text = parse_numbers(cells, decimal)
    if is_text.any():
        # The first rows, from which the mark was told, may have held only whole numbers.
        return parse_numbers(cells, decimal_mark(cell for cell in cells if isinstance(cell, str)))
    return numbers, is_text


def _stack(body: pd.DataFrame, columns: list[int], parsed: dict[int, Floats]) -> Floats:
    values = np.empty((len(body), len(columns)), order="F")
    places = {j: place for place, j in enumerate(columns)}
    for j, column in body.items():
        if j in places:
            values[:, places[j]] = parsed[j] if j in parsed else column.to_numpy(float)
    return values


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
        len(headings & _GENE_HEADINGS),
        count(_SAMPLE_NAME, columns) - count(_SAMPLE_NAME, rows),
        count(_GENE_NAME, rows) - count(_GENE_NAME, columns),
        # Xena writes "sample" above its column of genes.
        -len(headings & _PATIENT_HEADINGS - {"sample"}),
    )
    if sign := next(filter(None, signs_of_rows), 0):
        return "rows" if sign > 0 else "columns"
    genes_in = "rows" if len(rows) >= len(columns) else "columns"
    notes.append(f"Genes were taken to be in the {genes_in} of {matrix.name}, its longer side (genes_in=).")
    return genes_in


def samples_by_genes(matrix: Matrix, genes_in: str, notes: list[str]) -> pd.DataFrame:
    if genes_in == "rows":
        values, samples, genes = matrix.values.T, matrix.column_names, _gene_names(matrix)
        # A sample whose cells are all text must not vanish unremarked.
        if skipped := [heading for heading, _ in matrix.labels[1:] if not _is_label(heading)]:
            notes.append(f"Text column(s) of {matrix.name} were skipped as annotation: {listed(skipped)}.")
    else:
        values, samples, genes = matrix.values, matrix.row_names, matrix.column_names
        if text := [heading for heading, _ in matrix.labels[1:] if not _is_label(heading)]:
            raise ValueError(
                f"Column(s) {listed(text)} of {matrix.name} hold text, so they cannot be genes. "
                "Move them to the clinical table."
            )
    for axis, names, kind in ((0, samples, "sample"), (1, genes, "gene")):
        if unusable := [i for i, name in enumerate(names) if not name or _TALLY.fullmatch(name)]:
            what = listed([names[i] or "(no name)" for i in unusable])
            notes.append(f"{len(unusable)} total(s) or unnamed {kind}(s) were left out: {what}.")
            values = np.delete(values, unusable, axis=axis)
    samples, genes = ([n for n in names if n and not _TALLY.fullmatch(n)] for names in (samples, genes))
    refuse_repeats(samples, f"{matrix.name} has more than one sample named")
    if not values.size:
        raise ValueError(f"{matrix.name} has no named genes or no named samples.")
    if dates := [gene for gene in genes if _DATE.fullmatch(gene)]:
        notes.append(f"A spreadsheet seems to have turned gene name(s) into dates: {listed(dates)}.")
    values, index = _average_repeats(values, pd.Index(genes), notes)
    return pd.DataFrame(values, pd.Index(samples, name="sample"), index, copy=False)


def _gene_names(matrix: Matrix) -> list[str]:
    labels = matrix.labels
    if matrix.row_names[len(matrix.row_names) // 2].startswith("ENS"):
        # Gene sets name genes by symbol.
        labels = sorted(labels, key=lambda label: simplified(label[0]) not in _SYMBOLS)
    names = labels[0][1]
    for heading, cells in labels[1:]:
        if simplified(heading) in _GENE_HEADINGS:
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
