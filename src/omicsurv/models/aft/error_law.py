"""The fitted law of an AFT model's error, and what follows from it given a linear predictor."""

from dataclasses import dataclass

import numpy as np

from omicsurv.foundations.arrays import Bools, Floats


class ErrorLaw:
    """The law of log T minus the linear predictor. Subclasses give the three methods on residuals."""

    def residual_hazard(self, residual: Floats) -> Floats:
        """Minus the log of P(error > residual)."""
        raise NotImplementedError

    def residual_at_hazard(self, hazard: float) -> float:
        """The least residual at which `residual_hazard` reaches `hazard`; infinite if there is none."""
        raise NotImplementedError

    def mean_beyond(self, residual: Floats) -> Floats:
        """E[error | error > residual]."""
        raise NotImplementedError

    def cumulative_hazard(self, predictor: Floats, times: Floats) -> Floats:
        """Patients × times."""
        hazard = self.residual_hazard(np.log(np.where(times > 0, times, 1.0)) - predictor[:, None])
        hazard[:, times == 0] = 0.0
        return hazard

    def time_at_hazard(self, predictor: Floats, hazard: float) -> Floats:
        """When each patient's cumulative hazard reaches `hazard`, which is log 2 for the median."""
        with np.errstate(over="ignore"):
            return np.exp(predictor + self.residual_at_hazard(hazard))

    def impute(self, predictor: Floats, log_time: Floats, event: Bools) -> Floats:
        """Log times, each censored one replaced by E[log T | T > t]. It may be -inf, for time 0."""
        imputed, censored = np.array(log_time), ~event
        imputed[censored] = predictor[censored] + self.mean_beyond((log_time - predictor)[censored])
        return imputed


@dataclass(frozen=True)
class AFTFit:
    """log T = intercept + x·coef + an error drawn from `law`.

    `covariance` (of `coef`) and `global_p` (that all of `coef` is 0) are there only if asked for.
    """

    coef: Floats
    intercept: float
    law: ErrorLaw
    converged: bool
    covariance: Floats | None
    global_p: float | None

    def predictor(self, covariates: Floats) -> Floats:
        return self.intercept + covariates @ self.coef
