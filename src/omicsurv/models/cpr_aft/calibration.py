"""The AFT model of the clinical covariates and a held-out index, whose slope may not be negative."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.outcome import Outcome
from omicsurv.foundations.redundancy import independent_columns
from omicsurv.models.aft.fitting import AFTFit, fit_aft
from omicsurv.models.screening import screen_genes

# Each fold's outcomes train the index of the others, so every pair of patients enters the slope twice.
# With no signal that doubles its variance; with a strong signal it adds less.
FOLD_DEPENDENCE = np.sqrt(2)
# An index, in log time, that varies by no more than this is constant.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Calibration:
    """The index is the last term. `free` lets its slope be negative; None if it does not vary."""

    used: AFTFit
    free: AFTFit | None

    @property
    def free_slope(self) -> float:
        return float((self.free or self.used).coef[-1])

    def standard_errors(self) -> Floats:
        """NaN where the fit withholds them."""
        variances = np.full(len(self.used.coef), np.nan)
        if self.free is not None and self.free.covariance is not None:
            variances[-1] = FOLD_DEPENDENCE**2 * self.free.covariance[-1, -1]
        if self.used.covariance is not None:
            variances[:-1] = self.used.covariance.diagonal()[: len(variances) - 1]
        return np.sqrt(np.where(variances > 0, variances, np.nan))


def calibrate(
    covariates: Floats,
    index: Floats,
    log_time: Floats,
    event: Bools,
    error: str,
    weights: Floats,
    *,
    inference: bool = False,
) -> Calibration:
    terms, free = np.column_stack([covariates, index]), None
    if np.ptp(index[weights > 0]) > _ROUNDING and independent_columns(terms, weights).shape == terms.shape:
        free = fit_aft(terms, log_time, event, error, weights, inference=inference)
        if free.coef[-1] > 0:
            return Calibration(free, free)
    clinical = fit_aft(covariates, log_time, event, error, weights, inference=inference)
    return Calibration(replace(clinical, coef=np.append(clinical.coef, 0.0)), free)


def index_p(covariates: Floats, index: Floats, outcome: Outcome) -> float:
    """The one-sided score test that a held-out index adds nothing. It assumes no error family."""
    if np.ptp(index) <= _ROUNDING:
        return 1.0
    scores = screen_genes(index[:, None], outcome, covariates, "saft", outcome.informative.astype(float))
    z = np.sign(scores.statistic[0]) * -ndtri(max(scores.p[0], 1e-300) / 2)
    return float(ndtr(-z / FOLD_DEPENDENCE))
