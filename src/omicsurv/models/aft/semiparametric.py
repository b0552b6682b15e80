"""The AFT estimator whose error law is left free."""

from collections.abc import Callable
from functools import partial

import numpy as np

from omicsurv.foundations.errors import FitWarning, check_choice, notify
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.estimator import AFTEstimator
from omicsurv.models.aft.semiparametric_fit import METHODS, SemiparametricFit, fit_semiparametric


class SemiparametricAFT(AFTEstimator):
    """log T = intercept + x·coef + error, with any law for the error.

    Parameters
    ----------
    method : {"buckley-james", "gehan"}
        Least squares on imputed log times, or the smoothed Gehan rank estimator, which resists outlying
        times but costs more.

    Attributes
    ----------
    coef_ : array of shape (n_terms,)
        Changes in log time: a positive one lengthens survival.
    intercept_ : float
        The Kaplan-Meier mean of the residuals, with the largest taken as an event.
    covariance_ : array of shape (n_terms, n_terms)
    global_p_ : float
        A rank score test that no covariate matters.
    cycle_length_ : int
        How many Buckley-James steps repeat: 1 at a fixed point, 0 if they wander without repeating.
        `coef_` is their mean.
    n_iter_ : int
    converged_ : bool
    """

    def __init__(self, method: str = "buckley-james") -> None:
        self.method = method

    def _fitter(self) -> Callable[..., AFTFit]:
        check_choice("method", self.method, METHODS)
        return partial(fit_semiparametric, method=self.method)

    def _keep(self, fit: SemiparametricFit) -> None:
        self.n_iter_, self.cycle_length_ = fit.steps, fit.cycle_length
        if np.ptp(fit.law.residuals) < 1e-6:
            self.covariance_[:] = np.nan
            notify("The events are fitted exactly, so the standard errors are withheld.", FitWarning)
        elif not fit.converged:
            notify(f"The {self.method} fit did not converge in {fit.steps} steps.", FitWarning)
        elif (fit.cycle_spread > 0.25 * np.sqrt(self.covariance_.diagonal())).any():
            notify(
                "The Buckley-James steps cycle over more than a quarter of a standard error; coef_ is their "
                "mean. method='gehan' has one solution.",
                FitWarning,
            )
