"""Choosing the penalty and the pathway weight, by how well shrunken loadings predict held-out patients.

The factors are held fixed at a pilot fit. Each half of the genes is regressed on factors computed from the
other half, so that no gene's noise helps to predict itself.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from omicsurv._kernels.threads import on_threads
from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.models.factors.blocks import FOLDS
from omicsurv.models.factors.fitting import Fit
from omicsurv.models.factors.sample import Group, Sample, spread
from omicsurv.models.factors.shrinkage import Penalty, Shrinker
from omicsurv.models.factors.structure import pseudo_whitening

# In units of a loading's standard error under no association.
PENALTIES = (0.0, 0.125, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0)
PATHWAY_WEIGHTS = (0.0, 0.05, 0.1, 0.2, 0.4, 0.7, 0.9)
_MAX_STRATA, _MAX_GENES = 6, 10_000
_TOLERANCE = 1e-2


def penalty_unit(sample: Sample, pooling: float) -> float:
    """1/√n, for the n that informs the loadings of a typical patient's stratum."""
    sizes = np.array([group.size for group in sample.strata.values()])
    return float(np.minimum(np.average(sizes, weights=sizes) + pooling, sizes.sum()) ** -0.5)


@dataclass(frozen=True)
class _Fold:
    """`target` is Z from the training patients; the rest are sums over the held-out ones."""

    target: Floats
    cross: Floats
    scatters: Floats
    size: float

    def explained(self, half: Bools, shrinker: Shrinker) -> float:
        """The fall in the held-out squared error."""
        loadings = shrinker.solve(self.target, _TOLERANCE)[0]
        first = (loadings * half) @ loadings.T
        scatters = np.array([first, loadings @ loadings.T - first])
        return float(2 * np.vdot(loadings, self.cross) - np.vdot(scatters, self.scatters))


class HeldOutPatients:
    def __init__(self, sample: Sample, pilot: Fit, pooling: float) -> None:
        self.sample, self.pilot, self.pooling = sample, pilot, pooling
        order = np.flatnonzero(sample.scale)
        # Dealing by each gene's main factor gives both halves a share of even the sparsest.
        main = np.abs(pilot.pooled.target[:, order]).argmax(axis=0)
        self.half = np.zeros(len(sample.scale), dtype=bool)
        self.half[order[np.argsort(main, kind="stable")][::2]] = True
        self.fold = np.empty(len(sample.weights), dtype=np.int64)
        self.fold[sample.pooled.rows] = np.arange(len(self.fold)) % FOLDS

    def choose_penalty(self, penalty: Penalty) -> tuple[float, pd.DataFrame]:
        """The penalty with the least error, short of taking every gene from a factor."""
        strengths = penalty_unit(self.sample, self.pooling) * np.array(PENALTIES)
        plain = replace(penalty, membership=None, pathway_weight=0.0)
        # A ridge of the same effect is on a larger scale than a threshold.
        strengths /= max(penalty.l1_ratio, 0.1)
        genes = spread(np.flatnonzero(self.sample.scale), _MAX_GENES)
        table = self._errors([replace(plain, strength=t) for t in strengths], genes)
        table.index = pd.Index(strengths, name="penalty")
        weakest = min(np.abs(self.pilot[k].target).max(axis=1).min() for k in self.sample.strata)
        allowed = (strengths > 0) & (strengths * penalty.l1_ratio <= weakest / 2)
        return (float(table["error"][allowed].idxmin()) if allowed.any() else 0.0), table

    def choose_pathway_weight(self, penalty: Penalty) -> tuple[float, pd.DataFrame]:
        """The largest weight within one standard error of the best, on the genes that are in sets."""
        assert penalty.membership
        annotated = penalty.membership.genes
        penalty = replace(penalty, membership=replace(penalty.membership, genes=np.arange(len(annotated))))
        table = self._errors([replace(penalty, pathway_weight=w) for w in PATHWAY_WEIGHTS], annotated)
        table.index = pd.Index(PATHWAY_WEIGHTS, name="pathway_weight")
        best = table.loc[table["error"].idxmin()]
        return float(table.index[table["error"] <= best["error"] + best["se"]].max()), table

    def _errors(self, penalties: list[Penalty], genes: Ints) -> pd.DataFrame:
        """Squared error per value of unit variance, and its standard error over the folds."""
        explained, sizes = np.zeros((FOLDS, len(penalties))), np.zeros((FOLDS, 1))
        penalties = [replace(penalty, penalised=penalty.penalised[genes]) for penalty in penalties]
        shrinkers = [Shrinker(penalty, len(self.pilot.pooled.target)) for penalty in penalties]
        for number, fold in self._folds(genes):
            sizes[number] += fold.size
            explained[number] += on_threads(partial(fold.explained, self.half[genes]), shrinkers)
        tested = sizes[:, 0] > 0
        errors = 1 - explained[tested] / sizes[tested] / len(genes)
        se = errors.std(axis=0, ddof=1) / np.sqrt(len(errors))
        return pd.DataFrame({"error": errors.mean(axis=0), "se": se})

    def _folds(self, genes: Ints) -> Iterator[tuple[int, _Fold]]:
        pooled = list(self._regressions(self.sample.pooled, self.pilot.pooled.loadings, genes))
        if not self.pilot.own:
            yield from enumerate(pooled)
        for stratum in list(self.pilot.own)[:_MAX_STRATA]:
            group = self.sample.strata[stratum]
            for number, fold in enumerate(self._regressions(group, self.pilot[stratum].loadings, genes)):
                share = (group.size - fold.size) / (group.size - fold.size + self.pooling)
                yield number, replace(fold, target=share * fold.target + (1 - share) * pooled[number].target)

    def _regressions(self, group: Group, loadings: Floats, genes: Ints) -> Iterator[_Fold]:
        scores = [group.scores(loadings * others) for others in (~self.half, self.half)]
        bases = [values @ pseudo_whitening(values) for values in scores]
        folds = self.fold[group.rows]
        group, half = group.restricted(genes), self.half[genes]
        whole = np.where(half, *(group.loadings(basis) for basis in bases))
        totals = np.array([basis.T @ basis for basis in bases])
        for number in range(FOLDS):
            held_out = folds == number
            cross = np.where(half, *(group.loadings(basis * held_out[:, None]) for basis in bases))
            scatters = np.array([basis[held_out].T @ basis[held_out] for basis in bases])
            inverses = np.linalg.pinv(totals - scatters, rtol=1e-9, hermitian=True)
            target = np.where(half, *(inverses @ (whole - cross)))
            size = group.size * group.weights[held_out].sum()
            yield _Fold(target, cross * group.size, scatters * group.size, size)
