"""Refusals are ValueErrors; notices and doubtful fits are UserWarnings."""

import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from numbers import Integral, Real
from typing import Any


class Notice(UserWarning):
    """The input was adjusted, or a result needs care."""


class FitWarning(Notice):
    """A fit ended on a boundary or did not converge."""


class NoComparablePairsError(ValueError):
    """No event comes before another patient's time, so concordance is undefined."""


_collected: ContextVar[list[Notice] | None] = ContextVar("notices", default=None)


def notify(message: str, kind: type[Notice] = Notice) -> None:
    """Warn at the user's own line, unless notices are being collected."""
    collected = _collected.get()
    if collected is not None:
        collected.append(kind(message))
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(("omicsurv", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, kind, stacklevel=level)


@contextmanager
def collect_notices() -> Iterator[list[Notice]]:
    """Gather this thread's notices in a list. Unlike `warnings.catch_warnings`, it is thread-safe."""
    notices: list[Notice] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)


def listed(items: Collection[Any], most: int = 5) -> str:
    """The first few items, for a message: `a, b, c and 7 more`."""
    shown = ", ".join(str(item) for item in islice(items, most))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    allowed = list(choices)
    if not (value is None or isinstance(value, str | int)) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, allowed))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float,
    high: float = sys.float_info.max,
    *,
    whole: bool = False,
    words: Collection[str] = (),
) -> None:
    """Refuse a setting that is neither one of `words` nor a number from `low` to `high`."""
    if isinstance(value, str) and value in words:
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not is_number or not low <= value <= high:
        span = f"of at least {low:g}" if high == sys.float_info.max else f"from {low:g} to {high:,.12g}"
        alternatives = "".join(f"{word!r} or " for word in words)
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"{name} must be {alternatives}{kind} {span}; got {value!r}.")
