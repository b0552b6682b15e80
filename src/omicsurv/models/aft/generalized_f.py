"""The generalized F law of the error, in Prentice's form."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.generalized_f import standard_law
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft.error_law import ErrorLaw


@dataclass(frozen=True)
class GeneralizedF(ErrorLaw):
    """The error is `scale` times a standard variable of shape (Q, P), as in R's flexsurv."""

    scale: float
    Q: float
    P: float

    @property
    def is_extreme(self) -> bool:
        """Whether the density has all but a hard edge or a corner, where the usual theory fails."""
        return self.Q**2 + self.P > 400

    def log_density(self, residual: Floats) -> Floats:
        return -standard_law(residual / self.scale, self.Q, self.P, "density") - np.log(self.scale)

    def residual_hazard(self, residual: Floats) -> Floats:
        return standard_law(residual / self.scale, self.Q, self.P, "hazard")

    def mean_beyond(self, residual: Floats) -> Floats:
        return self.scale * standard_law(residual / self.scale, self.Q, self.P, "mean")

    def residual_at_hazard(self, hazard: float) -> float:
        # Each round narrows the bracket 128 times.
        low, high = -1e6, 1e6
        for _ in range(10):
            grid = np.linspace(low, high, 129)
            above = np.clip(np.searchsorted(standard_law(grid, self.Q, self.P, "hazard"), hazard), 1, 128)
            low, high = grid[above - 1], grid[above]
        return self.scale * high
