"""Concordance between risks and censored times."""

from typing import Any

import numpy as np

from omicsurv._kernels.concordance import count_pairs
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.errors import NoComparablePairsError, check_number
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.metrics.weighting import Censoring, check_scores


def concordance_index(y: Any, risk: Any) -> float:
    """Harrell's C: the share of comparable pairs in which the higher risk has the earlier event.

    Equal risks count a half. A patient censored at the time of an event outlived it; two events at one
    time are no pair.
    """
    outcome = check_outcome(y, min_events=0)
    counts = count_pairs(outcome.time, outcome.event, check_scores(risk, outcome))
    return concordant_share(counts, np.ones(len(outcome)))


def uno_concordance(
    y: Any, risk: Any, horizon: float | None = None, *, y_train: Any = None, just_before: bool = False
) -> float:
    """Uno's C: Harrell's, with pairs weighted so that it does not depend on the censoring.

    Parameters
    ----------
    y : structured array of shape (n_patients,)
    risk : array-like of shape (n_patients,)
    horizon : float, optional
        Only events before it count. Give one: the weights of the last events are unstable.
    y_train : structured array, optional
        The patients from whom the law of censoring is estimated; by default `y`.
    just_before : bool
        Weigh an event by the chance of being observed just before its time, which is unbiased where
        events tie with censorings. The default is scikit-survival's convention.
    """
    outcome = check_outcome(y, min_events=0)
    counts = count_pairs(outcome.time, outcome.event, check_scores(risk, outcome))
    if horizon is not None:
        check_number("horizon", horizon, 0)
    paired = Outcome(outcome.time, counts[2] > 0)
    censoring = Censoring.of(outcome, y_train, just_before)
    return concordant_share(counts, uno_weights(paired, censoring, np.inf if horizon is None else horizon))


def uno_weights(outcome: Outcome, censoring: Censoring, horizon: float) -> Floats:
    return censoring.event_weights(outcome, np.nextafter(horizon, -np.inf)) ** 2


def concordant_share(counts: Ints, weights: Floats) -> float:
    """From the counts of `count_pairs`, with a weight for each patient's pairs."""
    lower, tied, comparable = (counts * weights).sum(axis=1)
    if not comparable:
        raise NoComparablePairsError("No event comes before another patient's time.")
    return float((lower + tied / 2) / comparable)
