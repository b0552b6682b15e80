"""The formulas of the AFT kernels in plain NumPy, and Prentice's law in SciPy's special functions."""

import numpy as np
from scipy import special, stats


def impute_residuals(residual, event, weights):
    """e + ∫ S(u) du / S(e) for the censored, from e to the largest residual, with S from Kaplan-Meier."""
    values, group = np.unique(residual, return_inverse=True)
    at_risk = np.cumsum(np.bincount(group, weights)[::-1])[::-1]
    hazard = np.divide(
        np.bincount(group, weights * event), at_risk, out=np.zeros(len(values)), where=at_risk > 0
    )
    survival = np.cumprod(1 - hazard)
    widths = np.diff(np.minimum(values, residual[weights > 0].max()), append=residual[weights > 0].max())
    area = np.cumsum((survival * widths)[::-1])[::-1]
    life = np.divide(area, survival, out=np.zeros(len(values)), where=survival > 0)
    return np.where(event, residual, residual + life[group])


def smoothed_gehan(columns, residual, event, weights):
    """The loss, gradient and Hessian, over all pairs of an event and a patient with other covariates."""
    difference = columns.T[:, None] - columns.T
    width = np.linalg.norm(difference, axis=2)
    pair = np.outer(weights * event, weights)
    gap = residual - residual[:, None]
    constant = (pair * np.maximum(gap, 0))[width == 0].sum()
    difference, pair, gap, width = (values[width > 0] for values in (difference, pair, gap, width))
    below, density = stats.norm.cdf(gap / width), stats.norm.pdf(gap / width)
    hessian = (difference.T * pair * density / width) @ difference
    return constant + pair @ (gap * below + width * density), (pair * below) @ difference, hessian


def risk_sets(columns, residual, event, weights):
    """By distinct residual of an event: who is at risk, who fails, and each patient less the set's mean."""
    steps = np.unique(residual[event])[:, None]
    at_risk, fails = residual >= steps, event & (residual == steps)
    means = (at_risk * weights) @ columns.T / (at_risk @ weights)[:, None]
    return at_risk, fails, columns.T - means[:, None]


def generalized_f(w, Q, P):
    """The log density and the survival function of the standard law."""
    if P == 0 and Q == 0:
        return stats.norm.logpdf(w), stats.norm.sf(w)
    if P == 0:
        k = Q**-2
        u = k * np.exp(Q * w)
        tail = special.gammaincc(k, u) if Q > 0 else special.gammainc(k, u)
        return np.log(abs(Q)) + k * np.log(u) - u - special.gammaln(k), tail
    delta = np.sqrt(Q**2 + 2 * P)
    m1, m2 = 2 / (delta**2 + Q * delta), 2 / (delta**2 - Q * delta)
    z = delta * w + np.log(m1 / m2)
    log_density = (
        np.log(delta) + m1 * special.log_expit(z) + m2 * special.log_expit(-z) - special.betaln(m1, m2)
    )
    tail = np.where(
        z > 0, special.betainc(m2, m1, special.expit(-z)), special.betaincc(m1, m2, special.expit(z))
    )
    return log_density, tail


def log_likelihood_at(fit, X, y):
    """At flexsurv's estimates. Its own figure is too high where the incomplete beta's argument underflows."""
    estimates = dict(zip(fit["names"], fit["coef_natural"], strict=True))
    mu, sigma, Q, P = (estimates.get(name, 0.0) for name in ("mu", "sigma", "Q", "P"))
    w = (np.log(y["time"]) - mu - X.to_numpy() @ [estimates[name] for name in X]) / sigma
    # Far to the left the density is an exponential, so it and its integral carry on from an edge.
    rate = 2 / (np.sqrt(Q**2 + 2 * P) + Q) if Q > 0 or P else 0.0
    edge = np.maximum(w, -100 * rate) if Q > 3 else w
    log_density, survival = generalized_f(edge, Q, P)
    log_density, survival = log_density + rate * (w - edge), 1 - (1 - survival) * np.exp(rate * (w - edge))
    return (log_density - np.log(sigma * y["time"]))[y["event"]].sum() + np.log(survival[~y["event"]]).sum()
