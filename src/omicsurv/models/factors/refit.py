"""Bootstrap replicates of stage 1: warm-started, then rotated onto the fitted factors."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.products import patient_scores
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.columns import Columns, Design
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.foundations.replicates import Replicate
from omicsurv.models.factors.alternation import Solution, alternate
from omicsurv.models.factors.factor_map import learn_map
from omicsurv.models.factors.fitting import fit_stratum
from omicsurv.models.factors.sample import Cohort, Group, Sample, pack_genes
from omicsurv.models.factors.shrinkage import Penalty, Shrinker

# Resampling moves a factor by a tenth of its spread or more, so further digits would change nothing.
REPLICATE_TOLERANCE = 5e-3


@dataclass(frozen=True)
class Start:
    """The fitted factors of the whole cohort, in the order of its rows, and the fitted V."""

    factors: Floats
    pathway_loadings: Floats | None

    def basis(self, group: Group) -> Floats:
        return group.roots * self.factors[group.rows]


def pooled_start(sample: Sample, loadings: Floats, penalty: Penalty) -> Start:
    group, shrinker = sample.pooled, Shrinker(penalty, len(loadings))
    basis = nearest_orthonormal(group.scores(np.ascontiguousarray(loadings)))
    shrinker.solve(group.loadings(basis), REPLICATE_TOLERANCE, pathways=True)
    return Start((basis / group.roots)[np.argsort(group.rows)], shrinker.pathway_loadings())


@dataclass(frozen=True)
class FactorRefit:
    """`own` has the strata that were fitted with loadings of their own."""

    columns: Columns
    cohort: Cohort
    penalty: Penalty
    pooling: float
    pooled: Start
    own: dict[int, Start]

    def __call__(self, weights: Floats) -> Replicate:
        return self.factors(weights)[0]

    def factors(
        self, weights: Floats, new_design: Design | None = None
    ) -> tuple[Replicate, Floats, Floats | None]:
        """The replicate, and under its map the factors of every training patient and of new ones."""
        sample = Sample(self.cohort, weights)
        parts = self._fit(sample)
        loadings = [part.loadings for part in parts]
        whitening = np.array([part.whitening for part in parts])
        own = self.own.keys() & sample.strata.keys()
        factor_map, factors = learn_map(sample, loadings, whitening, own, patient_scores)
        new_factors = None
        if new_design is not None:
            new_genes = self.cohort.from_user(pack_genes(self.columns, new_design))
            new_factors = factor_map.factors(new_genes, new_design.strata, loadings)
        aligned = self.cohort.to_user(np.concatenate([part.aligned for part in parts]))
        shrunken = {"loadings": aligned.T}
        if self.penalty.membership:
            shrunken["pathway_loadings"] = np.concatenate([part.pathways for part in parts]).T
        converged = all(part.converged for part in parts)
        return Replicate(variance_shares(aligned, sample.scale), converged, shrunken), factors, new_factors

    def _fit(self, sample: Sample) -> list["_Aligned"]:
        q, count = self.pooled.factors.shape[1], len(self.columns.stratum_names)
        fitted = self.pooled.basis(sample.pooled)
        shrinker = Shrinker(self.penalty, q, self.pooled.pathway_loadings)
        pooled = alternate(sample.pooled, nearest_orthonormal(fitted), shrinker, REPLICATE_TOLERANCE)
        drift = nearest_orthonormal(fitted.T @ pooled.basis)
        parts = {}
        for stratum in self.own.keys() & sample.strata.keys():
            start, group = self.own[stratum], sample.strata[stratum]
            basis = nearest_orthonormal(start.basis(group)) @ (drift if self.pooling else np.eye(q))
            shrinker = Shrinker(self.penalty, q, start.pathway_loadings)
            solution = fit_stratum(group, basis, shrinker, pooled, self.pooling, REPLICATE_TOLERANCE)
            parts[stratum] = _Aligned(solution, start.basis(group), shrinker)
        if len(parts) < count:
            shared = _Aligned(pooled, fitted, Shrinker(self.penalty, q, pooled.pathway_loadings))
            parts = dict.fromkeys(range(count), shared) | parts
        return [parts[stratum] for stratum in range(count)]


class _Aligned:
    """A solution under the Procrustes rotation of its factors onto the fitted ones."""

    def __init__(self, solution: Solution, fitted: Floats, shrinker: Shrinker) -> None:
        rotation = nearest_orthonormal(solution.basis.T @ fitted)
        self.loadings, self.whitening = solution.loadings, solution.whitening @ rotation
        # Rotating the loadings would fill in their zeros, so they are shrunk afresh in the fit's frame.
        self.aligned = shrinker.solve(rotation.T @ solution.target, REPLICATE_TOLERANCE, pathways=True)[0]
        self.pathways = shrinker.pathway_loadings()
        self.converged = solution.converged


def variance_shares(loadings: Floats, scale: Floats) -> Floats:
    """Each factor's mean squared loading, on genes of unit variance."""
    return np.einsum("lj,lj->l", loadings, loadings) / np.count_nonzero(scale)
