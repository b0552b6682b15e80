"""Measures of predictive performance for censored outcomes. A higher risk always means an earlier event."""

from omicsurv.metrics.calibration import calibration_table
from omicsurv.metrics.concordance import concordance_index, uno_concordance
from omicsurv.metrics.prediction_error import brier_score, integrated_brier_score, log_time_mse
from omicsurv.metrics.roc import roc_curve, time_dependent_auc
from omicsurv.metrics.scorers import make_scorer
from omicsurv.metrics.splitters import BalancedKFold, BalancedShuffleSplit

__all__ = [
    "BalancedKFold",
    "BalancedShuffleSplit",
    "brier_score",
    "calibration_table",
    "concordance_index",
    "integrated_brier_score",
    "log_time_mse",
    "make_scorer",
    "roc_curve",
    "time_dependent_auc",
    "uno_concordance",
]
