"""The genes under case weights, centred within strata and scaled, as a linear map that is never formed."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from omicsurv._kernels import products
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.columns import Columns, Design
from omicsurv.foundations.folds import canonical_order

Packed = NDArray[np.float32]


def pack_genes(columns: Columns, design: Design) -> Packed:
    """Standardised genes in single precision: half the size of X, and half the time to read."""
    return products.pack(design.genes, columns.gene_mean, _reciprocal(columns.gene_sd))


def spread(items: Ints, most: int) -> Ints:
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]


def _reciprocal(values: Floats) -> Floats:
    return np.divide(1.0, values, out=np.zeros_like(values), where=values > 0)


@dataclass(frozen=True)
class Group:
    """Some patients, sorted by stratum, as the matrix √weights × centred genes × scale.

    The weights sum to 1, so factors with FᵀF/n = I are here an orthonormal `basis`, √weights × F.
    """

    genes: Packed
    scale: Floats
    rows: Ints
    weights: Floats
    stratum_sizes: Ints
    size: float

    @property
    def roots(self) -> Floats:
        return np.sqrt(self.weights)[:, None]

    def scores(self, loadings: Floats) -> Floats:
        """Patients × factors, for loadings given as factors × genes."""
        raw = products.patient_scores(self.genes, self.rows, loadings, self.scale)
        return self.roots * (raw - self._stratum_means(self.weights[:, None] * raw))

    def loadings(self, basis: Floats) -> Floats:
        """The adjoint of `scores`: Z = FᵀX/n."""
        weighted = self.roots * basis
        centred = weighted - self.weights[:, None] * self._stratum_means(weighted)
        return products.gene_loadings(self.genes, self.rows, centred, self.scale)

    def restricted(self, genes: Ints) -> "Group":
        """A copy with only these genes."""
        values = products.take(self.genes, self.rows, genes)
        return replace(self, genes=values, scale=self.scale[genes], rows=np.arange(len(values)))

    def _stratum_means(self, weighted: Floats) -> Floats:
        starts = np.cumsum(self.stratum_sizes) - self.stratum_sizes
        means = np.add.reduceat(weighted, starts) / np.add.reduceat(self.weights, starts)[:, None]
        return np.repeat(means, self.stratum_sizes, axis=0)


@dataclass(frozen=True)
class Cohort:
    """All patients, with `order` canonical. Column j of `genes` is the user's gene `gene_order[j]`.

    Where the data barely determine a factor or its rotation, the last digit of a sum can decide which
    optimum is reached. So both orders depend on the values alone, and every sum is the same to the bit.
    """

    genes: Packed
    strata: Ints
    order: Ints
    gene_order: Ints

    @classmethod
    def of(cls, columns: Columns, design: Design) -> "Cohort":
        genes = pack_genes(columns, design)
        order = canonical_order(products.row_squares(genes), strata=design.strata)
        probe = np.random.default_rng(0).standard_normal((len(order), 1))
        keys = np.abs(products.gene_loadings(genes, order, probe, np.ones(genes.shape[1]))[0])
        gene_order = np.argsort(keys, kind="stable")
        products.reorder_genes(genes, gene_order)
        return cls(genes, design.strata, order, gene_order)

    def from_user(self, values: np.ndarray) -> np.ndarray:
        """Put the last axis, of genes, in our order."""
        return values.take(self.gene_order, axis=-1)

    def to_user(self, values: np.ndarray) -> np.ndarray:
        positions = np.empty_like(self.gene_order)
        positions[self.gene_order] = np.arange(len(positions))
        return values.take(positions, axis=-1)


class Sample:
    """A cohort under weights. Genes are scaled by their pooled within-stratum standard deviation."""

    def __init__(self, cohort: Cohort, weights: Floats | None = None) -> None:
        self.cohort = cohort
        self.weights = np.ones(len(cohort.strata)) if weights is None else np.asarray(weights, dtype=float)
        present = cohort.order[self.weights[cohort.order] > 0]
        parts = np.split(present, np.flatnonzero(np.diff(cohort.strata[present])) + 1)
        total, within = np.zeros((2, cohort.genes.shape[1]))
        for rows in parts:
            sums, squares = products.weighted_moments(cohort.genes, rows, self.weights[rows])
            total += squares
            within += squares - sums**2 / self.weights[rows].sum()
        within[within <= 1e-10 * total] = 0.0
        if not within.any():
            raise ValueError("Every gene is constant within each stratum, so there are no factors to find.")
        self.scale = _reciprocal(np.sqrt(within / self.weights.sum()))
        self.pooled = self.group(parts)
        # Largest first.
        self.strata = {int(cohort.strata[rows[0]]): self.group([rows]) for rows in parts}

    def group(self, parts: list[Ints]) -> Group:
        """The patients in `parts`, each of which lies in one stratum."""
        rows = np.concatenate(parts)
        size = float(self.weights[rows].sum())
        sizes = np.array([len(part) for part in parts])
        return Group(self.cohort.genes, self.scale, rows, self.weights[rows] / size, sizes, size)
