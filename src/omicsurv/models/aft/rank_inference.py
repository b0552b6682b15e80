"""Variances and the global test of the semiparametric estimators.

Both estimators are weighted log-rank statistics of the residuals: Buckley-James weighs an event by the
mean residual life, Gehan by the number at risk. So both need only sums over risk sets.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from omicsurv.foundations.arrays import Bools, Floats, Ints
from omicsurv.models.aft.residual_law import TIE
from omicsurv.models.aft.sample import Sample


@dataclass(frozen=True)
class RiskSets:
    """Patients from the largest residual down, so that each risk set is a leading block.

    The outer products of `increments` over a leading block add up to its scatter matrix.
    """

    residual: Floats
    event: Bools
    at_risk: Floats
    increments: Floats
    # For each distinct residual of an event: where its risk set ends, the weight of its events, and
    # their summed deviation from the risk set's mean.
    ends: Ints
    events: Floats
    contrasts: Floats

    def scatter(self, factors: Floats) -> Floats:
        return (self.increments * factors) @ self.increments.T

    def score_variance(self, event_weights: Floats) -> Floats:
        """The hypergeometric variance of `contrasts @ event_weights`."""
        at_risk = self.at_risk[self.ends]
        for_ties = np.minimum((at_risk - self.events) / np.maximum(at_risk - 1, 1e-9), 1.0)
        factors = np.zeros(len(self.event))
        factors[self.ends] = event_weights**2 * for_ties * self.events / at_risk
        return self.scatter(np.cumsum(factors[::-1])[::-1])

    def mean_residual_life(self) -> Floats:
        """Just after each distinct residual of an event."""
        at, hazard = self.residual[self.ends], self.events / self.at_risk[self.ends]
        survival = np.cumprod(1 - hazard[::-1])[::-1]
        area = np.cumsum(survival * -np.diff(at, prepend=self.residual[0]))
        return area / np.maximum(survival, 1e-300)


def risk_sets(sample: Sample, residual: Floats) -> RiskSets:
    key = residual + 2 * TIE * ~sample.event
    order = np.argsort(key)[::-1]
    key, event, weights = key[order], sample.event[order], sample.weights[order]
    x, at_risk = np.take(sample.columns, order, axis=1), np.cumsum(weights)
    means = np.cumsum(x * weights, axis=1) / at_risk
    increments = (x - means) * np.sqrt(weights * at_risk / np.maximum(at_risk - weights, 1e-300))
    increments[:, 0] = 0.0
    failed = np.flatnonzero(event)
    starts = np.flatnonzero(np.diff(key[failed], prepend=np.inf) < -TIE)
    ends = failed[np.append(starts[1:], len(failed)) - 1]
    events = np.add.reduceat(weights[failed], starts)
    contrasts = np.add.reduceat(x[:, failed] * weights[failed], starts, axis=1) - means[:, ends] * events
    return RiskSets(key, event, at_risk, increments, ends, events, contrasts)


def global_p(sample: Sample, method: str) -> float:
    """The score test that no covariate matters, which needs no estimate."""
    sets = risk_sets(sample, sample.log_time)
    event_weights = sets.at_risk[sets.ends] if method == "gehan" else sets.mean_residual_life()
    variances, axes = np.linalg.eigh(sets.score_variance(event_weights))
    informed = variances > max(1e-10 * variances[-1], 1e-20)
    scores = (sets.contrasts @ event_weights @ axes)[informed]
    return float(chdtrc(len(scores), scores @ (scores / variances[informed]))) if len(scores) else 1.0


def buckley_james_covariance(sample: Sample, coef: Floats) -> Floats:
    """A sandwich. An event's imputed residual follows its own one for one; a censored patient's follows
    with the slope of E[e | e > u], which is taken by a difference.
    """
    residual = sample.residuals(coef)
    sets = risk_sets(sample, residual)
    life = sets.mean_residual_life()
    at = sets.residual[sets.ends]
    lowest_hazard = sets.events[-1] / sets.at_risk[sets.ends[-1]]
    beyond = np.append(at[-1] + (1 - lowest_hazard) * life[-1], (at + life)[::-1])
    reach = max(sample.spread(residual) * sets.events.sum() ** (-1 / 3), TIE)
    censored = sets.residual[~sets.event][::-1]
    above, below = (beyond[np.searchsorted(at[::-1], censored + side * reach)] for side in (1, -1))
    follows = np.ones(len(residual))
    follows[~sets.event] = (above - below)[::-1] / (2 * reach)
    return sandwich(sample, sets.scatter(follows), sets.score_variance(life))


def sandwich(sample: Sample, slope: Floats, score_variance: Floats) -> Floats:
    """With the events' degrees of freedom, as in least squares."""
    events = sample.weights @ sample.event
    inverse = np.linalg.pinv(slope, 1e-12, hermitian=True)
    return inverse @ score_variance @ inverse * events / max(events - len(slope) - 1, 1)
