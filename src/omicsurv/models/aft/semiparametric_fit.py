"""Fitting the AFT model whose error law is left free."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels import buckley_james
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft import gehan, rank_inference
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.residual_law import fit_residual_law
from omicsurv.models.aft.sample import Sample

METHODS = ("buckley-james", "gehan")
# The root-mean-square change in the fitted log times at which steps count as equal.
_TOLERANCE = 1e-8


@dataclass(frozen=True)
class Slopes:
    """Coefficients on a sample's columns, and how the search for them ended."""

    coef: Floats
    steps: int = 0
    converged: bool = True
    cycle_length: int = 1
    cycle_spread: float = 0.0
    gehan_slope: Floats | None = None


@dataclass(frozen=True)
class SemiparametricFit(AFTFit):
    """`cycle_spread` is for each coefficient, a bound on how far the averaged steps lay from their mean."""

    steps: int
    cycle_length: int
    cycle_spread: Floats


def fit_slopes(sample: Sample, method: str) -> Slopes:
    start = sample.least_squares()
    if not len(start):
        return Slopes(start)
    tolerance = _TOLERANCE * np.sqrt(sample.weights.sum())
    coef, end = buckley_james.fit(
        sample.columns, sample.log_time, sample.event, sample.weights, start, tolerance
    )
    if method == "buckley-james":
        return Slopes(coef, end["steps"], end["settled"], end["period"], end["spread"])
    # The smoothing matrix is the covariance that least squares would have, so it has no units.
    smoothing = _robust_spread(sample, sample.residuals(coef)) ** 2 * np.eye(len(coef))
    solution = gehan.solve_gehan(
        sample.columns.T, sample.log_time, sample.event, smoothing, coef, sample.weights
    )
    return Slopes(solution.coef, solution.steps, solution.converged, gehan_slope=solution.slope)


def _robust_spread(sample: Sample, residual: Floats) -> float:
    """The lesser of the standard deviation and its estimate from the quartiles, unless those are equal."""
    low, high = np.quantile(residual, [0.25, 0.75], weights=sample.weights, method="inverted_cdf")
    spread = max(sample.spread(residual), 1e-6)
    return min(spread, (high - low) / 1.349) if high - low > 1e-3 * spread else spread


def fit_semiparametric(sample: Sample, method: str, inference: bool = False) -> SemiparametricFit:
    slopes = fit_slopes(sample, method)
    residual, coef = sample.residuals(slopes.coef), sample.to_coef @ slopes.coef
    centre, law = fit_residual_law(residual, sample.event, sample.weights)
    covariance, p = None, None
    if inference and len(coef):
        if slopes.gehan_slope is None:
            inner = rank_inference.buckley_james_covariance(sample, slopes.coef)
        else:
            variance = gehan.score_variance(sample.columns.T, residual, sample.event, sample.weights)
            inner = rank_inference.sandwich(sample, slopes.gehan_slope, variance)
        covariance, p = sample.to_coef @ inner @ sample.to_coef.T, rank_inference.global_p(sample, method)
    return SemiparametricFit(
        coef,
        float(centre - sample.mean @ coef),
        law,
        slopes.converged,
        covariance,
        p,
        slopes.steps,
        slopes.cycle_length,
        slopes.cycle_spread * np.linalg.norm(sample.to_coef, axis=1),
    )
