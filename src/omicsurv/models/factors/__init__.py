"""Stage 1: sparse latent factors within strata, tied to gene sets."""

from omicsurv.models.factors.estimator import SparseFactorModel

__all__ = ["SparseFactorModel"]
