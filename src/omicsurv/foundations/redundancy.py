"""Covariate terms that some set of patients cannot tell apart."""

from itertools import compress
from typing import Any

import numpy as np
from scipy.linalg import qr

from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.errors import FitWarning, listed, notify


def centre_within(values: Floats, strata: Ints) -> Floats:
    """Subtract each stratum's column means."""
    if not strata.any():
        return values - values.mean(axis=0)
    sums = np.zeros((strata.max() + 1, values.shape[1]))
    np.add.at(sums, strata, values)
    return values - sums[strata] / np.bincount(strata)[strata, None]


def refuse_redundant(covariates: Floats, terms: list[Any], strata: Ints) -> None:
    """Refuse terms that are constant within strata, or that the terms before them determine."""
    n, count = covariates.shape
    if count >= n:
        raise ValueError(f"There are {count} covariate terms but only {n} patients (n_samples = {n}).")
    if not strata.any() and _plainly_independent(covariates):
        return
    centred = centre_within(covariates, strata)
    spread = np.linalg.norm(centred, axis=0)
    within = " within each stratum" if strata.any() else ""
    if (constant := spread <= 1e-13 * np.linalg.norm(covariates, axis=0)).any():
        names = [terms[j] for j in np.flatnonzero(constant)]
        raise ValueError(f"Covariate(s) {listed(names)} are constant{within}. Leave them out.")
    if (collinear := np.abs(np.diagonal(np.linalg.qr(centred / spread, mode="r"))) < 1e-6).any():
        names = [terms[j] for j in np.flatnonzero(collinear)]
        raise ValueError(
            f"Covariate(s) {listed(names)} are collinear with the others{within}. Leave them out."
        )


def _plainly_independent(covariates: Floats) -> bool:
    """Settles the usual case from the raw moments, with no copy of the data."""
    sums, products = np.ones(len(covariates)) @ covariates, covariates.T @ covariates
    size = np.sqrt(products.diagonal()) + 1e-150
    scatter = products - np.outer(sums, sums / len(covariates))
    return bool(np.isfinite(size).all() and np.linalg.eigvalsh(scatter / size / size[:, None])[0] > 1e-8)


def independent_columns(values: Floats, weights: Floats) -> Floats:
    """Without the columns that are constant or redundant among the patients with weight."""
    present = values[weights > 0]
    centred = present - present.mean(axis=0)
    spread = np.linalg.norm(centred, axis=0)
    varying = np.flatnonzero(spread > 1e-12 * np.linalg.norm(present, axis=0))
    if len(varying) < 2:
        return values[:, varying]
    triangle, pivots = qr(centred[:, varying] / spread[varying], mode="r", pivoting=True)
    return values[:, np.sort(varying[pivots[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-6)]])]


def flat_directions(whitened: Floats, to_coef: Floats) -> tuple[Floats, Bools]:
    """The directions in which some patients do not vary, and the coefficients that those move.

    `whitened` is terms × these patients, from rows that are orthonormal over the whole cohort.
    `to_coef` takes coefficients on it to those of the terms.
    """
    centred = whitened - whitened[:, :1]
    variances, axes = np.linalg.eigh(centred @ centred.T)
    flat = axes[:, variances < 1e-13]
    return flat, np.linalg.norm(to_coef @ flat, axis=1) > 1e-6 * np.linalg.norm(to_coef, axis=1)


def undetermined_terms(whitened: Floats, to_coef: Floats, event: Bools) -> Bools:
    """The terms that can move together without changing any event's fit."""
    rows = np.flatnonzero(event)
    # A few of the events usually fix every term already.
    for some in (rows[: 20 * len(whitened)], rows):
        if not (loose := flat_directions(whitened[:, some], to_coef)[1]).any():
            break
    return loose


def notify_undetermined(terms: list[Any], loose: Bools) -> None:
    if loose.any():
        notify(
            f"The events do not determine {listed(list(compress(terms, loose)))}, as when a group has no "
            "event or one patient stands far out. Those estimates may be arbitrary, and their errors are "
            "withheld.",
            FitWarning,
        )
