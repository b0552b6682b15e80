"""Strata and clinical covariates: from users' columns to codes and numbers."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.errors import listed

MAX_LEVELS = 1000
# Every contrast with a rarer level would be vague, so the commonest level is the reference instead.
SMALLEST_REFERENCE = 10
# Squares of larger values overflow.
MAX_MAGNITUDE = 1e150


@dataclass(frozen=True)
class ClinicalColumn:
    """A column as seen in training; `levels` is None for a numeric covariate."""

    name: Any
    levels: list[Any] | None

    @classmethod
    def learn(cls, column: pd.Series, *, categorical: bool = False) -> "ClinicalColumn":
        _refuse_missing(column)
        if column.dtype.kind in "mMc":
            raise ValueError(f"Column {column.name!r} holds {column.dtype} values; give it as real numbers.")
        if isinstance(column.dtype, pd.CategoricalDtype):
            return cls(column.name, column.cat.remove_unused_categories().cat.categories.tolist())
        if not categorical:
            if column.dtype.kind in "fiub":
                return cls(column.name, None)
            is_text = pd.to_numeric(column, errors="coerce").isna()
            if not is_text.any():
                return cls(column.name, None)
            if column[~is_text].nunique() > 10:
                raise ValueError(
                    f"Covariate {column.name!r} mixes numbers with text ({listed(column[is_text].unique())}) "
                    f"for patient(s) {listed(column.index[is_text])}."
                )
        levels = column.unique().tolist()
        levels.sort(key=lambda level: (isinstance(level, str), level))
        if len(levels) > MAX_LEVELS:
            raise ValueError(f"Column {column.name!r} has {len(levels)} levels; the limit is {MAX_LEVELS}.")
        counts = Counter(column.tolist())
        if not categorical and counts[levels[0]] < SMALLEST_REFERENCE <= max(counts.values()):
            levels.insert(0, levels.pop(levels.index(max(levels, key=counts.__getitem__))))
        return cls(column.name, levels)

    @property
    def terms(self) -> list[Any]:
        """The first level is the reference, and has no term."""
        return [self.name] if self.levels is None else [f"{self.name}={level}" for level in self.levels[1:]]

    def codes(self, column: pd.Series) -> Ints:
        _refuse_missing(column)
        known = {level: code for code, level in enumerate(self.levels or [])}
        codes = np.array([known.get(value, -1) for value in column.tolist()], dtype=np.int64)
        if (unseen := codes < 0).any():
            raise ValueError(
                f"Column {self.name!r} holds {listed(column[unseen].unique())} for patient(s) "
                f"{listed(column.index[unseen])}, but the model knows only {listed(known, 20)}."
            )
        return codes

    def encode(self, column: pd.Series) -> Floats:
        if self.levels is not None:
            return (self.codes(column)[:, None] == np.arange(1, len(self.levels))).astype(float)
        _refuse_missing(column)
        numbers = column if column.dtype.kind in "fiub" else pd.to_numeric(column, errors="coerce")
        values = numbers.to_numpy(dtype=float)
        if (faulty := ~(np.abs(values) < MAX_MAGNITUDE)).any():
            raise ValueError(
                f"Covariate {self.name!r} is infinite, too large or not a number for patient(s) "
                f"{listed(column.index[faulty])}."
            )
        return values[:, None]


def _refuse_missing(column: pd.Series) -> None:
    if (missing := pd.isna(column.array)).any():
        raise ValueError(
            f"Column {column.name!r} is missing (NaN) for patient(s) {listed(column.index[missing])}."
        )
