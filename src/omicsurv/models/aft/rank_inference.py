"""Variances and the global test of the semiparametric estimators.

Both estimators are weighted log-rank statistics of the residuals: Buckley-James weighs an event by the
mean residual life, Gehan by the number at risk. So both need only sums over risk sets.
"""

import numpy as np
from scipy.special import chdtrc

from omicsurv._kernels.residual_sets import TIE, RiskSets
from omicsurv.foundations.arrays import Floats
from omicsurv.models.aft.sample import Sample

# A slope that rests on this many events has its own variance; one on half as many has the pooled one.
_ENOUGH_EVENTS = 20


def global_p(sample: Sample, method: str) -> float:
    """The score test that no covariate matters. It needs no estimate, and its variance is hypergeometric."""
    sets = RiskSets(sample.log_time, sample.event, sample.weights)
    emphasis, hazard = _emphasis(sets, method), sets.events / sets.at_risk
    own = np.append(0.0, emphasis)[sets.passed] * sample.event
    score = sample.columns @ (sample.weights * (own - _accumulated(sets, emphasis * hazard)))
    for_ties = np.minimum((sets.at_risk - sets.events) / np.maximum(sets.at_risk - 1, 1e-9), 1.0)
    variance = sets.scatter(sample.columns, _accumulated(sets, emphasis**2 * for_ties * hazard))
    if share := _scarcity(sample, sets.events.sum()).max():
        # A rare level's score is skewed. A third of the events' own scatter brings its tail within χ²'s.
        observed = sets.score_scatter(sample.columns, emphasis * np.sqrt(for_ties), np.zeros_like(hazard))
        variance += share * (observed - variance) / 3
    variances, axes = np.linalg.eigh(variance)
    informed = variances > max(1e-10 * variances[-1], 1e-20)
    scores = (score @ axes)[informed]
    return float(chdtrc(len(scores), scores @ (scores / variances[informed]))) if len(scores) else 1.0


def buckley_james_slope(sample: Sample, sets: RiskSets) -> Floats:
    """The derivative of the estimating function, smoothed over a width that falls with the events."""
    events = sets.events.sum()
    spread = np.sqrt(sets.events @ (sets.at - sets.events @ sets.at / events) ** 2 / events)
    return sets.scatter(sample.columns, sets.imputation_slopes(max(spread * events ** (-1 / 3), TIE)))


def sandwich(sample: Sample, sets: RiskSets, method: str, slope: Floats) -> Floats:
    """The covariance of the covariates' slopes, with the events' degrees of freedom, as in least squares.

    A few patients' own residuals say little about their spread. So the fewer events a slope rests on, the
    more its variance comes from the law of all the residuals.
    """
    emphasis, hazard = _emphasis(sets, method), sets.events / sets.at_risk
    events, bread = sets.events.sum(), sample.to_coef @ invert(slope)
    covariance = bread @ sets.score_scatter(sample.columns, emphasis, hazard) @ bread.T
    if (share := _scarcity(sample, events)).any():
        pooled = bread @ sets.scatter(sample.columns, _accumulated(sets, emphasis**2 * hazard)) @ bread.T
        own_part, pooled_part = np.sqrt(1 - share), np.sqrt(share)
        covariance = covariance * np.outer(own_part, own_part) + pooled * np.outer(pooled_part, pooled_part)
    return covariance * events / max(events - len(slope) - 1, 1)


def _scarcity(sample: Sample, events: float) -> Floats:
    """By term, from 0 for enough events to 1 for few. Kish's formula on least squares' pulls counts them."""
    enough_patients = _ENOUGH_EVENTS * sample.weights.sum() / events
    if sample.leverage.max() * enough_patients < 1:
        return np.zeros(len(sample.columns))
    pulls = ((sample.to_coef / np.linalg.norm(sample.to_coef, axis=1, keepdims=True)) @ sample.columns) ** 2
    return np.clip(2 - 2 / (pulls**2 @ sample.weights * enough_patients), 0.0, 1.0)


def invert(slope: Floats) -> Floats:
    """A direction in which the estimating function is flat gets 0."""
    values, axes = np.linalg.eigh(slope)
    informed = values > max(1e-15 * values[-1], 1e-100)
    return (axes[:, informed] / values[informed]) @ axes[:, informed].T


def _emphasis(sets: RiskSets, method: str) -> Floats:
    return sets.at_risk if method == "gehan" else sets.beyond[1:] - sets.at


def _accumulated(sets: RiskSets, by_step: Floats) -> Floats:
    """For each patient, the sum over the steps at which they are at risk."""
    return np.append(0.0, np.cumsum(by_step))[sets.passed]
