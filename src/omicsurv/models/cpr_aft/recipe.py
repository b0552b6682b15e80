"""The settings of a fit, and how held-out predictions weigh its (α, K) grid."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.continuum.blend import best_model, last_model
from omicsurv.models.continuum.validation import HeldOut

# The power of a model's held-out likelihood in its weight. The full likelihood picks a winner by chance.
TEMPERING = 1 / 8


@dataclass(frozen=True)
class Mix:
    """α × K: each model's share, which sum to 1, and the factor on its coefficients."""

    shares: Floats
    stretch: Floats | float = 1.0


@dataclass(frozen=True)
class Recipe:
    """The models have `fewest` to `most` components.

    `mix`, and the `pilot` from which censored times are imputed, are tuned unless they are given.
    """

    alphas: Floats
    fewest: int
    most: int
    error: str
    screen: str | None
    imputation: str | None = None
    average: bool = False
    response: str = "log-time"
    scale: str = "total"
    mix: Mix | None = None
    pilot: Mix | None = None

    @property
    def searches(self) -> bool:
        return self.mix is None and (len(self.alphas) > 1 or self.fewest < self.most)

    @property
    def validates(self) -> bool:
        return self.searches or self.imputation == "cross-fitted"

    def weigh(self, held_out: HeldOut | None, weights: Floats) -> Mix:
        if held_out is None or not self.searches:
            return self.mix or Mix(last_model(self.most))
        sizes = np.arange(1, self.most + 1)
        if self.average:
            # Long paths all end at least squares, which a flat prior would count many times over.
            return _average(held_out, weights, (sizes >= self.fewest) / sizes)
        return Mix(best_model(np.where(sizes >= self.fewest, held_out.press(weights), np.inf)))


def _average(held_out: HeldOut, weights: Floats, prior: Floats) -> Mix:
    """Judge each model at its best slope, and bring them all to one spread.

    The AFT model sets the slope afterwards. Plain PRESS would reject a model that ranks patients well but
    overshoots, as PLS does when the signal is weak, in favour of one that predicts nothing.
    """
    total = np.maximum(np.tensordot(weights, held_out.remainder**2, 1), 1e-300)
    size = np.sqrt(np.tensordot(weights, held_out.index**2, 1) / total)
    inverse = np.divide(1, size, out=np.zeros_like(size), where=size > 1e-9)
    correlation = np.tensordot(weights, held_out.remainder * held_out.index, 1) / total * inverse
    unexplained = np.maximum(1 - np.maximum(correlation, 0) ** 2, 1e-12)
    merit = np.where(prior > 0, -TEMPERING * weights.sum() / 2 * np.log(unexplained), -np.inf)
    shares = prior * np.exp(merit - merit.max())
    shares /= shares.sum()
    return Mix(shares, inverse * (shares * size).sum())
