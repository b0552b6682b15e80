"""The hazard by stratum, time and index: a kernel Nelson-Aalen estimate, guided by a Cox model.

The Cox hazard is multiplied by the kernel-smoothed ratio of observed to expected events. That removes
most of the kernel's flattening of steep links, and leaves the Cox model at an infinite bandwidth.
"""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.index.equations import rule_of_thumb
from omicsurv.models.index.exposure import Baseline, Exposure
from omicsurv.models.index.local_counts import (
    borrow,
    local_counts,
    local_counts_within,
    observed_ratio,
    smooth_time,
)
from omicsurv.models.index.sample import Sample

# Beyond these quantiles of an index the kernel has too few patients, and the hazard is held level.
INDEX_QUANTILES = (0.004, 0.996)
_PATIENTS_PER_BLOCK = 4096
_MEAN_TIME_KNOTS = 200


@dataclass(frozen=True)
class Smoothing:
    """Multiples of the rule of thumb, and whether each stratum has a link of its own."""

    index: float = np.inf
    time: float = np.inf
    by_stratum: bool = False


@dataclass(frozen=True)
class Sharpening:
    """A kernel flattens the ratio that it estimates, so the surface uses `levels` × ratio ** `power`."""

    power: float = 1.0
    ranks: tuple[float, ...] = (0.5,)  # the times of the levels, on the rank scale
    levels: tuple[float, ...] = (1.0,)

    def apply(self, ratio: Floats, period_rank: Floats) -> Floats:
        return np.interp(period_rank, self.ranks, self.levels) * ratio**self.power


@dataclass(frozen=True)
class Surface:
    """Holds the training patients' indices and counts, unless the bandwidth is infinite."""

    baseline: Baseline
    index_width: float
    by_stratum: bool
    index: Floats
    strata: Ints
    counts: Floats
    limits: Floats
    sharpening: Sharpening

    def period_ratios(self, index: Floats, strata: Ints) -> Floats:
        """Patients × periods: the hazard as a multiple of the stratum's baseline."""
        periods = len(self.baseline.period_rank)
        if np.isinf(self.index_width):
            return np.repeat(np.exp(self.baseline.log_ratio(index))[:, None], periods, axis=1)
        index = np.clip(index, *self.limits)
        points, targets = self.index / self.index_width, index / self.index_width
        sums = local_counts(points, self.counts, targets)
        if self.by_stratum:
            own = local_counts_within(points, self.strata, self.counts, targets, strata)
            sums = borrow(own, sums, self.baseline.borrowing[strata])
        ratio = self.sharpening.apply(observed_ratio(sums), self.baseline.period_rank)
        return ratio * np.exp(self.baseline.log_ratio(index))[:, None]

    def cumulative_hazard(self, ratios: Floats, strata: Ints, times: Floats) -> Floats:
        edges = self.baseline.period_edges
        steps = np.searchsorted(self.baseline.times, times, "right")
        period = np.maximum(np.searchsorted(edges, steps) - 1, 0)
        hazard = np.empty((len(ratios), len(times)))
        for stratum in np.unique(strata):
            cumulative, members = self.baseline.cumulative[stratum], strata == stratum
            own = ratios[members]
            completed = np.zeros_like(own)
            np.cumsum((own * np.diff(cumulative[edges]))[:, :-1], axis=1, out=completed[:, 1:])
            hazard[members] = completed[:, period] + own[:, period] * (
                cumulative[steps] - cumulative[edges[period]]
            )
        return hazard

    def restricted_mean(self, ratios: Floats, strata: Ints, horizon: float) -> Floats:
        """Exact for up to 200 event times; beyond, the curve is read midway between that many knots."""
        times = np.append(0.0, self.baseline.times[self.baseline.times < horizon])
        knots = np.append(times[:: 1 + (len(times) - 2) // _MEAN_TIME_KNOTS], horizon)
        middle, length = (knots[:-1] + knots[1:]) / 2, np.diff(knots)
        blocks = (
            slice(start, start + _PATIENTS_PER_BLOCK) for start in range(0, len(ratios), _PATIENTS_PER_BLOCK)
        )
        survival = (np.exp(-self.cumulative_hazard(ratios[rows], strata[rows], middle)) for rows in blocks)
        return np.concatenate([(curves * length).sum(axis=1) for curves in survival])


def fit_surface(
    sample: Sample, index: Floats, exposure: Exposure, smoothing: Smoothing, sharpening: Sharpening
) -> Surface:
    index_width, time_width = rule_of_thumb(sample.n_events, index.shape[1])
    kept = slice(0 if np.isinf(smoothing.index) else None)
    counts = smooth_time(exposure.counts[kept], exposure.baseline, smoothing.time * time_width)
    return Surface(
        exposure.baseline,
        smoothing.index * index_width,
        smoothing.by_stratum and bool(sample.strata.any()),
        index[kept],
        sample.strata[kept],
        counts,
        np.quantile(index, INDEX_QUANTILES, axis=0),
        sharpening,
    )
