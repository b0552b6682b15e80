"""One spelling for each level of a clinical column."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from typing import Any

import pandas as pd

from omicsurv.files.cells import as_text
from omicsurv.foundations.errors import listed


def one_spelling(column: pd.Series, notes: list[str]) -> pd.Series:
    """Merge levels such as Female and FEMALE. Short codes, such as the genotypes Aa and aa, stay apart."""
    if column.dtype.kind != "O":
        return column
    counts = Counter(cell for cell in column.tolist() if isinstance(cell, str) and len(cell) > 2)
    usual: dict[str, str] = {}
    renamed = {}
    for level in sorted(counts, key=lambda level: (-counts[level], level)):
        if (spelling := usual.setdefault(_key(level), level)) != level:
            renamed[level] = spelling
    if not renamed:
        return column
    notes.append(f"In {column.name}, {listed([f'{old} was read as {new}' for old, new in renamed.items()])}.")
    return respelled(column, lambda level: renamed.get(level, level))


def respelled(column: pd.Series, spelling: Callable[[str], str]) -> pd.Series:
    """The column with its text changed. A categorical keeps the order of its levels."""
    if column.dtype.kind != "O":
        return column

    def change(cell: Any) -> Any:
        return spelling(cell) if isinstance(cell, str) else cell

    cells = pd.Series(list(map(change, column.tolist())), column.index, dtype=object, name=column.name)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(dict.fromkeys(map(change, column.cat.categories)))
        return cells.astype(pd.CategoricalDtype(levels, column.cat.ordered))
    return cells


def as_levels(cells: pd.Series, typed: pd.Series, levels: list[str]) -> pd.Series:
    """The typed column, with each cell that can mean only one of a model's levels spelled as that level."""
    if typed.dtype.kind in "fi":
        # Levels such as 1, 2 and X are text, but a file with only the first two is read as numbers.
        typed = typed.map("{:g}".format, na_action="ignore")
    counts = Counter(map(_key, levels))
    only = {_key(level): level for level in levels if counts[_key(level)] == 1}
    pairs = zip(as_text(cells), typed.tolist(), strict=True)
    spelled = [cell if cell in levels else only.get(_key(cell), value) for cell, value in pairs]
    return pd.Series(spelled, cells.index, dtype=object)


def _key(level: str) -> str:
    return unicodedata.normalize("NFKC", level).casefold().rstrip(".")
