"""Risk sets, and the Kaplan-Meier and Nelson-Aalen estimates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats


@dataclass(frozen=True)
class RiskTable:
    """At each distinct time: the weight at risk (time >= t), of events, and of censorings."""

    times: Floats
    at_risk: Floats
    events: Floats
    censored: Floats

    def hazard(self) -> Floats:
        return _share(self.events, self.at_risk)

    def survival(self, at: Any = None, *, just_before: bool = False) -> Floats:
        """Kaplan-Meier, at the given times or at the table's own."""
        return self._step(np.cumprod(1 - self.hazard()), 1.0, at, just_before)

    def cumulative_hazard(self, at: Any = None) -> Floats:
        """Nelson-Aalen."""
        return self._step(np.cumsum(self.hazard()), 0.0, at, False)

    def censoring_survival(self, at: Any = None, *, just_before: bool = False) -> Floats:
        """Kaplan-Meier of the censoring time. At a tie, events leave the risk set first."""
        hazard = _share(self.censored, self.at_risk - self.events)
        return self._step(np.cumprod(1 - hazard), 1.0, at, just_before)

    def number_at_risk(self, at: Any) -> Floats:
        return np.append(self.at_risk, 0.0)[np.searchsorted(self.times, at)]

    def _step(self, values: Floats, start: float, at: Any, just_before: bool) -> Floats:
        steps = np.searchsorted(
            self.times, self.times if at is None else at, "left" if just_before else "right"
        )
        return np.append(start, values)[steps]


def risk_table(time: Floats, event: Bools, weights: Floats | None = None) -> RiskTable:
    times, group = np.unique(time, return_inverse=True)
    weights = np.ones(len(time)) if weights is None else weights
    events, censored = (np.bincount(group, weights * flag).astype(float) for flag in (event, ~event))
    return RiskTable(times, np.cumsum((events + censored)[::-1])[::-1], events, censored)


def _share(part: Floats, whole: Floats) -> Floats:
    return np.minimum(np.divide(part, whole, out=np.zeros(len(part)), where=whole > 0), 1.0)
