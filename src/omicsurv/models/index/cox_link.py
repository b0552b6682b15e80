"""The Cox model: the link that a kernel must beat, and that guides it."""

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.cox import CoxFit, fit_cox
from omicsurv.models.index.sample import Sample


def cox_fit(sample: Sample, terms: Floats, weights: Floats | None = None) -> CoxFit:
    # The ridge, worth about one event, keeps the slope finite when the terms order the events perfectly.
    return fit_cox(terms, sample.outcome, weights=weights, strata=sample.strata, ridge=0.25)


def cox_slope(sample: Sample, index: Floats, weights: Floats | None = None) -> Floats:
    return cox_fit(sample, index, weights).coef


def cox_direction(sample: Sample, weights: Floats | None = None) -> Floats:
    coef = cox_slope(sample, sample.covariates, weights)
    length = np.linalg.norm(coef)
    return (coef / length if length > 1e-12 else np.eye(len(coef))[0])[None]


def cox_direction_covariance(sample: Sample, direction: Floats) -> Floats:
    """From the inverse information, which unlike a sandwich holds for rare levels and tiny strata."""
    fit = cox_fit(sample, sample.covariates)
    along = np.outer(direction, direction)
    turn = (np.eye(len(direction)) - along) / (np.linalg.norm(fit.coef) + 1e-12)
    across = turn @ np.where(np.isfinite(fit.covariance), fit.covariance, 0.0) @ turn
    # Noise makes up this share of the fitted index. It lengthens the coefficients that `turn` divides by,
    # and takes half as much from the true terms' part in an index of unit variance.
    noise = min(np.trace(across), 0.5)
    return across / (1 - noise) + (noise / 2) ** 2 * along
