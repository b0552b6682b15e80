"""Factors and loadings of one group of patients, by accelerated alternation."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.models.factors.quasi_newton import QuasiNewton
from omicsurv.models.factors.sample import Group
from omicsurv.models.factors.shrinkage import Shrinker

MAX_PASSES = 300
_LEVEL_PASSES = 10
_MAX_STEP = 0.5
_KRYLOV_BLOCKS = 4
_GENES_FOR_START, _MAX_THINNING = 2000, 10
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
    """Nearly the first q principal components. A spread of the genes serves, unless it lacks the rank."""
    if (every := min(len(group.scale) // _GENES_FOR_START, _MAX_THINNING)) > 1:
        with suppress(LostFactorError):
            return _krylov_basis(group.restricted(np.arange(0, len(group.scale), every)), q)
    return _krylov_basis(group, q)


def _krylov_basis(group: Group, q: int) -> Floats:
    n = len(group.rows)
    block = group.scores(np.random.default_rng(0).random((min(q + 4, n), len(group.scale))) - 0.5)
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
    search = QuasiNewton()
    step = gradient = image = basis
    change, extrapolated, stride = 1.0, False, 1.0
    values: list[float] = []
    for passes in range(1, MAX_PASSES + 1):
        accuracy = 0.1 * max(min(change, 5e-2), tolerance)
        own = group.loadings(share * basis)
        rotation = shrinker.rotation(own, anchor, accuracy**2)
        target = rotation.T @ own
        if anchor is not None:
            target += anchor
        loadings, value = shrinker.solve(target, accuracy)
        if extrapolated and value < values[-1] * (1 - accuracy**2):
            # The plain step cannot make things worse.
            step, stride, extrapolated = image - (basis - step), 1.0, False
            basis = image
            continue
        scores = group.scores(loadings)
        whitening = whiten(scores)
        image, basis = scores @ whitening, basis @ rotation
        values.append(value)
        change = float(np.linalg.norm(image - basis, axis=0).max())
        converged = change <= tolerance or _is_level(values, tolerance / basis.shape[1])
        solution = Solution(
            image, whitening, loadings, target, shrinker.pathway_loadings(), passes, converged
        )
        if converged:
            break
        overlap = basis.T @ scores
        previous, gradient = gradient, scores - basis @ (overlap + overlap.T) / 2
        if passes == 1:
            step, basis = image - basis, image
            continue
        search.turn(rotation)
        stride = 1.0 if search.learn(step @ rotation, previous @ rotation - gradient) else 3 * stride
        step = stride * search.step(gradient, whitening.__rmatmul__)
        step *= _MAX_STEP / max(np.linalg.norm(step, axis=0).max(), _MAX_STEP)
        step = nearest_orthonormal(basis + step) - basis
        basis, extrapolated = basis + step, True
    return solution


def _is_level(values: list[float], tolerance: float) -> bool:
    """Factors of equal strength, as in noise, can trade places for ever while the fit stays the same."""
    return (
        len(values) > 2 * _LEVEL_PASSES and values[-1] - values[-1 - _LEVEL_PASSES] < tolerance * values[-1]
    )
