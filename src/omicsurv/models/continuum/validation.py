"""Held-out predictions of any response, for every α and K: leaving out one patient, or folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.continuum import Downdates
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.foundations.folds import deal_folds
from omicsurv.models.continuum.spectrum import Spectrum, powers_of

MAX_LEAVE_ONE_OUT = 2000
N_FOLDS = 10


@dataclass(frozen=True)
class HeldOut:
    """A patient's held-out error is `remainder` − `index`. Both are 0 for patients without weight."""

    remainder: Floats  # patients × α × 1: what the intercept and the covariates leave of the response
    index: Floats  # patients × α × K

    @classmethod
    def zeros(cls, patients: int, n_alphas: int, count: int) -> "HeldOut":
        return cls(np.zeros((patients, n_alphas, 1)), np.zeros((patients, n_alphas, count)))

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        """Along α."""
        return cls(np.hstack([part.remainder for part in parts]), np.hstack([part.index for part in parts]))

    def press(self, weights: Floats) -> Floats:
        return np.tensordot(weights, (self.remainder - self.index) ** 2, 1)


class LeaveOneOut:
    """Exact, from the one decomposition. Leaving a patient out removes their whole weight."""

    def __init__(self, spectrum: Spectrum) -> None:
        self._spectrum, self._axes = spectrum, spectrum.axes()
        self._room = 1 - np.square(spectrum.adjustment.basis).sum(axis=1)
        self._downdates = Downdates(spectrum.eigenvalues, self._axes, self._room) if spectrum.rank else None

    def predict(self, response: Floats, alphas: Floats, count: int) -> HeldOut:
        adjustment = self._spectrum.adjustment
        residuals = adjustment.weigh(adjustment.residuals(response))
        held_out = HeldOut.zeros(len(response), len(alphas), count)
        # Nobody else can predict a patient who alone decides a covariate's coefficient.
        predictable = self._room > 1e-9
        rows, root_weights = adjustment.rows[predictable], adjustment.root_weights[predictable]
        held_out.remainder.T[..., rows] = residuals[predictable] / (self._room[predictable] * root_weights)
        if self._downdates is not None:
            coordinates = residuals @ self._axes
            unexplained = residuals - self._axes @ coordinates
            index = self._downdates.predict(coordinates, unexplained, powers_of(alphas), count)
            held_out.index[rows] = index[predictable] / root_weights[:, None, None]
        return held_out


class Folds:
    """Each fold is the rows left out, and the decomposition of the sample without them."""

    def __init__(self, folds: Sequence[tuple[Bools, Spectrum]]) -> None:
        self._folds = folds

    def predict(self, response: Floats, alphas: Floats, count: int) -> HeldOut:
        held_out = HeldOut.zeros(len(response), len(alphas), count)
        for rows, spectrum in self._folds:
            fits = spectrum.path(response, alphas, count).fits().reshape(len(alphas) * count, spectrum.rank)
            held_out.remainder[rows] = spectrum.adjustment.residuals(response)[rows, None, None]
            held_out.index[rows] = spectrum.scores(fits)[rows].reshape(-1, len(alphas), count)
        return held_out


def fold_rows(order: Ints, weights: Floats, n_folds: int = N_FOLDS) -> list[Bools]:
    """The rows of each fold, dealt along `order` among the patients with weight."""
    present = weights > 0
    folds = deal_folds(order[np.argsort(~present[order], kind="stable")], n_folds)
    return [(folds == fold) & present for fold in range(min(n_folds, int(present.sum())))]
