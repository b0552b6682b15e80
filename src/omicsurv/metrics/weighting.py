"""Checked inputs of the measures, and weights that make up for the patients lost to censoring."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.kaplan_meier import RiskTable, risk_table
from omicsurv.foundations.outcome import Outcome, check_outcome


@dataclass(frozen=True)
class Censoring:
    """Inverse probabilities of being still under observation, by the Kaplan-Meier law of censoring.

    An event at T is seen with probability G(T−). scikit-survival takes G(T), which differs only where
    patients are censored at exactly T; `just_before` chooses the former.
    """

    table: RiskTable
    just_before: bool

    @classmethod
    def of(cls, outcome: Outcome, y_train: Any = None, just_before: bool = False) -> "Censoring":
        source = outcome if y_train is None else check_outcome(y_train, min_events=0)
        return cls(risk_table(source.time, source.event), just_before)

    def event_weights(self, outcome: Outcome, horizon: float) -> Floats:
        """For each patient: 0, unless they had an event by `horizon`."""
        seen, weights = outcome.event & (outcome.time <= horizon), np.zeros(len(outcome))
        weights[seen] = self._inverse(outcome.time[seen], self.just_before)
        return weights

    def survivor_weights(self, times: Floats) -> Floats:
        """For each time: the weight of a patient who was followed beyond it."""
        return self._inverse(times, False)

    def _inverse(self, times: Floats, just_before: bool) -> Floats:
        observed = self.table.censoring_survival(times, just_before=just_before)
        if not observed.all():
            raise ValueError(
                f"Follow-up ends at {self.table.times[-1]:g} in the patients who give the censoring weights, "
                f"so there is no weight at time {times[observed == 0].min():g}. Choose earlier times."
            )
        return 1 / observed


def check_scores(values: Any, outcome: Outcome, name: str = "risk") -> Floats:
    scores = np.asarray(values, dtype=float)
    if scores.shape != outcome.time.shape or not np.isfinite(scores).all():
        raise ValueError(f"{name} must be {len(outcome)} finite numbers, one for each patient.")
    return scores


def check_survival(survival: Any, outcome: Outcome, n_times: int) -> Floats:
    values = np.asarray(survival, dtype=float)
    values = values[:, None] if values.ndim == 1 else values
    if values.shape != (len(outcome), n_times):
        raise ValueError(
            f"survival must be {len(outcome)} patients by {n_times} time(s), not {np.shape(survival)}."
        )
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError("survival must hold probabilities, from 0 to 1.")
    return values
