"""Training data as the kernels want it: whitened, in a canonical order, with time on its rank scale."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.folds import canonical_strata
from omicsurv.foundations.outcome import Outcome
from omicsurv.foundations.redundancy import undetermined_terms
from omicsurv.models.index.clusters import Clusters

MIN_EVENTS = 3
LONE_SHARE = 0.8


@dataclass(frozen=True)
class Layout:
    """The terms that enter the indices.

    The coefficients may be held to `constraint @ free`. Each row of `blocks` marks the free
    coefficients that belong to one stratum.
    """

    terms: list[Any]
    values: Floats
    constraint: Floats | None = None
    blocks: Floats | None = None


@dataclass(frozen=True)
class Sample:
    """Patients sorted by stratum, latest first. Directions are d × p and act on `covariates`."""

    covariates: Floats
    outcome: Outcome
    strata: Ints
    rank: Floats
    rows: Ints  # each patient's row in X
    stratum_codes: Ints  # from the codes of a Design to those of `strata`
    centre: Floats
    whitening: Floats  # terms × p
    block_maps: Floats  # directions @ block_maps[s] keeps stratum s's own coefficients alone
    clusters: Clusters

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_events(self) -> int:
        return int(np.count_nonzero(self.outcome.event))

    def index(self, directions: Floats) -> Floats:
        return self.covariates @ directions.T

    def whiten(self, values: Floats) -> Floats:
        return (values - self.centre) @ self.whitening

    def take(self, patients: Ints) -> "Sample":
        """Some patients, given in rising order."""
        return replace(
            self,
            covariates=self.covariates[patients],
            outcome=self.outcome.take(patients),
            strata=self.strata[patients],
            rank=self.rank[patients],
            rows=self.rows[patients],
            clusters=self.clusters.take(patients),
        )

    def dealing_order(self) -> Ints:
        return np.lexsort((self.outcome.event, self.strata))

    def risk_sets(self) -> tuple[Ints, Ints]:
        """Each patient's risk set is the rows from the first array up to, not including, the second."""
        time = self.outcome.time
        ends = np.flatnonzero(np.append((np.diff(time) != 0) | (np.diff(self.strata) != 0), True)) + 1
        return np.searchsorted(self.strata, self.strata), np.repeat(ends, np.diff(ends, prepend=0))

    def undetermined_terms(self) -> Bools:
        """Those on which the events are silent, and those that rest on one patient."""
        whitened = self.covariates.T / np.sqrt(len(self))
        pulls = np.square(self.whitening @ whitened)
        is_lone = pulls.max(axis=1) > LONE_SHARE * pulls.sum(axis=1)
        return is_lone | undetermined_terms(whitened, self.whitening, self.outcome.event)

    def bounded_covariates(self) -> Floats:
        """Far patients are drawn in along their own direction, so that none rules a second moment."""
        limit = np.sqrt(self.covariates.shape[1]) + 2
        length = np.linalg.norm(self.covariates, axis=1, keepdims=True)
        return self.covariates * (limit / np.maximum(length, limit))


def prepare_sample(layout: Layout, outcome: Outcome, strata: Ints) -> Sample:
    centre = layout.values.mean(axis=0)
    free = layout.values - centre
    if layout.constraint is not None:
        free = free @ layout.constraint
    whitening = _inverse_root(free)
    covariates = free @ whitening
    distance = np.einsum("ij,ij->i", covariates, covariates)
    stratum_codes = canonical_strata(strata, distance)
    rows = np.lexsort((distance, outcome.event, -outcome.time, stratum_codes[strata]))
    outcome = outcome.take(rows)

    p = len(whitening)
    blocks = np.empty((0, p)) if layout.blocks is None else layout.blocks
    block_maps = (whitening.T * blocks[:, None, :]) @ np.linalg.inv(whitening.T)
    if layout.constraint is not None:
        whitening = layout.constraint @ whitening
    sorted_strata = stratum_codes[strata[rows]]
    rank = _rank_among_events(outcome)
    return Sample(
        covariates[rows],
        outcome,
        sorted_strata,
        rank,
        rows,
        stratum_codes,
        centre,
        whitening,
        block_maps,
        Clusters.of(layout.values, covariates).take(rows),
    )


def _inverse_root(centred: Floats) -> Floats:
    """The symmetric whitening of the standardised columns, which no order or unit of theirs changes."""
    covariance = centred.T @ centred / len(centred)
    sd = np.sqrt(np.diagonal(covariance))
    values, vectors = np.linalg.eigh(covariance / np.maximum(np.outer(sd, sd), 1e-300))
    if values[0] < 1e-13 * values[-1]:
        raise ValueError(
            f"The {len(sd)} terms of the survival model are collinear among these {len(centred)} patients. "
            "Use fewer factors or covariates."
        )
    return (vectors / np.sqrt(values)) @ vectors.T / sd[:, None]


def _rank_among_events(outcome: Outcome) -> Floats:
    event_times = np.sort(outcome.time[outcome.event])
    earlier, through = (np.searchsorted(event_times, outcome.time, side) for side in ("left", "right"))
    return (earlier + through) / (2 * len(event_times))
