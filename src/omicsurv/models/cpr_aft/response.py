"""What the continuum regression is fitted to: log times or their rank scores, the censored ones imputed."""

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.models.aft.fitting import AFTFit

# In a censored patient's expected score, the small rises between these many levels are taken as one.
LEVELS = 64


class LogTimes:
    """`observed` is right for the events."""

    def __init__(self, log_time: Floats, event: Bools, weights: Floats) -> None:
        self.log_time, self.event, self.observed = log_time, event, log_time

    def imputed(self, fit: AFTFit, terms: Floats) -> Floats:
        """With each censored patient's entry replaced by its expectation, given that they lived longer."""
        return fit.law.impute(fit.predictor(terms), self.log_time, self.event)


class RankScores(LogTimes):
    """Each time's mid-rank under Kaplan-Meier, given the mean and the spread of log time.

    Least squares on log times is ruled by the few earliest events, and by what the error law guesses
    beyond the end of follow-up. A bounded score depends on neither.
    """

    def __init__(self, log_time: Floats, event: Bools, weights: Floats) -> None:
        super().__init__(log_time, event, weights)
        table = risk_table(log_time, event, weights)
        times, survival = table.times[table.events > 0], table.survival()[table.events > 0]
        # The last entries are for those who outlive every event.
        masses = -np.diff(survival, prepend=1.0, append=0.0)
        values, ranks = np.append(times, log_time[weights > 0].max()), np.cumsum(masses) - masses / 2
        mean, rank_variance = masses @ values, masses @ (ranks - 0.5) ** 2
        stretch = np.sqrt(masses @ (values - mean) ** 2 / np.maximum(rank_variance, 1e-300))
        scores = mean + stretch * (ranks - 0.5)
        self.observed = scores[np.searchsorted(times, log_time)]
        crossings = np.searchsorted(scores, np.linspace(scores[0], scores[-1], LEVELS)[1:])
        edges = np.unique([0, *np.maximum(crossings - 1, 0), *crossings, len(times)])
        self._lowest, self._rises = scores[0], np.diff(scores[edges])
        self._steps = times[(edges[:-1] + edges[1:] - 1) // 2]

    def imputed(self, fit: AFTFit, terms: Floats) -> Floats:
        censored = ~self.event
        predictor = fit.predictor(terms)[censored]
        so_far, by_step = (
            np.minimum(fit.law.residual_hazard(log_time - predictor[:, None]), 1e300)
            for log_time in (self.log_time[censored, None], self._steps)
        )
        scores = self.observed.copy()
        scores[censored] = self._lowest + np.exp(np.minimum(so_far - by_step, 0.0)) @ self._rises
        return scores


RESPONSES = {"log-time": LogTimes, "rank": RankScores}
