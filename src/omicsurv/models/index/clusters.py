"""Indices that fall into separate clusters, because a discrete or two-peaked term dominates them."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv.foundations.arrays import Floats, Ints

MAX_DISCRETE_VALUES = 10
# The best split in two explains 64% of a normal term's variance, and 75% of a uniform one's.
TWO_PEAKS, SMALLEST_PEAK = 0.8, 0.05
# Clusters leave at most this share of an index's variance within them, and lie this many such SDs apart.
MAX_VARIANCE_WITHIN, SEPARATION = 0.4, 2.5


@dataclass(frozen=True)
class Clusters:
    """`levels` are whitened codes of the clustered terms, and `overlap` their covariance with all terms."""

    levels: Floats
    overlap: Floats

    @classmethod
    def of(cls, values: Floats, whitened: Floats) -> "Clusters":
        codes = [code - code.mean() for code in map(_levels, values.T) if code is not None]
        if not codes:
            return cls(whitened[:, :0], whitened[:0])
        axes, lengths, _ = np.linalg.svd(
            np.transpose([code / (np.abs(code).max() or 1) for code in codes]), full_matrices=False
        )
        levels = axes[:, lengths > 1e-8 * lengths[0]] * np.sqrt(len(values))
        return cls(levels, levels.T @ whitened / len(values))

    def take(self, patients: Ints) -> "Clusters":
        return replace(self, levels=self.levels[patients])

    def widest_gap(self, directions: Floats) -> float:
        """Between neighbouring clusters of the indices; 0 if they overlap."""
        if not self.overlap.size:
            return 0.0
        axes, lengths, _ = np.linalg.svd(self.overlap @ directions.T, full_matrices=False)
        if (variance_within := 1 - lengths[0] ** 2) > MAX_VARIANCE_WITHIN:
            return 0.0
        gap = lengths[0] * np.diff(np.sort(self.levels @ axes[:, 0])).max()
        return float(gap) if gap**2 > SEPARATION**2 * variance_within else 0.0


def _levels(term: Floats) -> Floats | None:
    """A term of few values as it is, or which of two peaks each patient is in; None for any other term."""
    rising = np.sort(term) - term.mean()
    if np.count_nonzero(np.diff(rising)) < MAX_DISCRETE_VALUES:
        return term
    n = len(term)
    below = np.arange(int(SMALLEST_PEAK * n) + 1, n - int(SMALLEST_PEAK * n))
    between = np.cumsum(rising)[below - 1] ** 2 * n / (below * (n - below))
    if between.max() < TWO_PEAKS * (rising @ rising):
        return None
    return 1.0 * (term - term.mean() >= rising[below[between.argmax()]])
