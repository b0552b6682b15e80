"""Squared errors of predicted survival probabilities and of predicted log times."""

from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.metrics.weighting import Censoring, check_scores, check_survival


def brier_score(
    y: Any, survival: Any, times: Any, *, y_train: Any = None, just_before: bool = False
) -> Floats:
    """The mean squared error of the survival probability at each time, weighted for censoring.

    Parameters
    ----------
    y : structured array of shape (n_patients,)
    survival : array-like of shape (n_patients, n_times)
        As from `predict_survival_function(X, times, return_array=True)`.
    times : array-like of shape (n_times,)
    y_train, just_before
        As in `uno_concordance`.
    """
    outcome, times = check_outcome(y, min_events=0), check_times(times)
    censoring = Censoring.of(outcome, y_train, just_before)
    return squared_errors(outcome, check_survival(survival, outcome, len(times)), times, censoring)


def integrated_brier_score(
    y: Any, survival: Any, times: Any, *, y_train: Any = None, just_before: bool = False
) -> float:
    """The mean of `brier_score` from the first of `times` to the last, by the trapezoid rule."""
    times = check_times(times)
    if times.min() == times.max():
        raise ValueError("The integrated Brier score needs at least two different times.")
    scores, order = (
        brier_score(y, survival, times, y_train=y_train, just_before=just_before),
        np.argsort(times),
    )
    return float(np.trapezoid(scores[order], times[order]) / np.ptp(times))


def log_time_mse(y: Any, predicted_log_time: Any) -> float:
    """The mean squared error of log time among the events, as in the (A)CPR-AFT paper.

    Events are the shorter times, so it favours a model that predicts too early.
    """
    outcome = check_outcome(y)
    predicted = check_scores(predicted_log_time, outcome, "predicted_log_time")
    return event_mse(outcome.log_time(), outcome.event, predicted)


def event_mse(log_time: Floats, event: Bools, predicted: Floats) -> float:
    return float(np.mean((predicted - log_time)[event] ** 2))


def squared_errors(outcome: Outcome, survival: Floats, times: Floats, censoring: Censoring) -> Floats:
    alive = outcome.time[:, None] > times
    event_weights = censoring.event_weights(outcome, times.max())[:, None]
    weights = np.where(alive, censoring.survivor_weights(times), event_weights)
    return (weights * (alive - survival) ** 2).mean(axis=0)
