"""Held-out blocks of patients × genes, held as Gram matrices, for judging unpenalised factor models.

In a fold, the model is fitted without the block's patients and genes. Those patients' factors come from
their other genes, and those genes' loadings from the other patients; the product predicts the block.
Loadings are combinations of patients' rows, so they appear here as `mixes` of training patients.
"""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.eigen import largest_eigenpairs
from omicsurv._kernels.products import take
from omicsurv._kernels.threads import on_threads
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.factors.sample import Sample, spread

FOLDS = 5
MAX_PATIENTS = 1000
MAX_GENES = 40_000
_MIN_PER_STRATUM = 200
_GENES_PER_PRODUCT = 2048


def top_eigenpairs(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """Descending, and padded with zeros where the rank falls short of `count`."""
    values, vectors = largest_eigenpairs(gram, min(count, len(gram)))
    kept = np.flatnonzero(values > 1e-6 * abs(values[-1]))[::-1]
    padding = (0, count - len(kept))
    return np.pad(values[kept], padding), np.pad(vectors[:, kept], ((0, 0), padding))


def inverse_root(variances: Floats) -> Floats:
    return np.divide(1.0, np.sqrt(np.abs(variances)), out=np.zeros_like(variances), where=variances > 0)


@dataclass(frozen=True)
class Block:
    """`inside` and `outside` are the Gram matrices of the fitted and the held-out genes.

    Both are centred at the training means of the strata. `train` and `test` list each stratum's patients.
    """

    inside: Floats
    outside: Floats
    train: list[Ints]
    test: list[Ints]

    def components(self, rows: Ints, count: int) -> tuple[Floats, Floats]:
        """The principal components of these training patients: variances, and mixes that give loadings."""
        values, vectors = top_eigenpairs(self.inside[rows].take(rows, axis=1), count)
        mixes = np.zeros((len(self.inside), count), dtype=np.float32)
        mixes[rows] = vectors / np.sqrt(len(rows))
        return values / len(rows), mixes

    def errors(self, test: Ints, mixes: Floats, whitening: Floats) -> Floats:
        """Each held-out patient's squared error, using the first 1, 2, ... factors."""
        mixes = mixes.astype(np.float32, copy=False)
        factors = self.inside[test] @ mixes @ whitening.astype(float)
        images = self.outside @ mixes
        scatter = mixes.T @ images
        pairs = factors @ (2 * np.triu(scatter, 1) + np.diag(np.diagonal(scatter)))
        return np.diagonal(self.outside)[test, None] + np.cumsum(factors * (pairs - 2 * images[test]), axis=1)


class Blocks:
    """Five blocks along the diagonal of the data, or of a spread of it where it is large.

    `whole` is the Gram matrix of all their genes, centred within strata. Single precision suffices to
    compare models.
    """

    def __init__(self, sample: Sample) -> None:
        parts = _some_patients(sample)
        rows, sizes = np.concatenate(parts), [len(part) for part in parts]
        self.strata = np.repeat(np.arange(len(parts)), sizes)
        self.full_sizes = [group.size for group in sample.strata.values()][: len(parts)]
        genes = spread(np.flatnonzero(sample.scale), MAX_GENES)
        self.n_genes = len(genes)
        self._grams = np.zeros((FOLDS, len(rows), len(rows)), dtype=np.float32)
        starts = np.cumsum([0, *sizes])

        def add_genes(fold: int) -> None:
            chosen = genes[fold::FOLDS]
            for first in range(0, len(chosen), _GENES_PER_PRODUCT):
                some = chosen[first : first + _GENES_PER_PRODUCT]
                values = take(sample.cohort.genes, rows, some)
                for part in np.split(values, starts[1:-1]):
                    part -= part.mean(axis=0)
                values *= sample.scale[some].astype(np.float32)
                self._grams[fold] += values @ values.T

        on_threads(add_genes, range(FOLDS))
        self.whole = self._grams.sum(axis=0)

    def block(self, fold: int) -> Block:
        held_out = np.arange(len(self.strata)) % FOLDS == fold
        # A patient who is alone in a stratum cannot be predicted, and adds nothing to the fit.
        held_out &= np.bincount(self.strata)[self.strata] > 1
        members = self.strata == np.arange(self.strata[-1] + 1)[:, None]
        means = members & ~held_out
        means = (means / means.sum(axis=1, keepdims=True)).astype(np.float32)

        def centred(gram: Floats) -> Floats:
            gram = gram - (means @ gram)[self.strata]
            gram -= (gram @ means.T)[:, self.strata]
            return gram

        return Block(
            centred(self.whole - self._grams[fold]),
            centred(self._grams[fold]),
            [np.flatnonzero(member & ~held_out) for member in members],
            [np.flatnonzero(member & held_out) for member in members],
        )


def _some_patients(sample: Sample) -> list[Ints]:
    """The largest strata, thinned only so far that each can still be fitted alone."""
    parts = [group.rows for group in sample.strata.values()]
    if len(sample.pooled.rows) <= MAX_PATIENTS:
        return parts
    sizes = np.array([len(part) for part in parts])
    limits = np.arange(_MIN_PER_STRATUM, MAX_PATIENTS + 1)
    fitting = limits[np.minimum(sizes, limits[:, None]).sum(axis=1) <= MAX_PATIENTS]
    most = int(fitting.max(initial=_MIN_PER_STRATUM))
    count = np.count_nonzero(np.cumsum(np.minimum(sizes, most)) <= MAX_PATIENTS)
    return [spread(part, most) for part in parts[:count]]
