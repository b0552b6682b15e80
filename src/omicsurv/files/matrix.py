"""A file's numbers, and the columns that label them."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from omicsurv.files.cells import (
    MISSING_WORDS,
    as_text,
    decimal_mark,
    heads_identifiers,
    is_number,
    parse_numbers,
    simplified,
    why_not_a_number,
)
from omicsurv.files.clinical import ClinicalTable, obs_table
from omicsurv.files.identifiers import (
    are_row_numbers,
    are_varied,
    could_be_row_numbers,
    heads_patient_numbers,
)
from omicsurv.files.table_layout import GCT_VERSIONS
from omicsurv.files.tables import Source, Table, is_h5ad, load_h5ad, load_table
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import listed, notify

SYMBOLS = {"hugosymbol", "genesymbol", "symbol", "genename", "hgncsymbol"}
GENE_HEADINGS = SYMBOLS | {
    *("gene", "genes", "geneid", "entrezgeneid", "entrezid", "entrez", "ensemblid", "ensemblgeneid"),
    *("idref", "probe", "probeid", "probeset", "compositeelementref", "entitystableid", "feature"),
    *("featureid", "mirnaid", "transcriptid", "description"),
}
PATIENT_HEADINGS = {"sample", "samples", "sampleid", "patient", "patientid", "barcode", "subject", "caseid"}
_MEASURES = {"chr", "chromosome", "start", "end", "strand", "length", "genelength", "genomiccoordinate"}
_LABELS = GENE_HEADINGS | PATIENT_HEADINGS | _MEASURES | {"", "id", "name"}


@dataclass(frozen=True)
class Matrix:
    """A file's numbers as they lie, before it is known which way the genes run."""

    name: str
    values: Floats
    column_names: list[str]
    # The columns that hold no measurements, under their headings; the likeliest identifier comes first.
    labels: list[tuple[str, list[str]]]
    genes_in: str | None = None
    footer: list[str] = field(default_factory=list)
    # An h5ad file describes its rows apart from the values.
    obs: ClinicalTable | None = None

    @property
    def row_names(self) -> list[str]:
        return self.labels[0][1]


def load_matrix(source: Source) -> Matrix:
    if is_h5ad(source):
        adata, name = load_h5ad(Path(source)), Path(source).name
        matrix = load_matrix(adata.to_df().rename_axis(index="patient"))
        return replace(matrix, name=name, genes_in="columns", obs=obs_table(adata, name))
    table, is_gct = _without_gct_metadata(load_table(source, is_label))
    if table.body.empty:
        raise ValueError(f"{table.name} has a header but no rows of expression values.")
    labels, parsed, faults = _sort_columns(table)
    row_numbers = _settle_row_numbers(table, labels)
    if not labels:
        raise ValueError(f"{table.name} has no column of gene names or sample identifiers.")
    columns = [j for j in range(len(table.header)) if j not in labels and j not in row_numbers]
    if not columns:
        raise ValueError(f"{table.name} has no column of numbers; its columns are {listed(table.header)}.")
    named = [(table.header[j], cells) for j, cells in labels.items() if any(cells)]
    if not named:
        raise ValueError(f"{table.name} has no gene names or sample identifiers in its rows.")
    named.sort(key=_rank_of_label)
    for j, row in faults.items():
        raise ValueError(
            f"In {table.name}, row {named[0][1][row]!r} of column {table.header[j]!r} holds "
            f"{why_not_a_number(table.body[j].iloc[row])}."
        )
    values = _stack(table.body, columns, parsed)
    names = [table.header[j] for j in columns]
    return Matrix(table.name, values, names, named, "rows" if is_gct else None, table.footer)


def is_label(heading: str) -> bool:
    return simplified(heading) in _LABELS or heads_identifiers(heading)


def _rank_of_label(label: tuple[str, list[str]]) -> int:
    """Text names the rows best; then numbers headed as identifiers, unheaded ones, and lengths or places."""
    heading, cells = label
    if not all(map(is_number, filter(None, cells[:100]))):
        return 0
    if could_be_row_numbers(heading, cells):
        return 2
    return 3 if simplified(heading) in _MEASURES else 1


def _settle_row_numbers(table: Table, labels: dict[int, list[str]]) -> list[int]:
    """The columns of row numbers, which leave `labels` if another column names the rows."""

    def text(j: int) -> list[str]:
        return labels.get(j) or (as_text(table.body[j]) if j < len(table.header) else [])

    def whole_numbers(j: int) -> list[str]:
        """The first cells of a column of values, if all are whole."""
        head = as_text(table.body[j].head(1000)) if j < len(table.header) and j not in labels else []
        cells = [cell.removesuffix(".0") for cell in head if cell not in MISSING_WORDS]
        return cells if all(map(str.isdecimal, cells)) else []

    leading = range(min(3, len(table.header)))
    counters = list(takewhile(lambda j: are_row_numbers(table.header[j], text(j)), leading))
    # Numbers with gaps are as likely to be identifiers as the row numbers of a filtered table.
    has_gaps = not counters
    if has_gaps and not could_be_row_numbers(table.header[0], labels.get(0, [])[:1000]):
        return []
    counters = counters or [0]
    if not any(any(cells) and _rank_of_label((table.header[j], cells)) < 2 for j, cells in labels.items()):
        # Without the row numbers, the next column would be first, and its whole numbers the names.
        after, last = counters[-1] + 1, len(table.header) - 1
        if heads_patient_numbers(table.header[last]) and are_varied(whole_numbers(last)):
            after = last
        if not are_varied(cells := whole_numbers(after)):
            return []
        if not heads_patient_numbers(table.header[after]):
            are_counts, repeat = bool(whole_numbers(after + 1)), len(set(cells)) < len(cells)
            if are_counts and repeat:
                return []
            if are_counts or repeat or has_gaps:
                raise ValueError(
                    f"In {table.name}, either the row numbers or {table.header[after]!r} could name the "
                    "rows. Head the one that does 'gene' or 'patient'."
                )
        labels[after] = [cell.removesuffix(".0") for cell in text(after)]
    elif has_gaps:
        return []
    for j in counters:
        labels.pop(j, None)
    return counters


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
        if is_label(heading):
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
