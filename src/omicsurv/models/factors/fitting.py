"""The pooled fit, then each stratum shrunk towards it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from omicsurv._kernels.threads import on_threads
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.models.factors.alternation import LostFactorError, Solution, alternate, principal_basis
from omicsurv.models.factors.sample import Group, Sample
from omicsurv.models.factors.shrinkage import Penalty, Shrinker

TOLERANCE = 1e-4
_FINAL_TOLERANCE = 1e-6


def min_stratum_size(q: int) -> int:
    """In a smaller stratum, the factors' own covariance is too noisy to whiten new patients by."""
    return max(20, 3 * q)


@dataclass(frozen=True)
class Fit:
    """`own` has the strata with loadings of their own."""

    pooled: Solution
    own: dict[int, Solution]

    def __getitem__(self, stratum: int) -> Solution:
        return self.own.get(stratum, self.pooled)

    @property
    def converged(self) -> bool:
        return all(solution.converged for solution in (self.pooled, *self.own.values()))


def separate_strata(sample: Sample, q: int, pooling: float) -> dict[int, Group]:
    """The strata that get loadings of their own."""
    if len(sample.strata) == 1 or pooling == np.inf:
        return {}
    return {k: group for k, group in sample.strata.items() if group.size >= min_stratum_size(q)}


def fit_stratum(
    group: Group, start: Floats, shrinker: Shrinker, pooled: Solution, pooling: float, tolerance: float
) -> Solution:
    share = group.size / (group.size + pooling)
    anchor = (1 - share) * pooled.target if pooling else None
    return alternate(group, start, shrinker, tolerance, share, anchor)


def fit_factors(
    sample: Sample, q: int, penalty: Penalty, pooling: float, tolerance: float, start: Fit | None = None
) -> Fit:
    """Fit from the data alone, or from an earlier fit to the same sample."""
    basis = start.pooled.basis if start else principal_basis(sample.pooled, q)
    pooled = alternate(sample.pooled, basis, Shrinker(penalty, q), tolerance)
    pooled = turned(pooled, _standard_orientation(pooled, penalty))
    groups = separate_strata(sample, q, pooling)

    def fit_one(stratum: int) -> Solution | None:
        group = groups[stratum]
        shared = pooled.basis[sample.cohort.strata[sample.pooled.rows] == stratum]
        try:
            if start and stratum in start.own:
                basis = start.own[stratum].basis
                if pooling:
                    basis = basis @ nearest_orthonormal(start.pooled.basis.T @ pooled.basis)
            elif pooling >= group.size / 10:
                basis = nearest_orthonormal(shared)
            else:
                # The pooled factors may miss this stratum's altogether.
                basis = principal_basis(group, q)
                basis = basis @ nearest_orthonormal(basis.T @ shared)
            shrinker = Shrinker(penalty, q, pooled.pathway_loadings)
            solution = fit_stratum(group, basis, shrinker, pooled, pooling, tolerance)
        except LostFactorError:
            return None
        if not pooling:
            solution = turned(solution, _standard_orientation(solution, penalty))
            solution = turned(solution, _matching(solution.loadings, pooled.loadings))
        return solution

    solutions = zip(groups, on_threads(fit_one, list(groups)), strict=True)
    return Fit(pooled, {stratum: solution for stratum, solution in solutions if solution})


def polish(fit: Fit, penalty: Penalty) -> Fit:
    """Solve the last B step exactly. The passes solve it only as far as they need."""

    if not penalty.membership:
        return fit

    def exact(solution: Solution) -> Solution:
        shrinker = Shrinker(penalty, len(solution.loadings), solution.pathway_loadings)
        loadings = shrinker.solve(solution.target, _FINAL_TOLERANCE, pathways=True)[0]
        converged = solution.converged and shrinker.converged
        return replace(
            solution, loadings=loadings, pathway_loadings=shrinker.pathway_loadings(), converged=converged
        )

    pooled, *own = on_threads(exact, [fit.pooled, *fit.own.values()])
    return Fit(pooled, dict(zip(fit.own, own, strict=True)))


def turned(solution: Solution, rotation: Floats) -> Solution:
    pathways = solution.pathway_loadings
    return replace(
        solution,
        basis=solution.basis @ rotation,
        whitening=rotation.T @ solution.whitening @ rotation,
        loadings=rotation.T @ solution.loadings,
        target=rotation.T @ solution.target,
        pathway_loadings=None if pathways is None else rotation.T @ pathways,
    )


def _standard_orientation(solution: Solution, penalty: Penalty) -> Floats:
    """The largest factor first, each with its heavier tail of loadings positive."""
    scatter = solution.loadings @ solution.loadings.T
    if penalty.fixes_rotation:
        rotation = np.eye(len(scatter))[:, np.argsort(-np.diagonal(scatter), kind="stable")]
    else:
        rotation = np.linalg.eigh(scatter)[1][:, ::-1]
    loadings = rotation.T @ solution.loadings
    tails = np.einsum("lj,lj,lj->l", loadings, loadings, loadings)
    # Symmetric loadings, as two genes always have, leave the sign to the patients.
    skew = ((solution.basis @ rotation) ** 3).sum(axis=0)
    return rotation * np.where(np.where(np.abs(tails) > 1e-6, tails, skew) < 0, -1.0, 1.0)


def cosines(loadings: Floats, others: Floats) -> Floats:
    lengths = np.linalg.norm(loadings, axis=1)[:, None] * np.linalg.norm(others, axis=1)
    return loadings @ others.T / lengths


def _matching(loadings: Floats, pooled: Floats) -> Floats:
    """The signs and order that bring a stratum's factors closest to the pooled ones."""
    agreement = cosines(loadings, pooled)
    pairs = linear_sum_assignment(np.abs(agreement), maximize=True)
    rotation = np.zeros_like(agreement)
    rotation[pairs] = np.where(agreement[pairs] < 0, -1.0, 1.0)
    return rotation
