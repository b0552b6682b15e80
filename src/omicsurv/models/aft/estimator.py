"""What the parametric and the semiparametric AFT estimators share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from omicsurv._kernels.threads import computing
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.columns import Design, learn_columns
from omicsurv.foundations.estimator import SurvivalEstimator
from omicsurv.foundations.folds import canonical_order
from omicsurv.foundations.inference import wald_table
from omicsurv.foundations.outcome import Outcome, check_outcome
from omicsurv.foundations.replicates import BootstrapPlan, CurveRequest, Replicate
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.sample import Sample, make_sample
from omicsurv.models.aft.undetermined import check_determined


class AFTEstimator(SurvivalEstimator):
    """Subclasses give `_fitter` and `_keep`."""

    def _fitter(self) -> Callable[..., AFTFit]:
        """Check the settings, and return a picklable function of a sample and `inference`."""
        raise NotImplementedError

    def _keep(self, fit: Any) -> None:
        """Store and report what is particular to the subclass."""
        raise NotImplementedError

    @computing()
    def fit(self, X: Any, y: Any) -> Self:
        """Fit to covariates X, every column of which is used, and an outcome from `make_outcome`."""
        fitter = self._fitter()
        columns, design = learn_columns(X, has_genes=False)
        outcome = check_outcome(y, design.patients)
        log_time = outcome.log_time()
        sample = _checked_sample(design.covariates, log_time, outcome.event, outcome.informative * 1.0)
        loose = check_determined(sample, design, outcome.event, columns.terms)
        fit = fitter(sample, inference=True)
        outcome.notify_early_events()

        self.coef_, self.intercept_, self.error_law_ = fit.coef, fit.intercept, fit.law
        self.converged_, self.global_p_ = fit.converged, fit.global_p
        self.covariance_ = np.array(fit.covariance)
        self.unique_times_ = np.unique(outcome.time)
        self.covariance_[loose] = self.covariance_[:, loose] = np.nan
        self._keep(fit)
        self._finish(columns, design, y)
        return self

    def summary(self, level: float = 0.95) -> pd.DataFrame:
        """By term: the change in log time for one unit, with its Wald interval and p-value."""
        check_is_fitted(self)
        return wald_table(self.columns_.terms, self.coef_, np.sqrt(self.covariance_.diagonal()), level)

    @computing()
    def predict_log_time(self, X: Any) -> Floats:
        """E[log T | x] under the fitted model."""
        return self._prognosis(self._design(X)) + self.error_law_.mean_beyond(np.array([-np.inf]))

    @computing()
    def impute(self, X: Any, y: Any) -> Floats:
        """Log times, each censored one replaced by E[log T | T > t, x] under the fitted model."""
        design = self._design(X)
        outcome = check_outcome(y, design.patients, min_events=0)
        early = self.unique_times_[self.unique_times_ > 0][0] / 2
        log_time = np.log(np.where(outcome.time > 0, outcome.time, early))
        log_time[~outcome.informative] = -np.inf
        return self.error_law_.impute(self._prognosis(design), log_time, outcome.event)

    def _prognosis(self, design: Design) -> Floats:
        # Not a matrix product, whose rounding depends on a row's place and would split tied risks.
        return self.intercept_ + (design.covariates * self.coef_).sum(axis=1)

    def _risk(self, prognosis: Floats) -> Floats:
        return -prognosis

    def _cumulative_hazard(self, prognosis: Floats, times: Floats) -> Floats:
        return self.error_law_.cumulative_hazard(prognosis, times)

    def _time_at_hazard(self, prognosis: Floats, hazard: float) -> Floats:
        return self.error_law_.time_at_hazard(prognosis, hazard)

    def _bootstrap_plan(self, X: Any, y: Any, refit: str, curves: CurveRequest | None) -> BootstrapPlan:
        design = self._design(X)
        x, outcome = design.covariates, check_outcome(y, design.patients)
        whitened = make_sample(x, outcome.time, outcome.event).columns
        order = canonical_order((whitened**2).sum(axis=0), outcome)
        request = None
        if curves is not None:
            request = self._design(curves.X).covariates, np.minimum(curves.times, self.unique_times_[-1])
        refitter = _Refitter(self._fitter(), x, outcome.log_time(), outcome, request)
        return BootstrapPlan(refitter, pd.Series(self.coef_, index=self.columns_.terms), order)


@dataclass(frozen=True)
class _Refitter:
    fitter: Callable[..., AFTFit]
    covariates: Floats
    log_time: Floats
    outcome: Outcome
    curves: tuple[Floats, Floats] | None

    def __call__(self, weights: Floats) -> Replicate:
        weights = weights * self.outcome.informative
        fit = self.fitter(_checked_sample(self.covariates, self.log_time, self.outcome.event, weights))
        survival = None
        if self.curves is not None:
            survival = np.exp(-fit.law.cumulative_hazard(fit.predictor(self.curves[0]), self.curves[1]))
        return Replicate(fit.coef, fit.converged, survival=survival)


def _checked_sample(covariates: Floats, log_time: Floats, event: Bools, weights: Floats) -> Sample:
    """Refuse events that a plane passes through exactly: they say nothing of the error's spread."""
    times, needed = log_time[event & (weights > 0)], covariates.shape[1] + 2
    if len(times) < needed:
        raise ValueError(
            f"There are {len(times)} event(s); an AFT model with {needed - 2} term(s) needs {needed}."
        )
    if times.min() == times.max():
        raise ValueError("All events are tied at one time, so the law of the times cannot be estimated.")
    return make_sample(covariates, log_time, event, weights)
