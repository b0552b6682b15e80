"""Fitting the AFT model whose error law is left free."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv._kernels import buckley_james
from omicsurv._kernels.residual_sets import RiskSets
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft import gehan, rank_inference
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.likelihood_search import Search
from omicsurv.models.aft.residual_law import ResidualLaw, fit_residual_law
from omicsurv.models.aft.sample import Sample

METHODS = ("buckley-james", "gehan")
# The root-mean-square change in the fitted log times at which steps count as equal.
_TOLERANCE = 1e-8
_NEWTON_STEPS = 300
# In larger cohorts the Gehan smoothing narrows, so that each event still meets a fixed number of neighbours.
_FULL_SMOOTHING_PATIENTS = 500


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

    law: ResidualLaw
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
    slopes = Slopes(coef, end["steps"], end["settled"], end["period"], end["spread"])
    if not slopes.converged or (sample.leverage * sample.weights * ~sample.event).max() > 0.9:
        slopes = _solve_by_newton(sample, slopes, tolerance)
    if method == "buckley-james":
        return slopes
    coef = slopes.coef
    # The smoothing matrix is the covariance that least squares would have, so it has no units.
    narrowing = min(1.0, _FULL_SMOOTHING_PATIENTS / sample.weights.sum())
    smoothing = narrowing * _robust_spread(sample, sample.residuals(coef)) ** 2 * np.eye(len(coef))
    solution = gehan.solve_gehan(
        sample.columns.T, sample.log_time, sample.event, smoothing, coef, sample.weights
    )
    return Slopes(solution.coef, solution.steps, solution.converged, gehan_slope=solution.slope)


def _solve_by_newton(sample: Sample, plain: Slopes, tolerance: float) -> Slopes:
    """Plain steps crawl where censored patients hold most of a covariate's spread, as an outlier does.

    The log-normal fit is not misled by those patients, so this starts from it.
    """
    coef, damping, before = Search(sample).best("lognormal").theta[1:-3], 1.0, np.zeros_like(plain.coef)
    for steps in range(1, _NEWTON_STEPS + 1):
        residual = sample.residuals(coef)
        sets = RiskSets(residual, sample.event, sample.weights)
        imputed = np.where(sample.event, residual, sets.beyond[sets.passed])
        score = sample.columns @ (sample.weights * imputed)
        step = rank_inference.invert(rank_inference.buckley_james_slope(sample, sets)) @ score
        # The score jumps, so steps that turn back are shortened until they close in on its change of sign.
        if score @ before < 0:
            damping /= 2
        coef, before = coef + damping * step, step
        if damping**2 * (step @ score) <= tolerance**2:
            return Slopes(coef, plain.steps + steps)
    return replace(plain, converged=False)


def _robust_spread(sample: Sample, residual: Floats) -> float:
    """The lesser of the standard deviation and its estimate from the quartiles, unless those are equal."""
    low, high = np.quantile(residual, [0.25, 0.75], weights=sample.weights, method="inverted_cdf")
    spread = max(sample.spread(residual), 1e-6)
    return min(spread, (high - low) / 1.349) if high - low > 1e-4 else spread


def fit_semiparametric(sample: Sample, method: str, inference: bool = False) -> SemiparametricFit:
    inference = inference and len(sample.columns) > 0
    p = rank_inference.global_p(sample, method) if inference else None
    slopes = fit_slopes(sample, method)
    residual, coef = sample.residuals(slopes.coef), sample.to_coef @ slopes.coef
    sets = RiskSets(residual, sample.event, sample.weights)
    centre, law = fit_residual_law(sets)
    covariance = None
    if inference:
        slope = slopes.gehan_slope
        if slope is None:
            slope = rank_inference.buckley_james_slope(sample, sets)
        covariance = rank_inference.sandwich(sample, sets, method, slope)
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
