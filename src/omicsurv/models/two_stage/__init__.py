"""The two-stage model: sparse factors, then an index model on them."""

from omicsurv.models.two_stage.estimator import FactorSurvival

__all__ = ["FactorSurvival"]
