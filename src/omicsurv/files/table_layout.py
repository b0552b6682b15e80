"""Where the table is in a text file: its separator, and the header below any title or comments."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from statistics import median_low
from typing import TextIO

from omicsurv.files.cells import MISSING_WORDS, clean, is_number
from omicsurv.foundations.columns import MAX_COLUMNS

MAX_LINE_CHARACTERS = 100_000_000
COMMENT_MARKS = ("#", "!", "```")
GCT_VERSIONS = ("#1.2", "#1.3")
GEO_SAMPLES = "!Sample_geo_accession"
_MAX_HEAD_LINES = 5000
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 60, 1_000_000


@dataclass(frozen=True)
class Layout:
    separator: str
    preamble: list[list[str]]
    header: list[str]
    first_rows: list[list[str]]
    lines_before_data: int
    padded: bool

    def seek_data(self, stream: TextIO) -> None:
        stream.seek(0)
        for _ in range(self.lines_before_data):
            stream.readline()


def find_layout(stream: TextIO) -> Layout:
    lines = _head(stream)
    separator = _find_separator([line for line in lines if _is_content(line)] or lines)
    if max(line.count(separator) for line in lines) >= MAX_COLUMNS:
        raise ValueError(f"it has more than the limit of {MAX_COLUMNS:,} columns")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    numbered = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    numbered = [(line, row) for line, row in numbered if any(row)]
    if not numbered:
        raise ValueError("it is empty")
    rows = [row for _, row in numbered]
    at = _find_header(rows)
    header, below = [clean(name) for name in rows[at]], rows[at + 1 :]
    below = [row for row in below if not row[0].startswith(COMMENT_MARKS) or any(row[1:])]
    width = Counter(map(len, below)).most_common(1)[0][0] if below else 0
    if width == len(header) + 1:
        # R leaves the corner out of the header; other programs end each data row with a separator.
        row_names = any(row[-1] for row in below if len(row) == width) or not header[-1]
        header = ["", *header] if row_names else [*header, ""]
    if below and len(below[0]) > len(header):
        if any(below[0][len(header) :]):
            raise ValueError(f"its header has {len(header)} fields, but the next row has {len(below[0])}")
        header += [""] * (len(below[0]) - len(header))
    padded = separator == " " or any(f"{separator} " in f"{separator}{line}" for line in lines)
    return Layout(separator, rows[:at], header, below, numbered[at][0], padded)


def _is_content(line: str) -> bool:
    return bool(line.strip('\t\n ,;"')) and not line.lstrip('"').startswith(COMMENT_MARKS)


def _head(stream: TextIO) -> list[str]:
    lines: list[str] = []
    rows = characters = 0
    while len(lines) < _MAX_HEAD_LINES and (line := stream.readline(MAX_LINE_CHARACTERS)):
        if len(line) == MAX_LINE_CHARACTERS:
            raise ValueError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        lines.append(line)
        rows += _is_content(line)
        characters += len(line)
        if rows >= _SAMPLE_ROWS or characters > (_SAMPLE_CHARACTERS if rows > 8 else MAX_LINE_CHARACTERS):
            break
    if not any(line.strip() for line in lines):
        raise ValueError("it is empty")
    return lines


def _find_separator(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]

    def lines_that_agree(separator: str) -> int:
        counts = [count for line in unquoted if (count := line.count(separator))]
        usual = Counter(counts).most_common(1)[0][0] if counts else 0
        return sum(count in (usual, usual - 1) for count in counts)

    for separator in ("\t", max(";,|", key=lines_that_agree), " "):
        if 2 * sum(separator in line for line in unquoted) >= len(lines):
            return separator
    return "\t"


def _find_header(rows: list[list[str]]) -> int:
    """The fullest row above the first row of data."""
    if rows[0][0] in GCT_VERSIONS and len(rows) > 2:
        return 2
    filled = [sum(map(bool, row)) for row in rows]
    content = [i for i, row in enumerate(rows) if not row[0].startswith(COMMENT_MARKS)]
    if not content:
        raise ValueError("it holds only comments")
    usual = median_low(filled[i] for i in content[len(content) // 2 :])
    # A number or two among many names is only a patient's or a gene's identifier.
    data = (i for i in content if filled[i] >= usual and _share_of_values(rows[i]) >= 0.05)
    first_data = next(data, len(rows))
    # One name alone heads a table only where it has one column of values.
    if above := [i for i in content if i < first_data and (2 * filled[i] > usual or usual <= 2)]:
        return max(above, key=lambda i: (filled[i], filled[i] == 1 and i))
    if first_data == len(rows):
        return content[0]
    before = first_data - 1
    if before >= 0 and filled[before] >= usual:
        is_commented_header = _share_of_values(rows[before]) < _share_of_values(rows[first_data])
        return before if is_commented_header else first_data
    return first_data


def _share_of_values(row: list[str]) -> float:
    cells = [cell for cell in row if cell]
    sample = cells[:: 1 + len(cells) // 500]
    return sum(cell in MISSING_WORDS or is_number(cell) for cell in sample) / len(sample)
