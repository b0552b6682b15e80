"""Remarks below a matrix."""

import pandas as pd

from omicsurv.files.cells import as_text, is_number

_MOST_ROWS = 100
_MARKS = "=<>*:\N{DAGGER}"


def without_footer(body: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The footer is the last rows without numbers, from the first whose text is unlike the names above it."""
    rows: dict[int, dict[int, str]] = {}
    for i in range(len(body) - 1, max(0, len(body) - _MOST_ROWS), -1):
        if is_number(body[body.shape[1] - 1].iloc[i]):
            break
        cells = {j: cell for j, cell in enumerate(as_text(body.iloc[i])) if cell}
        if any(map(is_number, list(cells.values())[1:])):
            break
        rows = {i: cells} | rows
    for start, cells in rows.items():
        if cells and _is_remark(cells[min(cells)], body[min(cells)].iloc[: min(rows)]):
            return body.iloc[:start], [", ".join(row.values()) for i, row in rows.items() if i >= start]
    return body, []


def _is_remark(text: str, above: pd.Series) -> bool:
    """A gene without values, or a download cut after a name, has no more words or marks than the others."""
    words, marks = len(text.split()), [mark for mark in _MARKS if mark in text]
    if words == 1 and not marks:
        return False
    names = as_text(above)
    return all(len(name.split()) < words for name in names) or not set(marks) <= set("".join(names))
