"""Time-dependent ROC curves: how well a risk tells those who fail by a time from those who outlive it."""

from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.errors import NoComparablePairsError, check_choice, check_number
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.metrics.weighting import Censoring, check_scores

METHODS = ("ipcw", "km", "nne")
# The two methods of survivalROC take a time of patients × events.
MAX_SURVIVAL_ROC_PATIENTS = 50_000


def roc_curve(
    y: Any,
    risk: Any,
    time: float,
    *,
    method: str = "ipcw",
    span: float | None = None,
    y_train: Any = None,
    just_before: bool = False,
) -> pd.DataFrame:
    """The cumulative/dynamic ROC curve at one time, from (0, 0) to (1, 1).

    Parameters
    ----------
    y : structured array of shape (n_patients,)
    risk : array-like of shape (n_patients,)
    time : float
        Cases have an event by this time, and controls are followed beyond it.
    method : {"ipcw", "km", "nne"}
        Inverse censoring weights, as in scikit-survival; or the Kaplan-Meier or nearest-neighbour
        estimate of R's survivalROC. "km" need not be monotone, nor stay within 0 and 1.
    span : float, optional
        For "nne": the share of patients on each side of a neighbourhood; by default 0.25 n^(-1/5).
    y_train, just_before
        For "ipcw": as in `uno_concordance`.

    Returns
    -------
    DataFrame
        `false_positive_rate` and `true_positive_rate` of the rule "risk above `threshold`".
    """
    outcome = check_outcome(y, min_events=0)
    check_number("time", time, 0)
    censoring = Censoring.of(outcome, y_train, just_before)
    curve = roc_points(outcome, check_scores(risk, outcome), time, censoring, method, span)
    return pd.DataFrame(
        dict(zip(("threshold", "false_positive_rate", "true_positive_rate"), curve, strict=True))
    )


def time_dependent_auc(
    y: Any,
    risk: Any,
    times: Any,
    *,
    method: str = "ipcw",
    span: float | None = None,
    y_train: Any = None,
    just_before: bool = False,
) -> Floats:
    """The area under `roc_curve` at each time. `risk` is one column, or has a column for each time."""
    outcome, times, risks = check_outcome(y, min_events=0), check_times(times), np.asarray(risk, dtype=float)
    if risks.ndim == 2 and risks.shape[1] != len(times):
        raise ValueError(f"risk has {risks.shape[1]} columns, but there are {len(times)} time(s).")
    censoring = Censoring.of(outcome, y_train, just_before)
    columns = risks.T if risks.ndim == 2 else [risks] * len(times)
    return np.array(
        [
            area_under_roc(outcome, check_scores(column, outcome), time, censoring, method, span)
            for column, time in zip(columns, times, strict=True)
        ]
    )


def area_under_roc(
    outcome: Outcome, risk: Floats, time: float, censoring: Censoring, method: str, span: float | None = None
) -> float:
    _, false_positive, true_positive = roc_points(outcome, risk, time, censoring, method, span)
    return float(np.trapezoid(true_positive, false_positive))


def roc_points(
    outcome: Outcome, risk: Floats, time: float, censoring: Censoring, method: str, span: float | None
) -> tuple[Floats, Floats, Floats]:
    """Falling thresholds, and the false and true positive rates above each."""
    check_choice("method", method, METHODS)
    if not (outcome.event & (outcome.time <= time)).any() or not (outcome.time > time).any():
        raise NoComparablePairsError(f"An ROC curve at {time:g} needs an event by then and follow-up beyond.")
    order = np.argsort(-risk)
    outcome, risk = outcome.take(order), risk[order]
    above = np.flatnonzero(np.r_[True, risk[1:] < risk[:-1], True])
    if method == "ipcw":
        cases = _leading_sums(censoring.event_weights(outcome, time))[above]
        controls = _leading_sums(outcome.time > time)[above]
    else:
        if method == "km":
            controls = above * _survival_in_windows(outcome, time, np.zeros_like(above), above)
        else:
            controls = _leading_sums(_survival_in_windows(outcome, time, *_neighbourhoods(risk, span)))[above]
        cases = above - controls
    return np.append(risk, -np.inf)[above], controls / controls[-1], cases / cases[-1]


def _leading_sums(values: np.ndarray) -> Floats:
    return np.append(0.0, np.cumsum(values))


def _neighbourhoods(falling: Floats, span: float | None) -> tuple[Ints, Ints]:
    """survivalROC's windows: the distance to a neighbour above is applied to both sides."""
    n, rising = len(falling), falling[::-1]
    span = 0.25 * n**-0.2 if span is None else span
    check_number("span", span, 0, 1)
    top = rising[np.minimum(np.searchsorted(rising, falling) + int(n * span + 0.5), n - 1)]
    return n - np.searchsorted(rising, top, "right"), n - np.searchsorted(rising, falling - (top - falling))


def _survival_in_windows(outcome: Outcome, time: float, starts: Ints, ends: Ints) -> Floats:
    """Kaplan-Meier at `time` among the patients of each window, from its start to before its end."""
    if len(outcome) > MAX_SURVIVAL_ROC_PATIENTS:
        raise ValueError(f"Above {MAX_SURVIVAL_ROC_PATIENTS:,} patients, use method='ipcw'.")
    survival = np.ones(len(starts))
    for step in np.unique(outcome.time[outcome.event & (outcome.time <= time)]):
        at_risk = _leading_sums(outcome.time >= step)
        events = _leading_sums(outcome.event & (outcome.time == step))
        survival *= 1 - (events[ends] - events[starts]) / np.maximum(at_risk[ends] - at_risk[starts], 1)
    return survival
