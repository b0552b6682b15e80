"""The table that every `summary()` returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_number, listed


def check_level(level: float) -> None:
    check_number("level", level, 0.5, 0.999999)


def wald_table(terms: Sequence[Any], coef: Floats, se: Floats, level: float = 0.95) -> pd.DataFrame:
    """Normal intervals and two-sided p-values; NaN wherever `se` is withheld as NaN."""
    check_level(level)
    margin = ndtri((1 + level) / 2) * se
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * ndtr(-np.abs(coef / se))
    table = {"coef": coef, "se": se, "lower": coef - margin, "upper": coef + margin, "p": p}
    return pd.DataFrame(table, index=pd.Index(terms, name="term"))


def reference_rows(terms: list[Any], reference: Any, d: int) -> list[int]:
    """The positions of the d terms whose coefficients are to be fixed."""
    names = [reference] if np.isscalar(reference) else list(reference)
    if len(set(names)) != d or len(names) != d or any(name not in terms for name in names):
        raise ValueError(f"reference must name {d} of the terms {listed(terms, 12)}; got {reference!r}.")
    return [terms.index(name) for name in names]
