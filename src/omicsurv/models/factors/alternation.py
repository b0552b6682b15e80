"""Factors and loadings of one group of patients, by accelerated alternation."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.models.factors.rotation import nearest_orthonormal
from omicsurv.models.factors.sample import Group
from omicsurv.models.factors.shrinkage import Shrinker

MAX_PASSES = 300
_ANDERSON_MEMORY = 6
_KRYLOV_BLOCKS = 3
# Single precision leaves about 1e-7 of the first singular value where there should be nothing.
_RANK_TOLERANCE = 1e-6


class LostFactorError(ValueError):
    """The data, or the penalty, leave fewer factors than were asked for."""


@dataclass(frozen=True)
class Solution:
    """`basis` is the scores under `loadings` times `whitening`; `loadings` are `target`, shrunk."""

    basis: Floats
    whitening: Floats
    loadings: Floats
    target: Floats
    pathway_loadings: Floats | None
    passes: int
    converged: bool


def principal_basis(group: Group, q: int) -> Floats:
    """Nearly the first q principal components, by block Krylov iteration from a fixed start."""
    n = len(group.rows)
    block = group.scores(group.loadings(np.random.default_rng(0).standard_normal((n, min(q + 4, n)))))
    basis, images = np.empty((n, 0)), np.empty((n, 0))
    while block.size and basis.shape[1] < _KRYLOV_BLOCKS * (q + 4):
        block = np.linalg.qr(np.hstack([basis, block]))[0][:, basis.shape[1] :]
        if block.size:
            basis = np.hstack([basis, block])
            block = group.scores(group.loadings(block))
            images = np.hstack([images, block])
    variances, directions = np.linalg.eigh(basis.T @ images)
    if (rank := np.count_nonzero(variances > _RANK_TOLERANCE**1.5 * variances[-1])) < q:
        raise LostFactorError(f"n_factors is {q}, but the genes vary in only {rank} direction(s).")
    return nearest_orthonormal(images @ directions[:, : -q - 1 : -1] / variances[: -q - 1 : -1])


def whiten(scores: Floats) -> Floats:
    """(scoresᵀ scores)^(−1/2)."""
    _, spread, directions = np.linalg.svd(scores, full_matrices=False)
    if len(spread) < scores.shape[1] or spread[-1] <= _RANK_TOLERANCE**1.5 * spread[0]:
        raise LostFactorError("The penalty leaves a factor without genes of its own. Lower it, or n_factors.")
    return directions.T / spread @ directions


def alternate(
    group: Group,
    basis: Floats,
    shrinker: Shrinker,
    tolerance: float,
    share: float = 1.0,
    anchor: Floats | None = None,
) -> Solution:
    """Iterate until no factor moves by `tolerance` of its spread. B is shrunk from share × Z + anchor."""
    anderson = _Anderson()
    best, change, passes = -np.inf, 1.0, 0
    while passes < MAX_PASSES:
        passes += 1
        own = group.loadings(share * basis)
        rotation = shrinker.rotation(own, anchor, 30, 1e-2 * max(min(change, 1e-2), tolerance) ** 2)
        target = rotation.T @ own
        if anchor is not None:
            target += anchor
        loadings, value = shrinker.solve(target, 0.1 * max(min(change, 1e-2), tolerance))
        if value < best * (1 - tolerance**2) and anderson.has_extrapolated:
            basis = anderson.retreat()
            continue
        scores = group.scores(loadings)
        whitening = whiten(scores)
        image, basis = scores @ whitening, basis @ rotation
        best, change = value, float(np.linalg.norm(image - basis, axis=0).max())
        solution = Solution(
            image, whitening, loadings, target, shrinker.pathway_loadings(), passes, change <= tolerance
        )
        if solution.converged:
            break
        basis = anderson.extrapolate(basis, image, rotation)
    return solution


class _Anderson:
    """Anderson acceleration, with its history kept in the frame of the latest rotation."""

    def __init__(self) -> None:
        self.images: list[Floats] = []
        self.residuals: list[Floats] = []

    @property
    def has_extrapolated(self) -> bool:
        return len(self.images) > 1

    def extrapolate(self, basis: Floats, image: Floats, rotation: Floats) -> Floats:
        self.images = [*(past @ rotation for past in self.images[-_ANDERSON_MEMORY:]), image]
        self.residuals = [*(past @ rotation for past in self.residuals[-_ANDERSON_MEMORY:]), image - basis]
        if not self.has_extrapolated:
            return image
        residuals = np.reshape(self.residuals, (len(self.residuals), -1))
        changes = np.diff(residuals, axis=0)
        products = changes @ changes.T
        products += (1e-8 * np.diag(np.diagonal(products))) + 1e-300 * np.eye(len(changes))
        mix = np.linalg.solve(products, changes @ residuals[-1])
        return nearest_orthonormal(image - np.tensordot(mix, np.diff(self.images, axis=0), 1))

    def retreat(self) -> Floats:
        """The last plain step, which cannot be worse than its start."""
        image = self.images[-1]
        self.images, self.residuals = [], []
        return image
