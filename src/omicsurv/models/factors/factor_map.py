"""The one linear map, in each stratum, that gives training patients and new ones their factors."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.products import exact_scores
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.models.factors.alternation import whiten
from omicsurv.models.factors.sample import Packed, Sample

Scorer = Callable[[Packed, Ints, Floats, Floats], Floats]


@dataclass(frozen=True)
class FactorMap:
    """In stratum k, factors = (standardised genes × scale @ loadings − offsets[k]) @ whitening[k]."""

    scale: Floats
    offsets: Floats
    whitening: Floats

    def factors(self, genes: Packed, strata: Ints, loadings: Sequence[Floats]) -> Floats:
        return self.whitened(_scores(genes, strata, loadings, self.scale, exact_scores), strata)

    def whitened(self, scores: Floats, strata: Ints) -> Floats:
        for stratum in np.unique(strata):
            rows = strata == stratum
            scores[rows] = (scores[rows] - self.offsets[stratum]) @ self.whitening[stratum]
        return scores


def learn_map(
    sample: Sample,
    loadings: Sequence[Floats],
    whitening: Floats,
    own: Collection[int],
    scorer: Scorer = exact_scores,
) -> tuple[FactorMap, Floats]:
    """The map under which the sample's factors are centred in each stratum, and the cohort's factors.

    `whitening` comes from the passes. It is made exact in the strata with their `own` loadings, or if
    there are none, over the whole sample.
    """
    strata = sample.cohort.strata
    scores = _scores(sample.cohort.genes, strata, loadings, sample.scale, scorer)
    offsets, whitening = np.zeros(whitening.shape[:2]), whitening.copy()
    for stratum in range(len(offsets)):
        group = sample.strata.get(stratum)
        # A resample may have missed a small stratum.
        offsets[stratum] = group.weights @ scores[group.rows] if group else scores[strata == stratum].mean(0)
    for stratum, group in [(k, sample.strata[k]) for k in own] or [(0, sample.pooled)]:
        centred = scores[group.rows] - offsets[strata[group.rows]]
        exact = whitening[stratum] @ whiten(group.roots * centred @ whitening[stratum])
        whitening[stratum if own else slice(None)] = exact
    factor_map = FactorMap(sample.scale, offsets, whitening)
    return factor_map, factor_map.whitened(scores, strata)


def _scores(genes: Packed, strata: Ints, loadings: Sequence[Floats], scale: Floats, scorer: Scorer) -> Floats:
    scores = np.empty((len(strata), len(loadings[0])))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        scores[rows] = scorer(genes, rows, np.ascontiguousarray(loadings[stratum]), scale)
    return scores
