"""The best rotation of the factors, which needs their loadings but no pass over the genes."""

import numpy as np

from omicsurv._kernels.shrinkage import rotated_objective
from omicsurv.foundations.arrays import Floats
from omicsurv.models.factors.quasi_newton import QuasiNewton

_MAX_STEPS = 30
_MAX_ANGLE = 0.5
# A fixed term makes the objective nearly quadratic, so a step this small needs no check.
_SAFE_ANGLE = 0.02


def best_rotation(
    moving: Floats, fixed: Floats | None, threshold: Floats, gain: Floats, enough: float
) -> Floats:
    """Ascend ½ Σ gain × soft(Rᵀ moving + fixed)² from R = I, by L-BFGS on the angles between factors.

    It stops once a step promises less than `enough` of the objective.
    """
    identity = rotation = np.eye(len(moving))
    if len(moving) == 1:
        return rotation
    value, slope, bend = rotated_objective(moving, fixed, rotation, threshold, gain)
    gradient, search = slope - slope.T, QuasiNewton()
    # Each pair's own curvature preconditions the steps.
    curvature = np.diagonal(slope)[:, None] - bend.T
    curvature = np.maximum(np.abs(curvature + curvature.T), 1e-4 * value + 1e-300)
    for _ in range(_MAX_STEPS):
        step = search.step(gradient, lambda direction: direction / curvature)
        step *= _MAX_ANGLE / max(np.abs(step).max(), _MAX_ANGLE)
        if np.vdot(step, gradient) <= 4 * enough * value:
            break
        for _ in range(6):
            trial = rotation @ np.linalg.solve(identity - step / 2, identity + step / 2)
            if fixed is not None and np.abs(step).max() < _SAFE_ANGLE:
                return trial
            new_value, slope, _ = rotated_objective(moving, fixed, trial, threshold, gain)
            if new_value > value:
                break
            step /= 3
        else:
            break
        slope = trial.T @ slope
        new_gradient = slope - slope.T
        search.learn(step, gradient - new_gradient)
        rotation, value, gradient = trial, new_value, new_gradient
    return rotation
