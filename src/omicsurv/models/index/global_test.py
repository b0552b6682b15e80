"""The test that nothing predicts survival. It uses no fitted index, so no tuning can bias it."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import chdtrc

from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.sample import Sample

N_DRAWS = 1000
CALIBRATED_BELOW_EVENTS = 3000
MAX_PRODUCTS = 250


def global_p(samples: list[Sample]) -> float:
    """Score tests of the covariates, their trends in time and their products, joined by Bonferroni."""
    # Products of stratum-specific terms would be too many to have power.
    simplest = min(samples, key=lambda sample: sample.covariates.shape[1])
    linear, trend = [], []
    for sample in samples:
        test, covariates = _ScoreTest(sample), sample.bounded_covariates()
        rank = sample.rank[sample.outcome.event]
        linear.append(test.p(covariates, np.ones(len(rank))))
        trend.append(test.p(covariates, rank - rank.mean()))
        if sample is simplest:
            curved = test.p(_products(covariates), np.ones(len(rank)))
    return min(1.0, 2 * len(samples) * min(linear), 4 * len(samples) * min(trend), 4 * curved)


def _products(covariates: Floats) -> Floats:
    first, second = np.triu_indices(covariates.shape[1])
    return covariates**2 if len(first) > MAX_PRODUCTS else covariates[:, first] * covariates[:, second]


class _ScoreTest:
    """The null draws pick each event anew from its own risk set.

    Unlike a permutation, that stays valid when censoring depends on the covariates.
    """

    def __init__(self, sample: Sample) -> None:
        self.events = np.flatnonzero(sample.outcome.event)
        self.starts, self.stops = (bound[self.events] for bound in sample.risk_sets())
        self.at_risk = self.stops - self.starts
        tied = np.bincount(self.stops)[self.stops]
        self.tie_factor = np.sqrt((self.at_risk - tied) / np.maximum(self.at_risk - 1, 1))
        self.draws = None
        if len(self.events) < CALIBRATED_BELOW_EVENTS:
            uniform = np.random.default_rng(0).random((N_DRAWS, len(self.events)))
            self.draws = self.starts + (uniform * self.at_risk).astype(np.int64)

    def p(self, features: Floats, event_weights: Floats) -> float:
        n = len(features)
        running = np.vstack([np.zeros(features.shape[1]), np.cumsum(features, axis=0)])
        means = (running[self.stops] - running[self.starts]) / self.at_risk[:, None]
        weights = event_weights * self.tie_factor
        share = weights**2 / self.at_risk
        exposure = np.cumsum(np.bincount(self.starts, share, n + 1) - np.bincount(self.stops, share, n + 1))[
            :n
        ]
        second_moment = (features.T * exposure) @ features
        variances, axes = np.linalg.eigh(second_moment - (means.T * weights**2) @ means)
        informative = variances > 1e-9 * np.trace(second_moment) + 1e-20
        if not informative.any():
            return 1.0
        whitening = axes[:, informative] / np.sqrt(variances[informative])
        statistic = np.sum((event_weights @ (features[self.events] - means) @ whitening) ** 2)
        degrees, scale = np.count_nonzero(informative), 1.0
        if self.draws is not None:
            rows = np.arange(N_DRAWS + 1) * len(weights)
            picks = csr_array((np.tile(weights, N_DRAWS), self.draws.ravel(), rows), shape=(N_DRAWS, n))
            null = np.sum(((picks @ features - weights @ means) @ whitening) ** 2, axis=1)
            # A χ² scaled to the draws' variance reaches p-values far below 1/N_DRAWS.
            scale = max(null.var() / (2 * degrees), 1.0)
        return float(chdtrc(degrees / scale, statistic / scale))
