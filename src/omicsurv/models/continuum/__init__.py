"""Continuum power regression: from least squares, through PLS, to principal components."""

from omicsurv.models.continuum.estimator import ContinuumRegression

__all__ = ["ContinuumRegression"]
