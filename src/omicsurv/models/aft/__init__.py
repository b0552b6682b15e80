"""Accelerated failure time models: log T = intercept + x·coef + error."""

from omicsurv.models.aft.parametric import ParametricAFT
from omicsurv.models.aft.semiparametric import SemiparametricAFT

__all__ = ["ParametricAFT", "SemiparametricAFT"]
