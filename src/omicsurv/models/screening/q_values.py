"""False discovery rates. Missing p-values are skipped."""

from functools import cache

import numpy as np
from scipy.linalg import eigh, toeplitz

from omicsurv.foundations.arrays import Floats

_THRESHOLDS = np.arange(1, 20) / 20
# The estimate rests on the p-values above 0.95, and is never put below what this many of them would give.
_LEAST_COUNT = 10


def benjamini_hochberg(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. Storey's q-values are these times `null_share(p)`."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    rates = p[order] * len(order) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return q


def null_share(p: Floats) -> float:
    """Storey and Tibshirani's estimate of the share of true nulls, π₀. It is 1 for up to 200 p-values."""
    known = np.sort(p[~np.isnan(p)])
    if not len(known):
        return 1.0
    expected = len(known) * (1 - _THRESHOLDS)
    shares = (len(known) - np.searchsorted(known, _THRESHOLDS)) / expected
    return min(1.0, max(float(_spline_weights() @ shares), 20 * _LEAST_COUNT / len(known)))


@cache
def _spline_weights() -> Floats:
    """What each point adds to the last fitted value of a smoothing spline with 3 degrees of freedom."""
    count = len(_THRESHOLDS)
    curvature = np.diff(np.eye(count), 2, axis=0)
    overlap = toeplitz(np.pad([4.0, 1.0], (0, count - 4)))
    roughness, shapes = eigh(curvature.T @ np.linalg.solve(overlap, curvature))
    # Each pass moves the penalty in proportion to the surplus of curved degrees of freedom.
    penalty = 1.0
    for _ in range(100):
        kept = 1 / (1 + penalty * roughness)
        penalty *= kept.sum() - 2
    return shapes @ (kept * shapes[-1])
