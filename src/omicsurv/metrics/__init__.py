"""Measures of predictive performance for censored outcomes."""

from omicsurv.metrics.concordance import concordance_index

__all__ = ["concordance_index"]
