"""Limited-memory BFGS ascent on matrices, for callers that take and judge the steps themselves."""

from collections.abc import Callable

import numpy as np

from omicsurv.foundations.arrays import Floats

_MEMORY = 8


class QuasiNewton:
    def __init__(self) -> None:
        self.history: list[tuple[Floats, Floats, float]] = []

    def learn(self, step: Floats, fall: Floats) -> bool:
        """Remember a step and the fall of the gradient along it, unless the objective was convex there."""
        curvature = float(np.vdot(step, fall))
        if curvature > 0:
            self.history = [*self.history[1 - _MEMORY :], (step, fall, curvature)]
        return curvature > 0

    def turn(self, rotation: Floats) -> None:
        self.history = [(step @ rotation, fall @ rotation, size) for step, fall, size in self.history]

    def step(self, gradient: Floats, precondition: Callable[[Floats], Floats]) -> Floats:
        direction, shares = gradient.copy(), []
        for step, fall, curvature in reversed(self.history):
            shares.append(np.vdot(step, direction) / curvature)
            direction -= shares[-1] * fall
        direction = precondition(direction)
        if self.history:
            _, fall, curvature = self.history[-1]
            direction *= curvature / np.vdot(fall, precondition(fall))
        for (step, fall, curvature), share in zip(self.history, reversed(shares), strict=True):
            direction += (share - np.vdot(fall, direction) / curvature) * step
        return direction
