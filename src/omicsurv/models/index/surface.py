"""The hazard by stratum, time and index: a kernel Nelson-Aalen estimate, guided by a Cox model.

The Cox hazard is multiplied by the kernel-smoothed ratio of observed to expected events. That removes
most of the kernel's flattening of steep links, and leaves the Cox model at an infinite bandwidth.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.smoothing import kernel_sums
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.index.equations import rule_of_thumb
from omicsurv.models.index.exposure import Baseline, Exposure
from omicsurv.models.index.sample import Sample

# Added to both observed and expected events, so that empty neighbourhoods keep the Cox hazard.
PRIOR_EVENTS = 0.25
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
class Surface:
    """Holds the training patients' indices and counts, unless the bandwidth is infinite."""

    baseline: Baseline
    index_width: float
    by_stratum: bool
    index: Floats
    strata: Ints
    counts: Floats
    limits: Floats

    def period_ratios(self, index: Floats, strata: Ints) -> Floats:
        """Patients × periods: the hazard as a multiple of the stratum's baseline."""
        periods = len(self.baseline.period_rank)
        if np.isinf(self.index_width):
            return np.repeat(np.exp(self.baseline.log_ratio(index))[:, None], periods, axis=1)
        index = np.clip(index, *self.limits)
        points, targets = self.index / self.index_width, index / self.index_width
        sums = _sums(points, self.counts, targets)
        if self.by_stratum:
            own = _sums_within(points, self.strata, self.counts, targets, strata)
            sums = _borrow(own, sums, self.baseline.borrowing[strata])
        return _ratio(sums) * np.exp(self.baseline.log_ratio(index))[:, None]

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


def fit_surface(sample: Sample, index: Floats, exposure: Exposure, smoothing: Smoothing) -> Surface:
    index_width, time_width = rule_of_thumb(sample.n_events, index.shape[1])
    kept = slice(0 if np.isinf(smoothing.index) else None)
    counts = _smooth_time(exposure.counts[kept], exposure.baseline, smoothing.time * time_width)
    return Surface(
        exposure.baseline,
        smoothing.index * index_width,
        smoothing.by_stratum and bool(sample.strata.any()),
        index[kept],
        sample.strata[kept],
        counts,
        np.quantile(index, INDEX_QUANTILES, axis=0),
    )


def smoothing_likelihoods(
    sample: Sample,
    index: Floats,
    exposure: Exposure,
    index_multipliers: Sequence[float],
    time_multipliers: Sequence[float],
    by_stratum: bool = False,
) -> dict[Smoothing, float]:
    """The log-likelihood of each smoothing, with every patient left out of their own kernel sums."""
    index_width, time_width = rule_of_thumb(sample.n_events, index.shape[1])
    counts, baseline, strata = exposure.counts, exposure.baseline, sample.strata
    events, expected = np.flatnonzero(counts[:, 0]), np.ascontiguousarray(counts[:, 1])
    start = exposure.log_likelihood + expected.sum()
    likelihoods = {Smoothing(): float(exposure.log_likelihood)}
    for multiplier in index_multipliers:
        points = index / (multiplier * index_width)
        pooled = _sums(points, counts, points) - counts
        candidates = {False: pooled}
        if by_stratum and strata.any():
            own = _sums_within(points, strata, counts, points, strata) - counts
            candidates[True] = _borrow(own, pooled, baseline.borrowing[strata])
        for separate, sums in candidates.items():
            for time in time_multipliers:
                ratio = _ratio(_smooth_time(sums, baseline, time * time_width))
                value = start + np.log(ratio.take(events)).sum() - np.vdot(ratio, expected)
                likelihoods[Smoothing(multiplier, time, separate)] = float(value)
    return likelihoods


def _sums(points: Floats, counts: Floats, targets: Floats, *ranges: Ints) -> Floats:
    sums = kernel_sums(points, counts.reshape(len(counts), -1), targets, *ranges)
    return sums.reshape(len(targets), 2, -1)


def _sums_within(points: Floats, strata: Ints, counts: Floats, targets: Floats, wanted: Ints) -> Floats:
    order = np.argsort(wanted, kind="stable")
    starts, stops = (np.searchsorted(strata, wanted[order], side) for side in ("left", "right"))
    return _sums(points, counts, targets[order], starts, stops)[np.argsort(order)]


def _borrow(own: Floats, pooled: Floats, share: Floats) -> Floats:
    return own + share[:, None, None] * (pooled - own)


def _smooth_time(counts: Floats, baseline: Baseline, width: float) -> Floats:
    rank = baseline.period_rank
    kernel = np.exp(-0.5 * ((rank[:, None] - rank) / width) ** 2)
    return (counts.reshape(-1, len(rank)) @ kernel).reshape(counts.shape)


def _ratio(sums: Floats) -> Floats:
    padded = np.maximum(sums, 0.0)
    padded += PRIOR_EVENTS
    return padded[:, 0] / padded[:, 1]
