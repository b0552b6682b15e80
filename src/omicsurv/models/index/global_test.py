"""The test that nothing predicts survival. It uses no fitted index, so no tuning can bias it."""

import numpy as np
from scipy.special import chdtrc

from omicsurv.foundations.arrays import Floats
from omicsurv.models.index.sample import Sample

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
    """The variance is two thirds that within the risk sets, and one third that of the events themselves.

    That mixture keeps a martingale's tails within the normal's, whereas the usual variance
    rejects too often for skewed features. Unlike a permutation, it allows censoring to depend on them.
    """

    def __init__(self, sample: Sample) -> None:
        self.events = np.flatnonzero(sample.outcome.event)
        self.starts, self.stops = (bound[self.events] for bound in sample.risk_sets())
        self.at_risk = self.stops - self.starts
        tied = np.bincount(self.stops)[self.stops]
        self.tie_factor = np.sqrt((self.at_risk - tied) / np.maximum(self.at_risk - 1, 1))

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
        contrasts = features[self.events] - means
        expected, observed = (
            second_moment - (means.T * weights**2) @ means,
            (contrasts.T * weights**2) @ contrasts,
        )
        variances, axes = np.linalg.eigh((2 * expected + observed) / 3)
        informative = variances > 1e-9 * np.trace(second_moment) + 1e-20
        scores = (event_weights @ contrasts @ axes)[informative]
        return float(chdtrc(len(scores), scores @ (scores / variances[informative]))) if len(scores) else 1.0
