"""Damage that pandas reads without complaint: it pads a short row, and lets a quote run on over lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from itertools import accumulate, zip_longest
from typing import NoReturn, TextIO

from omicsurv.files.cells import MISSING_WORDS, TALLY, is_number, simplified
from omicsurv.files.table_layout import COMMENT_MARKS, Layout

# A form of cell is foreign to a column where no more than this share of its cells have it.
_RARE = 0.05


def refuse_stray_quotes(stream: TextIO, layout: Layout, cells: list[str]) -> None:
    """A quoted remark may run over lines, but it does not hold the fields of other rows."""
    for cell in cells:
        if "\n" not in cell:
            continue
        # From one row's cell to the same cell of the next there is a whole row of separators.
        widths = (len(row) for row in layout.first_rows if any(map(is_number, row)))
        if len(fields := cell.split(layout.separator)) < max(2, min(widths, default=len(layout.header))):
            continue
        if layout.separator == "\t" or (layout.separator != " " and any(map(is_number, fields[1:-1]))):
            layout.seek_data(stream)
            opening, lines = cell.partition("\n")[0], enumerate(stream, layout.lines_before_data + 1)
            number = next((n for n, line in lines if line.count('"') % 2 and opening in line), "?")
            raise ValueError(
                f"a stray quote on line {number} takes in the rows below it. Remove it, or put the quoted "
                "remark on one line"
            )


def refuse_short_rows(stream: TextIO, layout: Layout, footer: Collection[str]) -> None:
    """In a matrix, a short row is a cut-off download, or has values moved to other patients."""
    layout.seek_data(stream)
    for number, line in enumerate(stream, layout.lines_before_data + 1):
        fields = line.count(layout.separator) + 1
        if fields < len(layout.header) and line.count('"') % 2 == 0:
            text = line.strip(f'\n "{layout.separator}')
            if (
                text
                and simplified(text) not in map(simplified, footer)
                and not line.startswith(COMMENT_MARKS)
            ):
                _refuse(number, fields, layout)


def refuse_shifted_rows(stream: TextIO, layout: Layout) -> None:
    """Some programs drop a row's last empty fields. Refuse a short row that may have lost another."""
    layout.seek_data(stream)
    reader = csv.reader(stream, delimiter=layout.separator, skipinitialspace=layout.padded)
    numbered = [(reader.line_num + layout.lines_before_data, row) for row in reader if row]
    rows = {
        line: row
        for line, row in numbered
        if not (row[0].startswith(COMMENT_MARKS) or TALLY.fullmatch(row[0]))
    }
    width = len(layout.header)
    # A line without a number is a remark.
    short = {line: row for line, row in rows.items() if len(row) < width and any(map(is_number, row))}
    if not short:
        return
    usual = list(map(_usual_forms, zip_longest(*rows.values(), fillvalue="")))
    usual += [{""}] * (width - len(usual))
    for line, row in short.items():
        # By cell: 1 if it suits only a later column, and -1 if only its own.
        gains = [
            [(form in usual[j + shift]) - (form in usual[j]) for j, form in enumerate(map(_form, row))]
            for shift in {1, width - len(row)}
        ]
        best = max(max(accumulate(reversed(gain))) for gain in gains)
        # One short row is no sign of such a program, so it gets no benefit of the doubt.
        if best > 0 or (len(short) == 1 and (best == 0 or line == max(rows))):
            _refuse(line, len(row), layout)


def _usual_forms(cells: Collection[str]) -> set[str]:
    counts = Counter(map(_form, cells))
    least = max(1, _RARE * (len(cells) - counts[""]))
    return {form for form, count in counts.items() if count > least}


def _form(cell: str) -> str:
    """Words and single digits as they are, other numbers and codes by their size; blank if missing."""
    if (cell := cell.strip()) in MISSING_WORDS:
        return ""
    if len(cell) == 1 or not re.search(r"\d", cell):
        return cell
    return re.sub(r"\w", "#", re.sub(r"(?<=\d)[.,]\d+", ".", cell))


def _refuse(line: int, fields: int, layout: Layout) -> NoReturn:
    raise ValueError(f"line {line} has {fields} fields, but the header has {len(layout.header)}")
