"""Judging a smoothing of the hazard, with every patient left out of their own kernel sums."""

from collections.abc import Sequence

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.equations import rule_of_thumb
from omicsurv.models.index.exposure import Exposure
from omicsurv.models.index.local_counts import (
    borrow,
    local_counts,
    local_counts_within,
    observed_ratio,
    smooth_time,
)
from omicsurv.models.index.sample import Sample
from omicsurv.models.index.surface import Sharpening, Smoothing

POWERS = tuple(np.linspace(0.7, 1.5, 17).tolist())


def smoothing_likelihoods(
    sample: Sample,
    index: Floats,
    exposure: Exposure,
    index_multipliers: Sequence[float],
    time_multipliers: Sequence[float],
    by_stratum: bool = False,
) -> dict[Smoothing, float]:
    """The log-likelihood of each smoothing, the Cox model included."""
    index_width, time_width = rule_of_thumb(sample.n_events, index.shape[1])
    counts, baseline = exposure.counts, exposure.baseline
    events, expected = np.flatnonzero(counts[:, 0]), np.ascontiguousarray(counts[:, 1])
    start = exposure.log_likelihood + expected.sum()
    likelihoods = {Smoothing(): float(exposure.log_likelihood)}
    for multiplier in index_multipliers:
        for separate, sums in _left_out_sums(
            sample, index / (multiplier * index_width), exposure, by_stratum
        ).items():
            for time in time_multipliers:
                ratio = observed_ratio(smooth_time(sums, baseline, time * time_width))
                value = start + np.log(ratio.take(events)).sum() - np.vdot(ratio, expected)
                likelihoods[Smoothing(multiplier, time, separate)] = float(value)
    return likelihoods


def fit_sharpening(sample: Sample, index: Floats, exposure: Exposure, smoothing: Smoothing) -> Sharpening:
    """A Poisson regression of each patient's events on the log ratio that the others give."""
    if np.isinf(smoothing.index):
        return Sharpening()
    index_width, time_width = rule_of_thumb(sample.n_events, index.shape[1])
    sums = _left_out_sums(sample, index / (smoothing.index * index_width), exposure, smoothing.by_stratum)
    log_ratio = np.log(
        observed_ratio(
            smooth_time(sums[smoothing.by_stratum], exposure.baseline, smoothing.time * time_width)
        )
    )
    observed, expected = exposure.counts[:, 0], exposure.counts[:, 1]
    events, at_events = observed.sum(axis=0), np.vdot(observed, log_ratio)

    def levels(power: float) -> Floats:
        return events / np.einsum("ij,ij->j", expected, np.exp(power * log_ratio))

    def deviance(power: float) -> float:
        return -power * at_events - events @ np.log(levels(power))

    power = min(POWERS, key=deviance)
    return Sharpening(power, tuple(exposure.baseline.period_rank.tolist()), tuple(levels(power).tolist()))


def _left_out_sums(
    sample: Sample, points: Floats, exposure: Exposure, by_stratum: bool
) -> dict[bool, Floats]:
    """Over the cohort and, if asked for, within strata."""
    counts, strata = exposure.counts, sample.strata
    sums: dict[bool, Floats] = {False: local_counts(points, counts, points) - counts}
    if by_stratum and strata.any():
        own = local_counts_within(points, strata, counts, points, strata) - counts
        sums[True] = borrow(own, sums[False], exposure.baseline.borrowing[strata])
    return sums
