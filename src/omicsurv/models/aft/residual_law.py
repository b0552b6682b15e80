"""The Kaplan-Meier law of residuals: the error of the semiparametric model."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.models.aft.error_law import ErrorLaw

# Residuals this close are tied: they differ by rounding alone.
TIE = 1e-11


@dataclass(frozen=True)
class ResidualLaw(ErrorLaw):
    """Steps at `residuals`. Entry k of `hazard` and `beyond` holds once k steps have passed.

    For the means, the largest residual counts as an event; the curve stays flat after it.
    """

    residuals: Floats
    hazard: Floats
    beyond: Floats

    def _steps_passed(self, residual: Floats) -> np.ndarray:
        return np.searchsorted(self.residuals, residual + TIE, "right")

    def residual_hazard(self, residual: Floats) -> Floats:
        return self.hazard[self._steps_passed(residual)]

    def residual_at_hazard(self, hazard: float) -> float:
        return np.append(self.residuals, np.inf)[np.searchsorted(self.hazard[1:], hazard * (1 - 1e-12))]

    def mean_beyond(self, residual: Floats) -> Floats:
        return np.maximum(self.beyond[self._steps_passed(residual)], residual)


def fit_residual_law(residual: Floats, event: Bools, weights: Floats) -> tuple[float, ResidualLaw]:
    """The mean of the residuals, and their law about it. Weights must be positive."""
    table = risk_table(residual + TIE * ~event, event, weights)
    steps = np.flatnonzero(table.events)
    at, hazard = table.times[steps], table.events[steps] / table.at_risk[steps]
    survival = np.append(1.0, np.cumprod(1 - hazard))
    largest = residual.max()
    moments = np.append(survival[:-1] * hazard * at, survival[-1] * largest)
    beyond = np.full(len(survival), largest)
    np.divide(np.cumsum(moments[::-1])[::-1], survival, out=beyond, where=survival > 0)
    if survival[-1] <= 0:
        # No patient is predicted to fail for certain: half of one is left at the end.
        survival[-1] = survival[-2] / (2 * table.at_risk[-1] + 1)
    mean = beyond[0]
    return float(mean), ResidualLaw(at - mean, np.abs(np.log(survival)), beyond - mean)
