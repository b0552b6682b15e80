"""The first paper's equations (5) to (9), with a Gaussian kernel, in plain NumPy."""

import numpy as np
from omicsurv._kernels.index_equations import IndexEquations


def gaussian(gaps):
    return np.exp(-0.5 * (gaps**2).sum(axis=-1))


def event_terms(x, time, event, strata, rank, weights, directions, widths, published=False):
    """For each event: the gradient of the log hazard, and the covariates less their expectation."""
    index_width, time_width, mean_width = widths
    index, events = x @ directions.T, np.flatnonzero(event & (weights > 0))
    at_risk = (time >= time[events, None]) & (strata == strata[events, None])
    gaps = index - index[events, None]

    kernel = weights * gaussian(gaps / index_width)
    derivative = kernel[:, :, None] * gaps / index_width**2
    mass = kernel @ at_risk.T + 1e-300
    mass_derivative = (derivative.transpose(0, 2, 1) @ at_risk.T).transpose(0, 2, 1)
    in_time = np.exp(-0.5 * ((rank[events] - rank[events, None]) / time_width) ** 2)
    if published:
        in_time = in_time * np.bincount(strata, weights)[strata[events]] / mass
    hazard = (in_time * kernel[:, events]).sum(axis=1)
    contrast = derivative[:, events] - (kernel[:, events] / mass)[:, :, None] * mass_derivative
    slopes = (in_time[:, :, None] * contrast).sum(axis=1) / hazard[:, None]

    near = weights * at_risk * gaussian(gaps / mean_width)
    return slopes, x[events] - near @ x / near.sum(axis=1, keepdims=True)


def random_problem(n, p, d, n_strata=1, event_share=0.6, ties=False, seed=0):
    """Keyword arguments for `event_terms` and `compiled`, in the kernel's order of patients."""
    rng = np.random.default_rng(seed)
    time = rng.integers(1, 12, n) / 12 if ties else rng.uniform(size=n)
    strata = rng.integers(n_strata, size=n)
    order = np.lexsort((-time, strata))
    return {
        "x": rng.standard_normal((n, p)),
        "time": time[order],
        "event": rng.uniform(size=n) < event_share,
        "strata": strata[order],
        "rank": time[order],
        "weights": np.ones(n),
        "directions": np.linalg.qr(rng.standard_normal((p, d)))[0].T.copy(),
        "widths": (0.7, 0.2, 0.5),
    }


def compiled(x, time, event, strata, rank, weights, directions, widths, published=False, exact=True):
    flags = event.view(np.uint8)
    return IndexEquations(x, time, flags, strata, rank, weights, len(directions), widths, published, exact)
