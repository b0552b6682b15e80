"""Strata and clinical covariates: from users' columns to codes and numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.errors import listed

MAX_LEVELS = 1000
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


def centre_within(values: Floats, strata: Ints) -> Floats:
    """Subtract each stratum's column means."""
    if not strata.any():
        return values - values.mean(axis=0)
    sums = np.zeros((strata.max() + 1, values.shape[1]))
    np.add.at(sums, strata, values)
    return values - sums[strata] / np.bincount(strata)[strata, None]


def refuse_redundant(covariates: Floats, terms: list[Any], strata: Ints) -> None:
    """Refuse terms that are constant within strata, or that the terms before them determine."""
    n, count = covariates.shape
    if count >= n:
        raise ValueError(f"There are {count} covariate terms but only {n} patients (n_samples = {n}).")
    if not strata.any() and _plainly_independent(covariates):
        return
    centred = centre_within(covariates, strata)
    spread = np.linalg.norm(centred, axis=0)
    within = " within each stratum" if strata.any() else ""
    if (constant := spread <= 1e-13 * np.linalg.norm(covariates, axis=0)).any():
        names = [terms[j] for j in np.flatnonzero(constant)]
        raise ValueError(f"Covariate(s) {listed(names)} are constant{within}. Leave them out.")
    if (collinear := np.abs(np.diagonal(np.linalg.qr(centred / spread, mode="r"))) < 1e-6).any():
        names = [terms[j] for j in np.flatnonzero(collinear)]
        raise ValueError(
            f"Covariate(s) {listed(names)} are collinear with the others{within}. Leave them out."
        )


def _plainly_independent(covariates: Floats) -> bool:
    """Settles the usual case from the raw moments, with no copy of the data."""
    sums, products = np.ones(len(covariates)) @ covariates, covariates.T @ covariates
    size = np.sqrt(products.diagonal()) + 1e-150
    scatter = products - np.outer(sums, sums / len(covariates))
    return bool(np.isfinite(size).all() and np.linalg.eigvalsh(scatter / size / size[:, None])[0] > 1e-8)


def _refuse_missing(column: pd.Series) -> None:
    if (missing := pd.isna(column.array)).any():
        raise ValueError(
            f"Column {column.name!r} is missing (NaN) for patient(s) {listed(column.index[missing])}."
        )
