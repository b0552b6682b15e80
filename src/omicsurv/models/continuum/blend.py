"""A weighted average of the models on a path, down to gene coefficients and their importance."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.continuum.spectrum import Path, Spectrum


def best_model(press: Floats) -> Floats:
    """α × K weights that pick the least PRESS; among equals, the fewest components."""
    by_size = press.T.ravel()
    shares = np.zeros(press.size)
    shares[np.argmax(by_size <= by_size.min() * (1 + 1e-9))] = 1.0
    return shares.reshape(press.T.shape).T


def last_model(count: int) -> Floats:
    """The weights that pick `count` components of the only α."""
    return np.eye(1, count, count - 1)


@dataclass(frozen=True)
class Blend:
    """`shares` is α × K and sums to 1. Each model's coefficients are also multiplied by its `stretch`."""

    spectrum: Spectrum
    path: Path
    shares: Floats
    stretch: Floats | float = 1.0

    def fit(self) -> Floats:
        return np.tensordot(self.shares * self.stretch, self.path.fits(), 2)

    def raw_index(self) -> Floats:
        """Every patient's Zω."""
        return self.spectrum.raw_scores(self.fit()[None])[:, 0]

    def index(self) -> Floats:
        """Zω, less the part of it that the intercept and the covariates predict."""
        return self.spectrum.adjustment.residuals(self.raw_index())

    def coefficients_and_vip(self) -> tuple[Floats, Floats]:
        """ω on the columns of Z, and their variable importance in projection, whose mean square is 1."""
        explained = self.path.coefficients**2
        totals = np.cumsum(explained, axis=1)
        per_total = np.divide(self.shares, totals, out=np.zeros_like(totals), where=totals > 0)
        # Component k counts in every model of at least k components.
        importance = explained * np.cumsum(per_total[:, ::-1], axis=1)[:, ::-1]
        used = importance > 0
        weights = self.spectrum.gene_weights(np.vstack([self.fit(), self.path.rows[used]]))
        coefficients = weights[:, 0].copy()
        squares = np.square(weights, out=weights)[:, 1:]
        return coefficients, np.sqrt(len(weights) * (squares @ (importance[used] / squares.sum(axis=0))))
