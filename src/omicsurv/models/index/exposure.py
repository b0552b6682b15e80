"""Observed and expected events by patient and period, under a Cox model that the kernel then corrects."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.index.cox_link import cox_slope
from omicsurv.models.index.sample import Sample

MAX_PERIODS = 20
MAX_LOG_RATIO = 30.0
# A stratum with no event borrows this many from the cohort; one with HALF_BORROWING events, half as many.
BORROWED_EVENTS, HALF_BORROWING = 15.0, 25.0


@dataclass(frozen=True)
class Baseline:
    """Breslow's cumulative hazard in each stratum: column k holds it after k of the event times."""

    times: Floats
    cumulative: Floats
    period_edges: Ints  # columns of `cumulative`
    period_rank: Floats
    borrowing: Floats  # the weight that each stratum gives to patients of the others
    slope: Floats

    def log_ratio(self, index: Floats) -> Floats:
        return np.clip(index @ self.slope, -MAX_LOG_RATIO, MAX_LOG_RATIO)


@dataclass(frozen=True)
class Exposure:
    """`counts` is patients × 2 × periods: observed, then expected."""

    baseline: Baseline
    counts: Floats
    log_likelihood: float

    def residuals(self) -> Floats:
        return self.counts[:, 0] - self.counts[:, 1]


def expose(sample: Sample, index: Floats, slope: Floats, weights: Floats | None = None) -> Exposure:
    weights = np.ones(len(sample)) if weights is None else weights
    event, strata = sample.outcome.event, sample.strata
    times, first, tied = np.unique(sample.outcome.time[event], return_index=True, return_counts=True)
    steps = np.searchsorted(times, sample.outcome.time, "right")
    edges = _period_edges(sample.rank[event][first], sample.n_events)
    period_rank = (np.cumsum(tied)[edges[1:] - 1] - np.add.reduceat(tied, edges[:-1]) / 2) / tied.sum()

    log_ratio = np.clip(index @ slope, -MAX_LOG_RATIO, MAX_LOG_RATIO)
    risk, deaths = weights * np.exp(log_ratio), weights * event
    jumps, borrowing = _borrowed_jumps(strata, steps, risk, deaths, len(sample.stratum_codes), len(times))
    cumulative = np.cumsum(jumps, axis=1)

    counts = np.zeros((len(sample), 2, len(edges) - 1))
    counts[event, 0, np.searchsorted(edges, steps[event]) - 1] = weights[event]
    reached = cumulative[strata, steps]
    counts[:, 1] = np.diff(np.minimum(cumulative[:, edges][strata], reached[:, None]), axis=1) * risk[:, None]
    dead = deaths > 0
    likelihood = deaths[dead] @ (log_ratio[dead] + np.log(jumps[strata[dead], steps[dead]])) - risk @ reached
    return Exposure(
        Baseline(times, cumulative, edges, period_rank, borrowing, slope), counts, float(likelihood)
    )


def cox_exposure(sample: Sample, index: Floats) -> Exposure:
    """Under the Cox model that is fitted to these indices."""
    return expose(sample, index, cox_slope(sample, index))


def _period_edges(ranks: Floats, n_events: int) -> Ints:
    """Periods of about equally many events; tied times stay together."""
    periods = min(4 * int(np.ceil(0.6 * n_events ** (1 / 3))), MAX_PERIODS)
    changes = np.flatnonzero(np.diff(np.floor(ranks * periods + 1e-9))) + 1
    return np.concatenate([[0], changes, [len(ranks)]])


def _borrowed_jumps(
    strata: Ints, steps: Ints, risk: Floats, deaths: Floats, n_strata: int, n_times: int
) -> tuple[Floats, Floats]:
    cell, shape = strata * (n_times + 1) + steps, (n_strata, n_times + 1)
    died, left = (np.bincount(cell, mass, shape[0] * shape[1]).reshape(shape) for mass in (deaths, risk))
    at_risk = np.cumsum(left[:, ::-1], axis=1)[:, ::-1]
    events = died.sum(axis=1, keepdims=True)
    borrowing = np.minimum(BORROWED_EVENTS / (1 + (events / HALF_BORROWING) ** 2) / events.sum(), 1.0)
    borrowed_risk = at_risk.sum(axis=0) / _relative_hazards(died, at_risk)[:, None]
    died, at_risk = (
        died + borrowing * (died.sum(axis=0) - died),
        at_risk + borrowing * (borrowed_risk - at_risk),
    )
    return np.divide(died, at_risk, out=np.zeros(shape), where=at_risk > 0), borrowing[:, 0]


def _relative_hazards(died: np.ndarray, at_risk: np.ndarray) -> Floats:
    """Each stratum against the rest, by Mantel-Haenszel; shrunk towards 1, and all the way if |z| < 2.

    Borrowed patients are brought to this level. Otherwise they would take over as a stratum empties.
    """
    if len(died) == 1:
        return np.ones(1)
    share, deaths = at_risk / np.maximum(at_risk.sum(axis=0), 1e-300), died.sum(axis=0)
    own, rest = (died * (1 - share)).sum(axis=1), ((deaths - died) * share).sum(axis=1)
    chance = (share * (1 - share)) @ deaths / np.maximum((own - rest) ** 2, 1e-100)
    return (np.maximum(own, 0.5) / np.maximum(rest, 0.5)) ** np.maximum(1 - 4 * chance, 0.0)
