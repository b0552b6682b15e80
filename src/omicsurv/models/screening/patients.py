"""The patients of a screen, and running a compiled loop over their genes."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from omicsurv._kernels.gene_batch import ENDINGS, FIT_DTYPE, GENES_PER_BATCH
from omicsurv._kernels.threads import thread_count
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.outcome import Outcome

GeneLoop = Callable[[Ints], np.ndarray]
# Python notices Ctrl-C only between calls of a kernel.
_SECONDS_PER_CALL = 0.25


@dataclass(frozen=True)
class Patients:
    """Those at risk of an event, by time with events first, each counting once.

    `rows` are their rows in the genes. `covariates` are centred, uncorrelated and of unit variance.
    """

    rows: Ints
    outcome: Outcome
    covariates: Floats


def gather_patients(outcome: Outcome, covariates: Floats | None, weights: Floats | None = None) -> Patients:
    """A weight repeats its patient. Covariates that are redundant among those kept are dropped."""
    counts = np.ones(len(outcome)) if weights is None else np.asarray(weights, dtype=float)
    if counts.shape != (len(outcome),) or not ((counts >= 0) & (counts == np.round(counts))).all():
        raise ValueError("weights must hold a whole number, of at least 0, for each patient.")
    order = np.lexsort((~outcome.event, outcome.time))
    rows = np.repeat(order, (counts * outcome.informative)[order].astype(np.int64))
    if not outcome.event[rows].any():
        raise ValueError("There is no event among the patients.")
    values = np.empty((len(rows), 0)) if covariates is None else covariates[rows]
    kept = outcome.take(rows)
    return Patients(rows, kept, _whiten(values[:, np.ptp(values, axis=0) > 0], kept))


def _whiten(covariates: Floats, outcome: Outcome) -> Floats:
    """The axes follow from the outcome, so that they do not depend on how the covariates were coded."""
    if not covariates.shape[1]:
        return covariates
    centred = covariates - covariates.mean(axis=0)
    basis = orth(centred / np.abs(centred).max(axis=0), 1e-8)
    emphasis = np.sqrt(np.searchsorted(outcome.time, outcome.time) + outcome.event / 2)
    return np.sqrt(len(basis)) * basis @ np.linalg.eigh((basis.T * emphasis) @ basis)[1]


def run_loop(loop: GeneLoop, n_genes: int) -> np.ndarray:
    """Every gene's fit. Calls take whole batches, so their lengths do not change any result."""
    fits = np.empty(n_genes, dtype=FIT_DTYPE)
    first, batches = 0, 1
    while first < n_genes:
        end, started = min(first + batches * GENES_PER_BATCH * thread_count(), n_genes), time.perf_counter()
        fits[first:end] = loop(np.arange(first, end))
        growth = _SECONDS_PER_CALL / max(time.perf_counter() - started, _SECONDS_PER_CALL / 64)
        first, batches = end, max(1, int(batches * growth))
    return fits


def statuses(fits: np.ndarray) -> np.ndarray:
    return np.array(ENDINGS, dtype=object)[fits["ending"]]
