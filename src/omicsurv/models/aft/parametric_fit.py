"""Fitting the AFT model with an error from the generalized F family."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.generalized_f import Form, prentice_form
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.families import FAMILIES, Family
from omicsurv.models.aft.generalized_f import GeneralizedF
from omicsurv.models.aft.likelihood_search import Peak, Search
from omicsurv.models.aft.rank_inference import global_p
from omicsurv.models.aft.sample import Sample


@dataclass(frozen=True)
class ParametricFit(AFTFit):
    """`log_likelihood` is that of T. `other_se` is for the intercept, scale, Q and P.

    `boundary` is None, "nested" where the fit is a limit that is itself a regular family (P = 0), or
    "degenerate" where the likelihood was still rising towards a law with an edge, a corner or no spread.
    """

    law: GeneralizedF
    log_likelihood: float
    n_parameters: int
    boundary: str | None
    other_se: Floats


def fit_parametric(sample: Sample, name: str, inference: bool = False) -> ParametricFit:
    family, search = FAMILIES[name], Search(sample)
    peak = search.best(name)
    coef = sample.to_coef @ peak.theta[1:-3]
    free = np.less(family.lower, family.upper)
    low, high = free & (peak.theta[-3:] <= family.lower), free & (peak.theta[-3:] >= family.upper)
    regular = np.array([False, True, False]) if family.form == Form.SCALED_F else low & [False, False, True]
    degenerate = peak.law.is_extreme or ((low | high) & ~regular).any()
    boundary = "degenerate" if degenerate else "nested" if (low | high).any() else None
    covariance, other_se, p = None, np.full(4, np.nan), None
    if inference:
        full = np.full((len(coef) + 4,) * 2, np.nan)
        if peak.converged and not degenerate:
            full = _covariance(sample, search, family, peak, free & ~low & ~high)
        covariance, variances = full[1:-3, 1:-3], full.diagonal()[[0, -3, -2, -1]]
        # What the family fixes, or the boundary holds, has no error.
        other_se = np.sqrt(np.where(variances > 0, variances, np.nan))
        p = global_p(sample, "buckley-james") if len(coef) else None
    return ParametricFit(
        coef,
        float(peak.theta[0] + search.centre - sample.mean @ coef),
        peak.law,
        peak.converged,
        covariance,
        p,
        float(-peak.loss - sample.weights @ (sample.event * sample.log_time)),
        len(coef) + 1 + int(free.sum()),
        boundary,
        other_se,
    )


def _covariance(sample: Sample, search: Search, family: Family, peak: Peak, estimated: Bools) -> Floats:
    """Of the intercept, coefficients, scale, Q and P; NaN unless the information is positive definite."""
    size = len(peak.theta)
    kept = np.append(np.ones(size - 3, dtype=bool), estimated)
    hessian = search.likelihood.derivatives(family.form, peak.theta, family.lower, family.upper)[2]
    change = np.eye(size)
    change[0, 1:-3], change[1:-3, 1:-3] = -sample.mean @ sample.to_coef, sample.to_coef
    for j, nudge in enumerate(1e-6 * np.eye(3)):
        ahead, behind = (prentice_form(family.form, *peak.theta[-3:] + side * nudge) for side in (1, -1))
        change[-3:, j - 3] = np.subtract(ahead, behind) / 2e-6
    try:
        root = np.linalg.solve(np.linalg.cholesky(hessian[np.ix_(kept, kept)]), change[:, kept].T)
    except np.linalg.LinAlgError:
        return np.full((size, size), np.nan)
    return root.T @ root
