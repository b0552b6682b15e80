"""What the text in a cell means: a missing value, a number or a name."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.outcome import MISSING_WORDS, missing_words

# Among words, as in a history of smoking, this is an answer of its own.
_UNKNOWN_LEVEL = {"unknown", "Unknown", "UNKNOWN"}
_IDENTIFIER_HEADING = re.compile(
    r"(?i:(.*[\W_])?(id|identifier|mrn)|(sample|patient|subject)(id)?)|.*[a-z]I[Dd]"
)
TALLY = re.compile(
    r"((grand )?totals?|sum|mean|average|median|std\.? ?dev|standard deviation):?"
    r"|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.I,
)


def _number_pattern(mark: str, separators: str) -> re.Pattern[str]:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{separators}]\d{{3}})+)"
    return re.compile(rf"[+-]?(({whole}([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)


_NUMBER = {".": _number_pattern(".", ", '"), ",": _number_pattern(",", ". '")}
_NOT_IN_WORDS = re.compile(r"[\W_]+")


def clean(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip()


def as_text(column: pd.Series) -> list[str]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if absent else clean(str(cell)) for cell, absent in cells]


def simplified(name: Any) -> str:
    """A name without its letter case, spaces and punctuation."""
    return _NOT_IN_WORDS.sub("", unicodedata.normalize("NFKC", str(name)).casefold())


def heads_identifiers(heading: str) -> bool:
    """True of record_id and GeneID, but not of the gene BID."""
    return bool(_IDENTIFIER_HEADING.fullmatch(heading))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(_plain(text)) for pattern in _NUMBER.values())


def decimal_mark(cells: Iterable[str], separator: str | None = None) -> str | None:
    """The mark that most numbers use; None if each could as well set off thousands, as in 1,234."""
    votes = {".": 0, ",": 0}
    doubtful, has_integers = set(), False
    for cell in map(_plain, cells):
        readings = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(readings) == 1:
            votes[readings[0]] += 1
        elif readings:
            marks = votes.keys() & set(cell)
            doubtful |= marks
            has_integers |= not marks and len(cell) == 3
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if doubtful == {","}:
        return "," if separator == ";" else None
    # 4.047 is a plain decimal, unless it stands among numbers such as 385.
    return None if len(doubtful) == 2 or (doubtful and has_integers) else "."


def to_number(cell: Any, decimal: str | None) -> float | None:
    """NaN for a missing value, and None for text that is not surely one number."""
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float | Decimal | np.number | np.bool_) else None
    text = _plain(cell)
    if text in MISSING_WORDS:
        return np.nan
    if not _NUMBER[decimal or "."].fullmatch(text) or (decimal is None and re.search("[.,]", text)):
        return None
    return float(re.sub("[. ']" if decimal == "," else "[, ']", "", text).replace(",", "."))


def parse_numbers(cells: Any, decimal: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The cells as numbers, and which of them hold other text."""
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    numbers = [*(to_number(cell, decimal) for cell in distinct), np.nan]
    return np.array(numbers, dtype=float)[codes], np.array([number is None for number in numbers])[codes]


def why_not_a_number(cell: Any) -> str:
    if isinstance(cell, str) and is_number(cell):
        return f"{cell!r}, whose mark could be a decimal or set off thousands. Save it without the latter"
    return f"{str(cell)[:60]!r}, which is not a number"


def typed(column: pd.Series, decimal: str | None) -> pd.Series:
    """Numbers if every cell is one, else text; NaN where a cell is missing."""
    if column.dtype.kind != "O":
        return column
    if isinstance(column.dtype, pd.CategoricalDtype) and MISSING_WORDS.isdisjoint(column.cat.categories):
        return column
    numbers, is_text = parse_numbers(column, decimal)
    if is_text.any():
        return column.mask(column.isin(missing_words(column) - _UNKNOWN_LEVEL))
    whole = (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all()
    return pd.Series(numbers.astype(np.int64) if whole else numbers, column.index, name=column.name)
