"""The pieces of a page. They hold plain text, which the template escapes."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_THREE_DIGITS = "#.3g"


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Items:
    items: list[str]


@dataclass(frozen=True)
class Table:
    """The first `text_columns` columns are aligned left, and the rest as numbers."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    text_columns: int = 1


@dataclass(frozen=True)
class Panel:
    description: str
    url: str


@dataclass(frozen=True)
class Figure:
    caption: str
    panels: list[Panel]


# A string is a paragraph.
Block = str | Heading | Items | Table | Figure


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


def number(value: float, style: str = _THREE_DIGITS) -> str:
    if np.isnan(value):
        return "–"
    if style == _THREE_DIGITS and (99.5 <= abs(value) < 1e9 or value in range(-99, 100)):
        style = ",.0f"
    text = format(value, style)
    return text.replace("-", "−").replace("inf", "∞")


def interval(estimate_and_limits: Iterable[float], style: str = _THREE_DIGITS) -> str:
    value, lower, upper = estimate_and_limits
    limits = "" if np.isnan(lower) else f" ({number(lower, style)} to {number(upper, style)})"
    return number(value, style) + limits


def p_value(p: float) -> str:
    return "< 1e−16" if p < 1e-16 else number(p, "#.2g" if p >= 1e-3 else ".1e")


def p_is(p: float) -> str:
    return f"p {'= ' * (not p < 1e-16)}{p_value(p)}".replace(" ", "\N{NO-BREAK SPACE}")


def joined(names: Sequence[Any]) -> str:
    """As in a sentence: `a, b and c`."""
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def plurals(text: str) -> str:
    """Settle the "(s)" of a message by the count before it."""
    text = re.sub(r"\b(?!1 )(\d+(?: [a-z]+){1,3})\(s\)", r"\1s", text)
    text = re.sub(r"(?<![\d,])(1(?: [a-z]+){1,3})\(s\) were", r"\1 was", text)
    return re.sub(r"(?<![\d,])(1(?: [a-z]+){1,3})\(s\)(?=[^\w\s]| with)", r"\1", text)


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
