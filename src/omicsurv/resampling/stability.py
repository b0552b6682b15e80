"""Running totals for shrunken quantities, whose replicates would not fit in memory."""

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats


def magnitude_ranks(values: Floats) -> Floats:
    """Each row's rank within its column, 1 for the largest magnitude. Zeros share their mean rank."""
    columns = np.abs(np.reshape(values, (len(values), -1)).T)
    ranks = np.empty(columns.shape, dtype=np.float32)
    for column, out in zip(columns, ranks, strict=True):
        selected = np.flatnonzero(column > 0)
        out[:] = (len(selected) + 1 + len(column)) / 2
        out[selected[np.argsort(column[selected])]] = np.arange(len(selected), 0, -1)
    return ranks.T


class Tally:
    def __init__(self, fitted: pd.DataFrame) -> None:
        self.fitted, self.count = fitted, 0
        # Replicates come column by column in memory. Totals in the other order would be five times slower.
        self._estimate = np.asfortranarray(fitted.to_numpy(dtype=float))
        self._shift, self._squares, self._ranks = (np.zeros_like(self._estimate) for _ in range(3))
        self._positive, self._negative = (np.zeros_like(self._estimate, np.int32) for _ in range(2))

    def add(self, values: Floats, ranks: Floats) -> None:
        values = np.reshape(values, self.fitted.shape)
        self.count += 1
        self._positive += values > 0
        self._negative += values < 0
        self._ranks += ranks
        shift = values - self._estimate
        self._shift += shift
        self._squares += np.square(shift, out=shift)

    def table(self) -> pd.DataFrame:
        shift, selected = self._shift / self.count, self._positive + self._negative
        agreeing = np.select(
            [self._estimate > 0, self._estimate < 0], [self._positive, self._negative], self.count - selected
        )
        columns = {
            "estimate": self._estimate,
            "mean": self._estimate + shift,
            "sd": np.sqrt(np.maximum(self._squares - self.count * shift**2, 0) / (self.count - 1)),
            "selected": selected / self.count,
            "same_sign": agreeing / self.count,
            "mean_rank": self._ranks / self.count,
        }
        index = self.fitted.index
        if self.fitted.shape[1] > 1:
            stacked = self.fitted.stack(list(range(self.fitted.columns.nlevels)), future_stack=True)
            index = stacked.index
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index=index)
