"""The measures as scikit-learn scorers, for `GridSearchCV` and `cross_val_score`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.errors import check_choice
from omicsurv.metrics.concordance import concordance_index, uno_concordance
from omicsurv.metrics.prediction_error import brier_score, integrated_brier_score, log_time_mse
from omicsurv.metrics.predictions import final_step, survival_at
from omicsurv.metrics.roc import time_dependent_auc

_NEED_TIMES = ("auc", "neg_brier", "neg_integrated_brier")


@dataclass(frozen=True, eq=False)
class Scorer:
    measure: str
    times: Floats | None
    y_train: Any

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        if self.measure == "concordance":
            return concordance_index(y, estimator.predict(X))
        if self.measure == "neg_mse":
            model, X = final_step(estimator, X)
            if not hasattr(model, "predict_log_time"):
                raise ValueError(f"{type(model).__name__} predicts no log times.")
            return -log_time_mse(y, model.predict_log_time(X))
        if self.measure == "uno_concordance" or self.times is None:
            horizon = None if self.times is None else self.times.max()
            return uno_concordance(y, estimator.predict(X), horizon, y_train=self.y_train)
        if self.measure == "auc":
            return float(time_dependent_auc(y, estimator.predict(X), self.times, y_train=self.y_train).mean())
        error = brier_score if self.measure == "neg_brier" else integrated_brier_score
        survival = survival_at(estimator, X, self.times)
        return -float(np.mean(error(y, survival, self.times, y_train=self.y_train)))


def make_scorer(measure: str = "concordance", times: Any = None, *, y_train: Any = None) -> Scorer:
    """A value for scikit-learn's `scoring=`. Higher is better, so errors are negated.

    Parameters
    ----------
    measure : str
        "concordance", "uno_concordance", "auc", "neg_brier", "neg_integrated_brier" or "neg_mse".
    times : array-like, optional
        "auc" and "neg_brier" are averaged over them, and "neg_integrated_brier" is integrated over them.
        The last is the horizon of "uno_concordance".
    y_train : structured array, optional
        The patients who give the censoring weights; by default the fold being scored. The whole cohort
        gives steadier weights, and no estimator sees it.
    """
    check_choice("measure", measure, ("concordance", "uno_concordance", *_NEED_TIMES, "neg_mse"))
    if times is None and measure in _NEED_TIMES:
        raise ValueError(f"The measure {measure!r} needs times.")
    return Scorer(measure, None if times is None else check_times(times), y_train)
