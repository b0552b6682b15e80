"""Choosing the number of factors and the pooling, on held-out blocks."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from omicsurv._kernels.eigen import largest_eigenpairs
from omicsurv._kernels.threads import computing, on_threads
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.procrustes import nearest_orthonormal
from omicsurv.models.factors.blocks import FOLDS, Block, Blocks, inverse_root
from omicsurv.models.factors.fitting import min_stratum_size

CRITERIA = ("auto", "bai-ng", "ahn-horenstein")
MAX_SEARCHED = 20
# Real cohorts support dozens of ever smaller factors, of which a survival model can use about ten.
USUAL_CAP = 10
_CLEAR_GAP = 1.5
POOLINGS = (0.0, 10.0, 30.0, 100.0, 300.0, 1000.0, np.inf)
_ITERATIONS = 8
_FOLDS_AT_ONCE = 3


class Structure:
    """Principal components of each fold, pooled and by stratum, for up to `most` factors."""

    def __init__(self, blocks: Blocks, most: int) -> None:
        self.blocks, self.most = blocks, most
        self.separable = [k for k, size in enumerate(blocks.full_sizes) if size >= min_stratum_size(1)]
        if len(blocks.full_sizes) == 1:
            self.separable = []
        self.pooled_errors, self.projection_errors = np.zeros((2, len(blocks.strata), most))
        self.separate_errors = np.zeros_like(self.pooled_errors)
        self._paths: dict[int, Floats] = {}
        self.components = self._each_fold(self._add_fold)

    def _each_fold(self, task: Callable[[int, Block], Any]) -> list[Any]:
        # Each fold at work holds several Gram matrices.
        with computing(_FOLDS_AT_ONCE):
            return on_threads(lambda fold: task(fold, self.blocks.block(fold)), range(FOLDS))

    def _add_fold(self, _: int, block: Block) -> tuple[Floats, dict[int, Floats]]:
        test, counts = np.concatenate(block.test), range(1, self.most + 1)
        variances, pooled = block.components(np.concatenate(block.train), self.most)
        errors = block.errors(test, pooled, np.diag(inverse_root(variances) ** 2))
        self.pooled_errors[test] = self.separate_errors[test] = errors
        projected = (block.inside[test] @ pooled * inverse_root(variances)) ** 2
        self.projection_errors[test] = np.diagonal(block.inside)[test, None] - np.cumsum(projected, axis=1)
        own = {}
        for k in self.separable:
            variances, own[k] = block.components(block.train[k], self.most)
            errors = block.errors(block.test[k], own[k], np.diag(inverse_root(variances) ** 2))
            large_enough = [self.blocks.full_sizes[k] >= min_stratum_size(q) for q in counts]
            self.separate_errors[block.test[k]] = np.where(
                large_enough, errors, self.pooled_errors[block.test[k]]
            )
        return pooled, own

    def choose_count(self, criterion: str, pooling: float | str, cap: int | None) -> tuple[int, pd.DataFrame]:
        """q by the criterion, with the strata apart or pooled, whichever gives the better q."""
        ways = (
            [False] if not self.separable or pooling == np.inf else [True] if pooling == 0 else [True, False]
        )
        tables = {apart: self._count_table(apart) for apart in ways}
        counts = {apart: _held_out_count(table) for apart, table in tables.items()}
        apart = min(ways, key=lambda way: tables[way]["error"][counts[way]])
        if not apart and counts.get(True, self.most) < counts[False]:
            # Pooled, what differs between strata passes for further factors. Partial pooling tells.
            paths = [self._pooling_errors(counts[way]) for way in ways]
            best = np.column_stack([errors[:, errors.mean(axis=0).argmin()] for errors in paths])
            apart = bool(_near_best(self._table(best, pd.Index(ways))).iloc[0])
        table = tables[apart]
        chosen = {"bai-ng": table["bai_ng"].idxmin(), "ahn-horenstein": table["ahn_horenstein"].idxmax()}
        return int(min(chosen.get(criterion, counts[apart]), cap or self.most)), table

    def _count_table(self, apart: bool) -> pd.DataFrame:
        counts = pd.RangeIndex(1, self.most + 1, name="n_factors")
        table = self._table(self.separate_errors if apart else self.pooled_errors, counts)
        table["bai_ng"], table["ahn_horenstein"] = self._spectral_criteria(apart)
        fitted_genes = self.blocks.n_genes * (1 - 1 / FOLDS)
        table["mse_per_factor"] = self.projection_errors.mean(axis=0) / fitted_genes / counts
        return table

    def _spectral_criteria(self, apart: bool) -> tuple[Floats, Floats]:
        """Bai and Ng's IC₂, and Ahn and Horenstein's ratio of successive eigenvalues."""
        gram, strata, p = self.blocks.whole, self.blocks.strata, self.blocks.n_genes
        groups = [np.flatnonzero(strata == k) for k in self.separable] if apart else [np.arange(len(gram))]
        spectrum = np.zeros(max(len(gram), self.most + 1))
        for rows in groups:
            values, _ = largest_eigenpairs(gram[np.ix_(rows, rows)], len(rows), with_vectors=False)
            spectrum[: len(rows)] += values[::-1]
        spectrum = np.maximum(spectrum, 1e-7 * spectrum[0]) / spectrum.sum()
        n, counts = sum(map(len, groups)) / len(groups), np.arange(1, self.most + 1)
        left = np.cumsum(spectrum[::-1])[::-1][counts]
        bai_ng = np.log(left) + counts * (n + p) / (n * p) * np.log(min(n, p))
        return bai_ng, spectrum[counts - 1] / spectrum[counts]

    def choose_pooling(self, q: int) -> tuple[float, pd.DataFrame]:
        """Pool on from the best for as long as it costs nothing, since strata should share a meaning."""
        table = self._table(self._pooling_errors(q), pd.Index(POOLINGS, name="pooling"))
        stronger = _near_best(table).loc[table["error"].idxmin() :]
        return float(stronger.index[stronger.cummin()][-1]), table

    def _pooling_errors(self, q: int) -> Floats:
        """Patients × poolings."""
        if q in self._paths:
            return self._paths[q]
        errors = self._paths[q] = np.repeat(self.pooled_errors[:, q - 1 : q], len(POOLINGS), axis=1)

        def add_fold(fold: int, block: Block) -> None:
            pooled, own = self.components[fold]
            for k in own:
                if self.blocks.full_sizes[k] >= min_stratum_size(q):
                    errors[block.test[k], :-1] = _pooling_path(block, k, own[k][:, :q], pooled[:, :q])

        self._each_fold(add_fold)
        return errors

    def _table(self, errors: Floats, index: pd.Index) -> pd.DataFrame:
        """Errors per held-out value, and the standard error of each one's excess over the best."""
        errors = errors / (self.blocks.n_genes / FOLDS)
        mean = errors.mean(axis=0)
        excess = errors - errors[:, [mean.argmin()]]
        return pd.DataFrame({"error": mean, "se": excess.std(axis=0) / np.sqrt(len(errors))}, index=index)


def _held_out_count(table: pd.DataFrame) -> int:
    q = int(_near_best(table).idxmax())
    return USUAL_CAP if q > USUAL_CAP and table["ahn_horenstein"][q] < _CLEAR_GAP else q


def _near_best(table: pd.DataFrame) -> pd.Series:
    return table["error"] <= table["error"].min() + table["se"] + 1e-5


def _pooling_path(block: Block, stratum: int, own: Floats, pooled: Floats) -> Floats:
    """Held-out errors in one stratum at each finite pooling, each fit starting from the one before."""
    rows = block.train[stratum]
    n = len(rows)
    gram, pull = block.inside[rows].take(rows, axis=1) / n**0.5, block.inside[rows] @ pooled
    basis = own[rows] * n**0.5
    basis = basis @ nearest_orthonormal(basis.T @ pull)
    errors = []
    for pooling in POOLINGS[:-1]:
        share = n / (n + pooling)
        for _ in range(_ITERATIONS if pooling else 0):
            basis = nearest_orthonormal(share * gram @ basis + (1 - share) * pull)
        mixes = (1 - share) * pooled
        mixes[rows] += share * basis / np.sqrt(n)
        whitening = pseudo_whitening(block.inside[rows] @ mixes / np.sqrt(n))
        errors.append(block.errors(block.test[stratum], mixes, whitening)[:, -1])
    return np.column_stack(errors)


def pseudo_whitening(scores: Floats) -> Floats:
    """(scoresᵀ scores)^(−1/2) on the directions in which the scores vary."""
    scores = scores.astype(float, copy=False)
    variances, directions = np.linalg.eigh(scores.T @ scores)
    return directions * inverse_root(variances * (variances > 1e-10 * variances[-1])) @ directions.T
