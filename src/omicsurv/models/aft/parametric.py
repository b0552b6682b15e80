"""The AFT estimator with an error from the generalized F family."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from omicsurv.foundations.errors import FitWarning, check_choice, notify
from omicsurv.models.aft.error_law import AFTFit
from omicsurv.models.aft.estimator import AFTEstimator
from omicsurv.models.aft.families import FAMILIES
from omicsurv.models.aft.parametric_fit import ParametricFit, fit_parametric


class ParametricAFT(AFTEstimator):
    """log T = intercept + x·coef + scale·W, by maximum likelihood, with W generalized F of shape (Q, P).

    Parameters
    ----------
    family : str
        "genf", "gengamma", "weibull", "exponential", "gamma", "lognormal", "loglogistic",
        "genloglogistic", "burr3", "burr12" or "f". A fit never ends below that of a special case.

    Attributes
    ----------
    coef_ : array of shape (n_terms,)
        Changes in log time, in every family: a positive one lengthens survival.
    intercept_ : float
    parameters_ : DataFrame
        `estimate` and `se` of the intercept, scale, Q and P. What is fixed or on a boundary has no `se`.
    covariance_ : array of shape (n_terms, n_terms)
    log_likelihood_, aic_ : float
        For T, not log T.
    boundary_ : None, "nested" or "degenerate"
        "nested": the best fit has P = 0, and the errors are those of that special case. "degenerate":
        the likelihood rises towards a law with an edge or a corner, and all errors are withheld.
    global_p_ : float
        A rank score test that no covariate matters, which holds even if the family is wrong.
    converged_ : bool
    """

    def __init__(self, family: str = "weibull") -> None:
        self.family = family

    def _fitter(self) -> Callable[..., AFTFit]:
        check_choice("family", self.family, FAMILIES)
        return partial(fit_parametric, name=self.family)

    def _keep(self, fit: ParametricFit) -> None:
        law = fit.law
        self.log_likelihood_, self.boundary_ = fit.log_likelihood, fit.boundary
        self.aic_ = 2 * (fit.n_parameters - fit.log_likelihood)
        self.parameters_ = pd.DataFrame(
            {"estimate": [fit.intercept, law.scale, law.Q, law.P], "se": fit.other_se},
            index=["intercept", "scale", "Q", "P"],
        )
        if fit.boundary == "degenerate":
            notify(
                f"The {self.family} likelihood has no regular maximum: the fit ran to a boundary (scale "
                f"{law.scale:.3g}, Q {law.Q:.3g}, P {law.P:.3g}), and its standard errors are withheld. "
                "Use a family with fewer parameters.",
                FitWarning,
            )
        elif not fit.converged or np.isnan(fit.other_se[0]):
            notify(
                f"The {self.family} fit did not converge to a peak, so its standard errors are withheld.",
                FitWarning,
            )
        elif fit.boundary == "nested":
            notify(
                f"The {self.family} fit ended on the boundary P = 0. Its standard errors are those of that "
                "special case, and P has none.",
                FitWarning,
            )
