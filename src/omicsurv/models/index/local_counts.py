"""Observed and expected events near an index value. Counts are patients × 2 × periods."""

import numpy as np

from omicsurv._kernels.smoothing import kernel_sums
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.index.exposure import Baseline

# Added to both observed and expected events, so that empty neighbourhoods keep the Cox hazard.
PRIOR_EVENTS = 0.25


def local_counts(points: Floats, counts: Floats, targets: Floats, *ranges: Ints) -> Floats:
    sums = kernel_sums(points, counts.reshape(len(counts), -1), targets, *ranges)
    return sums.reshape(len(targets), 2, -1)


def local_counts_within(
    points: Floats, strata: Ints, counts: Floats, targets: Floats, wanted: Ints
) -> Floats:
    order = np.argsort(wanted, kind="stable")
    starts, stops = (np.searchsorted(strata, wanted[order], side) for side in ("left", "right"))
    return local_counts(points, counts, targets[order], starts, stops)[np.argsort(order)]


def borrow(own: Floats, pooled: Floats, share: Floats) -> Floats:
    return own + share[:, None, None] * (pooled - own)


def smooth_time(counts: Floats, baseline: Baseline, width: float) -> Floats:
    rank = baseline.period_rank
    kernel = np.exp(-0.5 * ((rank[:, None] - rank) / width) ** 2)
    return (counts.reshape(-1, len(rank)) @ kernel).reshape(counts.shape)


def observed_ratio(sums: Floats) -> Floats:
    padded = np.maximum(sums, 0.0)
    padded += PRIOR_EVENTS
    return padded[:, 0] / padded[:, 1]
