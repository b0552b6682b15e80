"""Small files of names: a list of genes, and a map from samples to patients."""

import csv
from pathlib import Path

from omicsurv.files.cells import clean
from omicsurv.files.tables import open_text, reading, refuse_repeats


def read_gene_list(path: Path) -> list[str]:
    """The first name on each line, or every name if there is one line."""
    rows = _rows(path)
    return list(dict.fromkeys(rows[0] if len(rows) == 1 else (row[0] for row in rows)))


def read_sample_map(path: Path) -> dict[str, str]:
    """Each line's first name to its second. A header does no harm, since it matches no sample."""
    pairs = list(dict.fromkeys((row[0], row[1]) for row in _rows(path) if len(row) > 1))
    if not pairs:
        raise ValueError(f"{path.name} needs two columns: each sample, then its clinical identifier.")
    refuse_repeats([sample for sample, _ in pairs], f"{path.name} gives more than one identifier to")
    return dict(pairs)


def _rows(path: Path) -> list[list[str]]:
    with reading(path), open_text(path) as stream:
        lines = [line for line in stream if not line.startswith("#")]
        separator = next((mark for mark in "\t;," if any(mark in line for line in lines)), " ")
        rows = [
            [clean(cell) for cell in row if cell.strip()] for row in csv.reader(lines, delimiter=separator)
        ]
        if not any(rows):
            raise ValueError("it is empty")
    return [row for row in rows if row]
