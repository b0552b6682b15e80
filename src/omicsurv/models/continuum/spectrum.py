"""One decomposition of the smaller Gram matrix, which serves every α, K and response."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from omicsurv._kernels import continuum
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.models.continuum.genes import Genes, weighted_scatter

MAX_RANK = 20_000


@dataclass(frozen=True)
class Sample:
    """Weighted patients. Those of weight 0 are not fitted, but are still predicted.

    With more genes than patients `features` is ZZᵀ. Otherwise it is Z, and `scatter` is ZᵀWZ.
    """

    genes: Genes
    covariates: Floats
    weights: Floats
    features: Floats
    scatter: Floats | None

    @classmethod
    def of(cls, genes: Genes, covariates: Floats, weights: Floats) -> "Sample":
        n, p = genes.shape
        if min(n, p) > MAX_RANK:
            raise ValueError(
                f"There are {n:,} patients and {p:,} genes; the smaller number may be at most {MAX_RANK:,}."
            )
        if p >= n:
            return cls(genes, covariates, weights, genes.gram(), None)
        z = genes.dense()
        return cls(genes, covariates, weights, z, weighted_scatter(z, weights))

    def reweighted(self, weights: Floats) -> "Sample":
        scatter = None if self.scatter is None else weighted_scatter(self.features, weights)
        return replace(self, weights=weights, scatter=scatter)

    def without(self, rows: Bools) -> "Sample":
        removed = self.weights * rows
        scatter = self.scatter
        if scatter is not None and removed.any():
            scatter = scatter - weighted_scatter(self.features, removed)
        return replace(self, weights=self.weights - removed, scatter=scatter)

    def row_summary(self) -> Floats:
        """Each patient's sum of squares, for `canonical_order`."""
        if self.scatter is None:
            return self.features.diagonal()
        return np.einsum("ij,ij->i", self.features, self.features)


@dataclass(frozen=True)
class Path:
    """The components of one response, for each α: `rows` is α × K × rank, and `coefficients` α × K."""

    rows: Floats
    coefficients: Floats

    @classmethod
    def joined(cls, parts: Sequence["Path"]) -> "Path":
        """Along α."""
        return cls(np.vstack([part.rows for part in parts]), np.vstack([part.coefficients for part in parts]))

    def fits(self) -> Floats:
        """α × K × rank: the fitted response on the principal axes, with 1 to K components."""
        return np.cumsum(self.rows * self.coefficients[..., None], axis=1)


def powers_of(alphas: Floats) -> Floats:
    """γ = α/(1 − α), the power to which the eigenvalues are raised."""
    return np.divide(alphas, 1 - alphas, out=np.full(len(alphas), np.inf), where=alphas < 1)


class Adjustment:
    """Weighted least squares on the intercept and the covariates, which may be collinear in a fold."""

    def __init__(self, covariates: Floats, weights: Floats) -> None:
        self.rows = np.flatnonzero(weights)
        self.root_weights = np.sqrt(weights[self.rows])
        self._mean, spread = covariates.mean(axis=0), covariates.std(axis=0)
        self._sd = np.where(spread > 0, spread, 1.0)
        self._design = np.column_stack([np.ones(len(weights)), (covariates - self._mean) / self._sd])
        left, sizes, right = np.linalg.svd(self.weigh(self._design), full_matrices=False)
        kept = sizes > 1e-10 * sizes[0]
        self.basis, self._solver = left[:, kept], right[kept].T / sizes[kept]

    def weigh(self, values: Floats) -> Floats:
        """The fitted patients' rows, times the roots of their weights."""
        return (values[self.rows].T * self.root_weights).T

    def residuals(self, values: Floats) -> Floats:
        """For every patient, fitted or not."""
        return values - self._design @ self._solve(values)

    def coefficients(self, values: Floats) -> tuple[float, Floats]:
        """The intercept and the slopes, in the covariates' own units."""
        solution = self._solve(values)
        slopes = solution[1:] / self._sd
        return float(solution[0] - self._mean @ slopes), slopes

    def _solve(self, values: Floats) -> Floats:
        return self._solver @ (self.basis.T @ self.weigh(values))


class Spectrum:
    """The principal axes of a sample's genes, once the intercept and the covariates are taken out."""

    def __init__(self, sample: Sample) -> None:
        self.sample = replace(sample, scatter=None)
        self.adjustment = adjustment = Adjustment(sample.covariates, sample.weights)
        self._wide = sample.scatter is None
        basis = adjustment.basis
        if sample.scatter is None:
            product = adjustment.weigh(adjustment.weigh(sample.features).T)
            total = np.trace(product)
            half = product @ basis
            half -= basis @ (basis.T @ half) / 2
            product -= np.hstack([basis, half]) @ np.hstack([half, basis]).T
        else:
            explained = sample.features.T @ self._unweigh(basis)
            total, product = np.trace(sample.scatter), sample.scatter - explained @ explained.T
        values, vectors = np.linalg.eigh(product)
        # The second bound is for genes that the covariates explain entirely, leaving only rounding.
        self.rank = int((values > max(continuum.RANK_TOLERANCE * values[-1], 1e-14 * total)).sum())
        self.eigenvalues = values[::-1][: self.rank].copy()
        self._vectors = np.ascontiguousarray(vectors[:, ::-1][:, : self.rank])
        if self._wide:
            self._vectors -= basis @ (basis.T @ self._vectors)

    def axes(self) -> Floats:
        """U: the fitted patients' weighted scores, in orthonormal columns."""
        if self._wide:
            return self._vectors
        axes = self.adjustment.weigh(self.scores(np.eye(self.rank)))
        # Scores from the scatter matrix are orthogonal only to its condition number times the rounding.
        return np.ascontiguousarray(axes @ (1.5 * np.eye(self.rank) - 0.5 * (axes.T @ axes)))

    def coordinates(self, response: Floats) -> Floats:
        """The response on the principal axes."""
        weighted = self.adjustment.weigh(self.adjustment.residuals(response))
        if self._wide:
            return weighted @ self._vectors
        return self._unweigh(weighted) @ self.sample.features @ self._vectors / np.sqrt(self.eigenvalues)

    def path(self, response: Floats, alphas: Floats, count: int) -> Path:
        if not self.rank:
            return Path(np.zeros((len(alphas), count, 0)), np.zeros((len(alphas), count)))
        return Path(
            *continuum.components(self.eigenvalues, self.coordinates(response), powers_of(alphas), count)
        )

    def raw_scores(self, fits: Floats) -> Floats:
        """Every patient's value of each combination of axes, given as the rows of `fits`."""
        return self.sample.features @ self._directions(fits)

    def scores(self, fits: Floats) -> Floats:
        """The raw scores, less the part of them that the intercept and the covariates predict."""
        return self.adjustment.residuals(self.raw_scores(fits))

    def gene_weights(self, fits: Floats) -> Floats:
        """Genes × combinations: the weights on Z that give those scores."""
        directions = self._directions(fits)
        return self.sample.genes.transposed_times(directions) if self._wide else directions

    def _directions(self, fits: Floats) -> Floats:
        if self._wide:
            return self._unweigh(self._vectors @ (fits / self.eigenvalues).T)
        return self._vectors @ (fits / np.sqrt(self.eigenvalues)).T

    def _unweigh(self, values: Floats) -> Floats:
        """The transpose of `Adjustment.weigh`."""
        full = np.zeros((len(self.sample.weights), *values.shape[1:]))
        full[self.adjustment.rows] = (values.T * self.adjustment.root_weights).T
        return full
