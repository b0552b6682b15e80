"""Predicted survival beside the observed, in groups of patients."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from omicsurv.foundations.errors import check_number
from omicsurv.foundations.inference import check_level
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.metrics.weighting import check_survival


def calibration_table(
    y: Any, survival: Any, time: float, n_groups: int = 5, level: float = 0.95
) -> pd.DataFrame:
    """Mean predicted survival at `time` and its Kaplan-Meier estimate, by quantile of the prediction.

    Parameters
    ----------
    y : structured array of shape (n_patients,)
    survival : array-like of shape (n_patients,)
        Each patient's predicted probability of outliving `time`.
    time : float
    n_groups : int
        Equal predictions share a group, so there may be fewer.
    level : float
        The confidence level of `lower` and `upper`.

    Returns
    -------
    DataFrame
        From the lowest predicted survival up: `patients`, `events` (by `time`), `at_risk` (at it),
        `predicted`, `observed`, `lower` and `upper`. The last three are NaN for a group whose follow-up
        ends, censored, before `time`.
    """
    outcome = check_outcome(y, min_events=0)
    predicted = check_survival(survival, outcome, 1)[:, 0]
    check_number("time", time, 0)
    check_number("n_groups", n_groups, 1, 1000, whole=True)
    check_level(level)
    _, value, counts = np.unique(predicted, return_inverse=True, return_counts=True)
    groups = ((np.cumsum(counts) - counts / 2) * n_groups // len(predicted))[value]
    rows = [
        _group_row(outcome.take(groups == group), predicted[groups == group].mean(), time, level)
        for group in np.unique(groups)
    ]
    return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="group"))


def _group_row(outcome: Outcome, predicted: float, time: float, level: float) -> dict[str, float]:
    table = risk_table(outcome.time, outcome.event)
    at_risk, events = table.at_risk[table.times <= time], table.events[table.times <= time]
    observed, remaining = float(table.survival(time)), int(table.number_at_risk(time))
    if not remaining and observed > 0:
        observed = lower = upper = np.nan
    elif observed == 1:
        # With no event or no survivor Greenwood's variance is 0, so these limits are binomial.
        lower, upper = ((1 - level) / 2) ** (1 / remaining), 1.0
    elif observed == 0:
        lower, upper = 0.0, 1 - ((1 - level) / 2) ** (1 / events.sum())
    else:
        se = np.sqrt(np.sum(events / at_risk / (at_risk - events))) / -np.log(observed)
        lower, upper = observed ** np.exp(ndtri((1 + level) / 2) * se * np.array([1, -1]))
    counts = {"patients": len(outcome), "events": int(events.sum()), "at_risk": remaining}
    return {**counts, "predicted": predicted, "observed": observed, "lower": lower, "upper": upper}
