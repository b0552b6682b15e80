"""Internal folds that depend on the data alone: not on the run, the order of rows or columns, or units."""

from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.outcome import Outcome


def canonical_order(row_summary: Floats, outcome: Outcome | None = None, strata: Ints | None = None) -> Ints:
    """Sort patients by stratum, status, time, then a unit-free summary of their row.

    A row's sum of squared standardised values serves as the summary.
    """
    keys: list[np.ndarray] = [row_summary]
    if outcome is not None:
        keys += [outcome.time, outcome.event]
    if strata is not None:
        keys.append(canonical_strata(strata, row_summary)[strata])
    return np.lexsort(keys)


def canonical_strata(strata: Ints, row_summary: Floats) -> Ints:
    """Each stratum's rank by size and content, since its name must not matter."""
    order = np.lexsort((np.bincount(strata, row_summary**2), -np.bincount(strata)))
    return np.argsort(order)


def originals(row_summary: Floats, outcome: Outcome) -> Ints:
    """For each patient, the one row that stands for all their copies. Split apart, copies would leak.

    Rows that are equal but differ in outcome are equal by chance, as with a few discrete covariates.
    """
    order = np.argsort(row_summary, kind="stable")
    rising = row_summary[order]
    is_new = np.append(True, np.diff(rising) > 1e-12 * np.abs(rising[1:]))
    group = np.cumsum(is_new) - 1
    first = order[is_new][group]
    differs = (outcome.time[first] != outcome.time[order]) | (outcome.event[first] != outcome.event[order])
    return np.where(np.bincount(group, differs)[group] > 0, order, first)[np.argsort(order)]


def deal_folds(order: Ints, n_folds: int) -> Ints:
    """Each patient's fold, dealt like cards along `order`, which balances strata, events and times."""
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def seed_from(random_state: Any) -> int:
    """One number from which every task derives its own stream, as `default_rng([seed, task])`."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**63))
