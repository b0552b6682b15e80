"""Resamples that miss every patient of a rare level, and so cannot be fitted as drawn."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.redundancy import flat_directions

# The patients behind any term have a leverage of 1 between them. A resample misses 20 once in 10⁹ draws.
_NEVER_ALL_MISSED = 20


@dataclass(frozen=True)
class RareLevels:
    """The covariates as `flat_directions` takes them."""

    whitened: Floats
    to_coef: Floats
    at_risk: bool

    @classmethod
    def of(cls, covariates: Floats) -> "RareLevels":
        basis, triangle = np.linalg.qr(covariates - covariates.mean(axis=0))
        leverage = np.square(basis).sum(axis=1)
        return cls(basis.T, np.linalg.inv(triangle), leverage.max() > 1 / _NEVER_ALL_MISSED)

    def restore(self, weights: Floats) -> Bools:
        """Give weight 1 to the missed patients without whom some terms have no estimate; mark those terms.

        Such patients have a term to themselves, so they hardly move the others.
        """
        if not self.at_risk:
            return np.zeros(len(self.to_coef), dtype=bool)
        drawn = self.whitened[:, weights > 0]
        flat, terms = flat_directions(drawn, self.to_coef)
        if terms.any():
            apart = np.linalg.norm(flat.T @ (self.whitened - drawn[:, :1]), axis=0) > 1e-5
            weights[apart] = 1.0
        return terms
