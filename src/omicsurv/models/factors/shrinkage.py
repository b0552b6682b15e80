"""The B step: from the regression Z of genes on factors to sparse loadings, drawn towards the gene sets."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.shrinkage import soft_threshold
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.models.factors.pathways import Membership
from omicsurv.models.factors.rotation import best_rotation

# κ. Real collections are nested, and without a ridge a set's loading would be arbitrary.
PATHWAY_RIDGE = 20.0
_MAX_UPDATES = 2000


@dataclass(frozen=True)
class Penalty:
    strength: float
    l1_ratio: float
    penalised: Bools
    membership: Membership | None
    pathway_weight: float

    @property
    def fixes_rotation(self) -> bool:
        return self.strength * self.l1_ratio > 0 and bool(self.penalised.any())


class Shrinker:
    """A penalty on q factors, with the iterates of its last solution as the next start."""

    def __init__(self, penalty: Penalty, q: int, pathway_loadings: Floats | None = None) -> None:
        self.penalty, self.weight = penalty, penalty.pathway_weight
        self.threshold = penalty.strength * penalty.l1_ratio * penalty.penalised
        self.gain = 1 / (1 + penalty.strength * (1 - penalty.l1_ratio) * penalty.penalised)
        # 1 for the genes whose loadings need no ADMM.
        self.free = np.ones(len(self.gain))
        self.solver = penalty.membership and penalty.membership.solver(q, len(self.gain))
        self.converged = True
        if penalty.membership and self.weight:
            self.free[penalty.membership.genes] = 0.0
        if self.solver and pathway_loadings is not None:
            self.solver.start_at(pathway_loadings)

    def solve(self, target: Floats, tolerance: float, *, pathways: bool = False) -> tuple[Floats, float]:
        """The loadings, and the objective that the fit maximises. `pathways` asks for V at any weight."""
        loadings, value = soft_threshold(target, self.threshold, self.gain, self.free)
        if self.solver and self.weight:
            in_sets, self.converged = self._admm(target, self.threshold, self.gain, tolerance, loadings)
            value += in_sets
        elif self.solver and pathways:
            unshrunk = np.zeros_like(self.gain), np.ones_like(self.gain)
            self.converged = self._admm(loadings, *unshrunk, tolerance, np.empty_like(loadings))[1]
        return loadings, value

    def _admm(
        self, target: Floats, threshold: Floats, gain: Floats, tolerance: float, out: Floats
    ) -> tuple[float, bool]:
        assert self.solver
        return self.solver.solve(
            target, threshold, gain, self.weight, PATHWAY_RIDGE, tolerance, _MAX_UPDATES, out
        )

    def pathway_loadings(self) -> Floats | None:
        return self.solver.pathway_loadings() if self.solver else None

    def rotation(self, own: Floats, anchor: Floats | None, enough: float) -> Floats:
        """A rotation R of the factors that improves the objective at the target Rᵀ own + anchor."""
        if self.weight == 1 or (anchor is None and not self.penalty.fixes_rotation):
            return np.eye(len(own))
        gain = self.gain
        if self.solver and self.weight:
            # V turns with the factors, so GV is one more term of the target that turns.
            coupling = self.weight / (1 - self.weight)
            own, gain = own.copy(), 1 / (1 / gain + coupling * (1 - self.free))
            self.solver.add_fitted(own, coupling)
        return best_rotation(own, anchor, self.threshold, gain, enough)
