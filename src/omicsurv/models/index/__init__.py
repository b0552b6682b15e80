"""Stage 2: survival depends on a few linear indices through an unknown link."""

from omicsurv.models.index.estimator import IndexSurvival

__all__ = ["IndexSurvival"]
