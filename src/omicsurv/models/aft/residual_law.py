"""The Kaplan-Meier law of residuals: the error of the semiparametric model."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.residual_sets import TIE, RiskSets
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft.error_law import ErrorLaw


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


def fit_residual_law(sets: RiskSets) -> tuple[float, ResidualLaw]:
    """The mean of the residuals, and their law about it."""
    kept = 1 - sets.events / sets.at_risk
    if kept[-1] <= 0:
        # No patient is predicted to fail for certain: half of one is left at the end.
        kept[-1] = 1 / (2 * sets.at_risk[-1] + 1)
    mean = float(sets.beyond[0])
    return mean, ResidualLaw(sets.at - mean, np.append(0.0, -np.cumsum(np.log(kept))), sets.beyond - mean)
