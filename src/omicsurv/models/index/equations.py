"""The estimating equations at a bandwidth, and their roots."""

from dataclasses import dataclass, replace

import numpy as np

from omicsurv._kernels.index_equations import IndexEquations
from omicsurv._kernels.index_solver import find_root
from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.cox_link import cox_direction
from omicsurv.models.index.sample import Sample

# In standard errors. Folds, replicates and rival starts need less than the reported fit.
FINE_TOLERANCE = 1e-5
ROUGH_TOLERANCE = 1e-2
MAX_STEPS = 150


def rule_of_thumb(n_events: int, d: int) -> tuple[float, float]:
    """Bandwidths over indices of unit variance, and over time's rank scale."""
    return n_events ** (-1 / (d + 4)), 0.29 * n_events ** (-1 / 5)


@dataclass(frozen=True)
class Root:
    directions: Floats
    converged: bool


@dataclass(frozen=True)
class Equations:
    """`bandwidth` multiplies the rule of thumb. An infinite one stands for the Cox model's equations."""

    bandwidth: float
    published: bool
    tuned: bool = False
    gap: float = 0.0

    @property
    def is_cox(self) -> bool:
        return self.bandwidth == np.inf

    def bridging(self, sample: Sample, directions: Floats) -> "Equations":
        """If tuned, with kernels that reach from one cluster of the indices to the next.

        Narrower ones could give each cluster a level hazard, which every nearby direction fits as well.
        """
        return replace(self, gap=sample.clusters.widest_gap(directions)) if self.tuned else self

    def widths(self, n_events: int, d: int) -> tuple[float, float, float]:
        """Of the hazard over the indices and over time, and of the expectations."""
        index, time = rule_of_thumb(n_events, d)
        # Smoothing the weight costs only efficiency, whereas smoothing the expectations biases the root.
        for_means = self.bandwidth if self.published else min(self.bandwidth / 2, 1.0)
        return max(self.bandwidth * index, self.gap), self.bandwidth * time, max(for_means * index, self.gap)

    def on(self, sample: Sample, d: int, weights: Floats | None = None) -> IndexEquations:
        return IndexEquations(
            sample.covariates,
            sample.outcome.time,
            sample.outcome.event.view(np.uint8),
            sample.strata,
            sample.rank,
            np.ones(len(sample)) if weights is None else weights,
            d,
            self.widths(sample.n_events, d),
            self.published,
        )

    def solve(
        self,
        sample: Sample,
        start: Floats,
        weights: Floats | None = None,
        tolerance: float = ROUGH_TOLERANCE,
        max_steps: int = MAX_STEPS,
    ) -> Root:
        d, p = start.shape
        if d == p:
            return Root(start, True)
        if self.is_cox:
            return Root(cox_direction(sample, weights), True)
        # Smoothing flattens the weight, and with it the information, by this factor.
        damping = 1 / (1 + self.widths(sample.n_events, d)[0] ** 2)
        kernel, start = self.on(sample, d, weights), np.ascontiguousarray(start)
        return Root(*find_root(kernel, start, anchors(sample, start), tolerance, max_steps, damping))


COX = Equations(np.inf, published=False)


def anchors(sample: Sample, directions: Floats) -> Floats:
    """Orthonormal changes that rescale one stratum's own coefficients against the others'.

    Patients are compared within strata only, so just the shared covariates inform such changes.
    """
    d, p = directions.shape
    if not len(sample.block_maps):
        return np.empty((0, d * p))
    own = (directions @ sample.block_maps).reshape(-1, p)
    _, spread, basis = np.linalg.svd(own - own @ directions.T @ directions, full_matrices=False)
    return np.kron(np.eye(d), basis[spread > 1e-6])
