"""The regressions for one gene, as their formulas read. Patients are sorted by time, events first."""

import numpy as np
from scipy.special import expit


def concordance_terms(x, time, event, pair_weight, coef):
    """The score, the information, and the score of each patient's pairs."""
    later = (time > time[:, None]) | ((time == time[:, None]) & ~event)
    weight = (event * pair_weight)[:, None] * later
    gaps = x[:, None] - x
    chance = expit(gaps @ coef)
    pulls = (weight * (1 - chance))[..., None] * gaps
    information = np.einsum("ij,ija,ijb->ab", weight * chance * (1 - chance), gaps, gaps)
    return pulls.sum(axis=(0, 1)), information, pulls.sum(axis=0) + pulls.sum(axis=1)


def concordance_regression(x, time, event, pair_weight):
    coef = np.zeros(x.shape[1])
    for _ in range(12):
        score, information, influence = concordance_terms(x, time, event, pair_weight, coef)
        coef += np.linalg.solve(information, score)
    return coef, np.linalg.norm(influence @ np.linalg.inv(information), axis=0)


def odds_log_likelihood(x, time, event, coef):
    """The modified partial likelihood, in which tied events fail in equal parts."""
    odds, total = 0.0, 0.0
    for at in np.unique(time[event]):
        failing = event & (time == at)
        for step in range(count := failing.sum()):
            hazard = 1 / (np.exp(-x @ coef) + odds)
            at_risk = hazard[time >= at].sum() - step / count * hazard[failing].sum()
            total += np.log(hazard[failing]).mean() - np.log(at_risk)
            odds += 1 / at_risk
    return total
