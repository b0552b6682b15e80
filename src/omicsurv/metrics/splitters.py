"""scikit-learn splitters that give every part its share of the events, and of each stratum."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.clinical_columns import ClinicalColumn
from omicsurv.foundations.columns import as_frame, column_positions
from omicsurv.foundations.errors import check_number
from omicsurv.foundations.folds import canonical_order, originals, seed_from
from omicsurv.foundations.outcome import check_outcome

MAX_SPLITS = 10_000
_VALUES_PER_BLOCK = 1 << 18


class _BalancedSplitter(BaseCrossValidator):
    n_splits: int
    strata: Any
    random_state: Any

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def _shuffles(self, X: Any, y: Any) -> Iterator[tuple[Ints, Ints, np.random.Generator]]:
        """Endless orders of the distinct patients: by status, by stratum, and at random within those cells.

        With each comes the patient that every row is a copy of.
        """
        frame = as_frame(X)[0]
        outcome = check_outcome(y, frame.index)
        strata = np.zeros(len(frame), dtype=np.int64)
        for position in column_positions(frame.columns, self.strata, "strata"):
            column = frame.iloc[:, position]
            codes = ClinicalColumn.learn(column, categorical=True).codes(column)
            strata = pd.factorize(strata * len(frame) + codes)[0]
        summary = _row_summary(frame)
        order, original = canonical_order(summary, outcome, strata), originals(summary, outcome)
        order = order[original[order] == order]
        event, strata = outcome.event[order], pd.factorize(strata[order])[0]
        generator = np.random.default_rng(seed_from(self.random_state))
        while True:
            yield order[np.lexsort((generator.random(len(order)), strata, event))], original, generator


class BalancedShuffleSplit(_BalancedSplitter):
    """Random training and test parts, balanced on events and strata.

    The same patients fall in each part whatever the order of the rows, and copies of one patient stay
    together.

    Parameters
    ----------
    n_splits : int
    test_size : float
        The share of the patients that is held out.
    strata : column or list of columns of X, optional
    random_state : int, Generator or RandomState, optional
    """

    def __init__(
        self, n_splits: int = 25, test_size: float = 1 / 3, strata: Any = None, random_state: Any = 0
    ) -> None:
        self.n_splits, self.test_size = n_splits, test_size
        self.strata, self.random_state = strata, random_state

    def _iter_test_indices(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Ints]:
        check_number("n_splits", self.n_splits, 1, MAX_SPLITS, whole=True)
        check_number("test_size", self.test_size, 0.001, 0.999)
        shuffles = self._shuffles(X, y)
        for _ in range(self.n_splits):
            order, original, generator = next(shuffles)
            n, held_out = len(order), round(len(order) * self.test_size)
            if not 0 < held_out < n:
                raise ValueError(f"test_size={self.test_size:g} leaves a part of {n} patient(s) empty.")
            # Evenly spaced picks from a random start give every cell its share, to within one patient.
            picks = order[(np.arange(held_out) * n + generator.integers(n)) // held_out]
            yield np.flatnonzero(np.isin(original, picks))


class BalancedKFold(_BalancedSplitter):
    """K folds, balanced on events and strata. The parameters are those of `BalancedShuffleSplit`."""

    def __init__(self, n_splits: int = 5, strata: Any = None, random_state: Any = 0) -> None:
        self.n_splits, self.strata, self.random_state = n_splits, strata, random_state

    def _iter_test_indices(self, X: Any = None, y: Any = None, groups: Any = None) -> Iterator[Ints]:
        order, original, _ = next(self._shuffles(X, y))
        check_number("n_splits", self.n_splits, 2, len(order), whole=True)
        return (np.flatnonzero(np.isin(original, order[k :: self.n_splits])) for k in range(self.n_splits))


def _row_summary(frame: pd.DataFrame) -> Floats:
    """A number for each patient that depends on no unit, label or order."""
    summary, width = np.zeros(len(frame)), 1 + _VALUES_PER_BLOCK // len(frame)
    numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes])
    positions = np.flatnonzero(numeric)
    for start in range(0, len(positions), width):
        values = frame.iloc[:, positions[start : start + width]].to_numpy(float, na_value=np.nan, copy=True)
        known = np.abs(values) < 1e150
        values[~known] = 0.0
        mean = values.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        values -= mean
        values *= known
        squares = np.einsum("ij,ij->j", values, values)
        varies = squares > 1e-24 * len(frame) * mean**2
        # The shift tells a value above the mean from its mirror image, as in a balanced binary column.
        values *= np.divide(1, np.sqrt(squares), out=np.zeros(len(mean)), where=varies)
        summary += np.einsum("ij,ij->i", values, values + 0.1)
    for position in np.flatnonzero(~numeric):
        codes = pd.factorize(frame.iloc[:, position], use_na_sentinel=False)[0]
        summary += 1 / np.bincount(codes)[codes]
    return summary
