"""From factors and clinical covariates to the terms of stage 2."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.columns import Columns, Design
from omicsurv.foundations.errors import listed
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.index.sample import Layout

MIN_STRATUM_EVENTS = 10
MIN_EVENTS_PER_FACTOR = 2


@dataclass(frozen=True)
class Terms:
    """Each stratum's factors fill one block of terms, `block_of[stratum]`. The covariates come last."""

    block_of: Ints

    def values(self, factors: Floats, covariates: Floats, strata: Ints) -> Floats:
        blocks = np.zeros((len(factors), self.block_of.max() + 1, factors.shape[1]))
        blocks[np.arange(len(factors)), self.block_of[strata]] = factors
        return np.hstack([blocks.reshape(len(factors), -1), covariates])


def shared_terms(names: list[str], factors: Floats, columns: Columns, design: Design) -> tuple[Terms, Layout]:
    terms = Terms(np.zeros(len(columns.stratum_names), dtype=np.int64))
    return terms, Layout(
        _with_covariates(names, columns), terms.values(factors, design.covariates, design.strata)
    )


def per_stratum_terms(
    names: list[str], factors: Floats, columns: Columns, design: Design, outcome: Outcome
) -> tuple[Terms, Layout] | None:
    """None unless two strata have the events for coefficients of their own.

    The other strata keep the shared terms, whose coefficients are the mean of those, weighted by events.
    """
    q, n_covariates = len(names), len(columns.terms)
    events = np.bincount(design.strata, outcome.event)
    own = np.flatnonzero(events >= events_needed(q))
    if len(own) < 2:
        return None
    block_of = np.full(len(events), len(own))
    block_of[own] = np.arange(len(own))
    labels = [f"{columns.stratum_names[stratum]}:{name}" for stratum in own for name in names]
    constraint = None
    if len(own) < len(events):
        labels += names
        mixing = np.vstack([np.eye(len(own)), events[own] / events[own].sum()])
        constraint = block_diag(np.kron(mixing, np.eye(q)), np.eye(n_covariates))
    blocks = np.hstack([np.kron(np.eye(len(own)), np.ones(q)), np.zeros((len(own), n_covariates))])
    terms = Terms(block_of)
    values = terms.values(factors, design.covariates, design.strata)
    return terms, Layout(_with_covariates(labels, columns), values, constraint, blocks)


def events_needed(n_factors: int) -> int:
    return max(MIN_STRATUM_EVENTS, MIN_EVENTS_PER_FACTOR * n_factors)


def _with_covariates(labels: list[str], columns: Columns) -> list[Any]:
    strata = [columns.strata.name] if columns.strata else []
    if clashing := set(labels) & {*columns.terms, *strata}:
        raise ValueError(f"The column(s) {listed(clashing)} have the name of a factor. Rename them.")
    return [*labels, *columns.terms]
