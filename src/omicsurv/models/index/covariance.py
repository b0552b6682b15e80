"""The sandwich covariance of the coefficients."""

import numpy as np
from scipy.linalg import null_space

from omicsurv._kernels.index_equations import COHORT_PATIENTS, IndexEquations
from omicsurv._kernels.index_solver import ANCHOR_STRENGTH
from omicsurv._kernels.smoothing import kernel_sums
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.foundations.redundancy import centre_within
from omicsurv.models.index.cox_link import cox_direction_covariance
from omicsurv.models.index.equations import Equations, anchors
from omicsurv.models.index.sample import Sample

LONGEST_DIFFERENCE = 0.3  # radians


def coefficient_covariance(sample: Sample, directions: Floats, equations: Equations) -> Floats:
    """Of the coefficients, index by index. It counts the error in scaling each index to unit variance."""
    n, (d, p) = len(sample), directions.shape
    index = sample.index(directions)
    influence = -(index[:, :, None] * index[:, None, :] - np.eye(d)) @ directions / (2 * n)
    spread = influence.reshape(n, -1)
    if d < p and not equations.is_cox:
        turns = _direction_influence(sample, directions, equations.on(sample, d))
        spread = np.pad(spread, ((0, len(turns) - n), (0, 0))) + turns
    covariance = spread.T @ spread
    if equations.is_cox:
        covariance += cox_direction_covariance(sample, directions[0])
    to_terms = np.kron(np.eye(d), sample.whitening)
    return to_terms @ covariance @ to_terms.T


def _direction_influence(sample: Sample, directions: Floats, kernel: IndexEquations) -> Floats:
    """How each patient turns the directions; further rows stand for the error of the anchors."""
    tangent = np.kron(np.eye(len(directions)), null_space(directions))
    scores = _patient_scores(sample, directions, kernel) @ tangent
    information = np.sum(kernel.score(directions)[1] ** 2) / directions.size + 1e-100

    # The equations are rough on a fine scale, so the slope is taken over about one standard error.
    size, axes = np.linalg.eigh(scores.T @ scores)
    steps = 1 / np.sqrt(np.maximum(size, LONGEST_DIFFERENCE**-2))

    def score_at(change: Floats) -> Floats:
        moved = nearest_orthonormal(directions + (tangent @ change).reshape(directions.shape))
        return kernel.score(moved)[0].ravel() @ tangent

    differences = [
        (score_at(-h * axis) - score_at(h * axis)) / (2 * h) for h, axis in zip(steps, axes.T, strict=True)
    ]
    held = anchors(sample, directions) @ tangent
    slope = np.transpose(differences) @ axes.T + information * (
        ANCHOR_STRENGTH * held.T @ held + 1e-8 * np.eye(len(axes))
    )
    scores = np.vstack([scores, ANCHOR_STRENGTH * np.sqrt(information) * held])
    return np.linalg.solve(slope, scores.T).T @ tangent.T


def _patient_scores(sample: Sample, directions: Floats, kernel: IndexEquations) -> Floats:
    """The estimating function's derivative by each case weight: as an event, and in others' risk sets."""
    events, slopes, residuals, mass = kernel.terms(directions)
    covariates, d = sample.covariates, len(directions)
    points = sample.index(directions) / kernel.mean_width
    shares = slopes / mass[:, None]
    values = np.hstack([shares, _outer_rows(shares, covariates[events] - residuals)])

    # Earliest first, the events whose risk sets hold a patient form a range that only grows.
    starts, stops = (bound[events] for bound in sample.risk_sets())
    patients = np.arange(len(sample))
    first = len(events) - np.searchsorted(starts, patients, "right")
    last = len(events) - np.searchsorted(stops, patients, "right")
    sums = kernel_sums(points[events][::-1], values[::-1], points[::-1], first[::-1], last[::-1])[::-1]
    scores = sums[:, d:] - _outer_rows(sums[:, :d], covariates)
    scores[events] += _outer_rows(slopes, residuals)
    if d == 1 and not kernel.published:
        along = np.zeros(len(sample))
        along[events] = slopes[:, 0] * (residuals @ directions[0])
        scores -= _regression_influence(sample, directions[0], along)
    return scores


def _regression_influence(sample: Sample, direction: Floats, along: Floats) -> Floats:
    """The score loses its part `along` the index, times each stratum's regression of the terms on it."""
    strata = sample.strata
    centred = centre_within(sample.covariates, strata)
    index = centred @ direction
    share = np.bincount(strata, along) / (COHORT_PATIENTS + np.bincount(strata, index**2))
    return (share[strata] * index)[:, None] * centred


def _outer_rows(left: Floats, right: Floats) -> Floats:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
