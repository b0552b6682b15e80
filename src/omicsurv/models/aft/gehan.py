"""The Gehan rank estimator, smoothed so that Newton's method applies (Brown and Wang's induced smoothing)."""

from dataclasses import dataclass

import numpy as np

from omicsurv._kernels.gehan import smoothed_loss
from omicsurv.foundations.arrays import Bools, Floats

MAX_PATIENTS = 200_000
_MAX_STEPS = 100


@dataclass(frozen=True)
class GehanSolution:
    """`slope` is the derivative of the estimating function at `coef`."""

    coef: Floats
    slope: Floats
    steps: int
    converged: bool


def solve_gehan(
    covariates: Floats,
    log_time: Floats,
    event: Bools,
    smoothing: Floats,
    start: Floats,
    weights: Floats | None = None,
) -> GehanSolution:
    """Minimise the Gehan loss, with the pair (i, j) smoothed over √(dᵀ·smoothing·d), d = x_i − x_j.

    R's `aftsrr` takes the identity over n as `smoothing`.
    """
    if len(event) > MAX_PATIENTS:
        raise ValueError(
            f"The Gehan method takes at most {MAX_PATIENTS:,} patients; got {len(event):,}. "
            "Use method='buckley-james'."
        )
    weights = np.ones(len(event)) if weights is None else weights
    root = np.linalg.cholesky(smoothing)
    columns = np.ascontiguousarray(((covariates - covariates.mean(axis=0)) @ root).T)

    def evaluate(position: Floats) -> tuple[float, Floats, Floats]:
        return smoothed_loss(columns, log_time - position @ columns, event, weights)

    # Positions are in smoothing widths.
    position = np.linalg.solve(root, start)
    loss, gradient, hessian = evaluate(position)
    steps, converged, radius = 0, False, 10.0 + len(event) / 100
    while steps < _MAX_STEPS and not converged:
        steps += 1
        step = np.linalg.solve(hessian + (1e-12 * hessian.trace() + 1e-100) * np.eye(len(root)), -gradient)
        length = float(np.linalg.norm(step))
        converged = length < 1e-6 or float(-gradient @ step) <= 1e-17 * loss
        step *= radius / max(length, radius)
        trial = evaluate(position + step)
        if trial[0] <= loss * (1 + 1e-12):
            position, (loss, gradient, hessian), radius = position + step, trial, 2 * radius
        else:
            radius = min(length, radius) / 4
    inverse = np.linalg.inv(root)
    return GehanSolution(root @ position, inverse.T @ hessian @ inverse, steps, converged)
