"""All the measures of one set of predictions, on one part of a cohort."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from omicsurv._kernels.concordance import count_pairs
from omicsurv.foundations.arrays import Floats, Ints
from omicsurv.foundations.curves import check_times
from omicsurv.foundations.errors import NoComparablePairsError, check_choice, listed
from omicsurv.foundations.outcome import Outcome
from omicsurv.metrics import roc
from omicsurv.metrics.concordance import concordant_share, uno_weights
from omicsurv.metrics.prediction_error import event_mse, squared_errors
from omicsurv.metrics.weighting import Censoring, check_scores, check_survival

MAX_TIMES = 100
INTEGRATION_STEPS = 100


def time_label(time: float) -> str:
    """A time as it appears in a column's name."""
    return f"{time:.6g}"


@dataclass(frozen=True)
class Predictions:
    """`survival` is at the scoring's `curve_times`. What a model cannot predict is None."""

    risk: Floats
    survival: Floats | None = None
    log_time: Floats | None = None


@dataclass(frozen=True)
class Scoring:
    """The censoring weights come from the whole cohort, so they are the same in every split."""

    outcome: Outcome
    times: Floats
    censoring: Censoring
    auc_method: str

    @classmethod
    def of(cls, outcome: Outcome, times: Any, auc_method: str) -> "Scoring":
        check_choice("auc_method", auc_method, roc.METHODS)
        last, events = outcome.time.max(), outcome.time[outcome.event]
        if times is None:
            if not len(events := events[(events > 0) & (events < last)]):
                raise ValueError("No event lies between time 0 and the last follow-up: are all times tied?")
            times = np.quantile(events, [0.25, 0.5, 0.75], method="inverted_cdf")
        times = np.array(sorted({time_label(time): time for time in check_times(times)}.values()))
        if len(times) > MAX_TIMES:
            raise ValueError(f"There are {len(times)} times; the limit is {MAX_TIMES}.")
        if len(outside := times[(times <= 0) | (times >= last)]):
            at_the_end = f"No one is followed past it; ask for {0.999 * last:g}."
            raise ValueError(
                f"times must lie after 0 and before the last follow-up, which is {last:g}; got "
                f"{listed([time_label(time) for time in outside])}. "
                + (at_the_end if (outside == last).all() else "Are they in the unit of y?")
            )
        return cls(outcome, times, Censoring.of(outcome, just_before=True), auc_method)

    @property
    def curve_times(self) -> Floats:
        """`times`, then the midpoints of equal steps from 0 to the last of them."""
        return np.append(
            self.times, (np.arange(INTEGRATION_STEPS) + 0.5) / INTEGRATION_STEPS * self.times[-1]
        )

    @property
    def measures(self) -> list[str]:
        by_time = [f"{name}_{time_label(time)}" for name in ("auc", "brier") for time in self.times]
        return ["concordance", "uno_concordance", *by_time, "integrated_brier", "mse"]

    def __call__(self, rows: Ints, predicted: Predictions) -> Floats:
        """In the order of `measures`; NaN where these patients, or the predictions, leave one undefined."""
        outcome, count = self.outcome.take(rows), len(self.times)
        risk = check_scores(predicted.risk, outcome, "The predicted risk")
        pairs = count_pairs(outcome.time, outcome.event, risk)
        rankings: list[Callable[[], float]] = [
            partial(concordant_share, pairs, np.ones(len(rows))),
            partial(concordant_share, pairs, uno_weights(outcome, self.censoring, self.times[-1])),
            *(
                partial(roc.area_under_roc, outcome, risk, t, self.censoring, self.auc_method)
                for t in self.times
            ),
        ]
        brier, mse = np.full(count + 1, np.nan), np.nan
        if predicted.survival is not None:
            survival = check_survival(predicted.survival, outcome, count + INTEGRATION_STEPS)
            errors = squared_errors(outcome, survival, self.curve_times, self.censoring)
            brier = np.append(errors[:count], errors[count:].mean())
        if predicted.log_time is not None and outcome.event.any():
            mse = event_mse(self.outcome.log_time()[rows], outcome.event, predicted.log_time)
        return np.array([*map(_unless_undefined, rankings), *brier, mse])


def _unless_undefined(measure: Callable[[], float]) -> float:
    try:
        return measure()
    except NoComparablePairsError:
        return np.nan
