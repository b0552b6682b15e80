"""AFT models on arrays, with one interface for every error law.

`fit_aft` gives an `AFTFit`, whose `law` turns a linear predictor into cumulative hazards, quantiles and
imputed log times. `impute_residuals` is the semiparametric imputation alone, for given residuals.
"""

from omicsurv._kernels.buckley_james import impute_residuals
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import check_choice
from omicsurv.models.aft.error_law import AFTFit, ErrorLaw
from omicsurv.models.aft.families import FAMILIES
from omicsurv.models.aft.parametric_fit import fit_parametric
from omicsurv.models.aft.sample import make_sample
from omicsurv.models.aft.semiparametric_fit import fit_semiparametric

__all__ = ["ERRORS", "AFTFit", "ErrorLaw", "fit_aft", "impute_residuals"]

ERRORS = ("saft", *FAMILIES)


def fit_aft(
    covariates: Floats,
    log_time: Floats,
    event: Bools,
    error: str = "saft",
    weights: Floats | None = None,
    *,
    inference: bool = False,
) -> AFTFit:
    """Fit log T = intercept + covariates·coef + error, silently.

    Parameters
    ----------
    covariates : array of shape (n_patients, n_terms)
        There may be no terms. Constant or collinear ones are a ValueError.
    error : str
        "saft" for Buckley-James, or a parametric family.
    weights : array of shape (n_patients,), optional
        Case weights; 0 leaves a patient out.
    inference : bool
        Also compute `covariance` and `global_p`.
    """
    check_choice("error", error, ERRORS)
    sample = make_sample(covariates, log_time, event, weights)
    if error == "saft":
        return fit_semiparametric(sample, "buckley-james", inference)
    return fit_parametric(sample, error, inference)
