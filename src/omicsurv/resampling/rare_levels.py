"""Resamples that miss every event, or every patient, of a rare level."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.redundancy import flat_directions


@dataclass(frozen=True)
class RareLevels:
    """The terms that take two values, as `flat_directions` wants them."""

    whitened: Floats
    to_coef: Floats
    event: Bools

    @classmethod
    def of(cls, covariates: Floats, event: Bools) -> "RareLevels":
        at_ends = (covariates == covariates.min(axis=0)) | (covariates == covariates.max(axis=0))
        binary = at_ends.all(axis=0)
        basis, triangle = np.linalg.qr((covariates - covariates.mean(axis=0))[:, binary])
        return cls(basis.T, np.eye(len(binary))[:, binary] @ np.linalg.inv(triangle), event)

    def restore(self, weights: Floats) -> Bools:
        """Mark the terms that the drawn events leave undetermined, and put back a level missed altogether.

        Its patients, at weight 1, have a term to themselves, so they hardly move the others.
        """
        if not len(self.whitened):
            return np.zeros(len(self.to_coef), dtype=bool)
        loose = flat_directions(self.whitened[:, weights * self.event > 0], self.to_coef)[1]
        if loose.any():
            drawn = self.whitened[:, weights > 0]
            apart = flat_directions(drawn, self.to_coef)[0].T @ (self.whitened - drawn[:, :1])
            weights[np.linalg.norm(apart, axis=0) > 1e-5] = 1.0
        return loose
