"""The two estimators and their settings."""

from dataclasses import replace
from typing import Any

import numpy as np

from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.models.aft.fitting import ERRORS
from omicsurv.models.continuum.estimator import check_components
from omicsurv.models.cpr_aft.base import ContinuumAFT
from omicsurv.models.cpr_aft.index import IMPUTATIONS
from omicsurv.models.cpr_aft.recipe import Recipe
from omicsurv.models.cpr_aft.response import RESPONSES
from omicsurv.models.cpr_aft.scaling import SCALES
from omicsurv.models.screening import METHODS

ALPHAS = (0.25, 0.5, 0.75, 0.95)


class CPRAFT(ContinuumAFT):
    """Continuum power regression of log times, the censored ones taken as events, then an AFT model.

    The paper's unadjusted method, with the one (α, K) of least PRESS. Censoring biases its gene weights:
    prefer `ACPRAFT`, which describes the parameters, attributes and methods that the two share.
    """

    def __init__(
        self,
        alpha: Any = "auto",
        n_components: int | str = "auto",
        *,
        max_components: int = 8,
        error: str = "saft",
        covariates: Any = None,
        screen: str | None = None,
        gene_transform: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.n_components = n_components
        self.max_components = max_components
        self.error = error
        self.covariates = covariates
        self.screen = screen
        self.gene_transform = gene_transform

    def _recipe(self) -> Recipe:
        return _checked_recipe(self)


class ACPRAFT(ContinuumAFT):
    """Continuum power regression of log times, the censored ones imputed, then an AFT model.

    The regression gives a prognostic index. Five outer folds repeat its screening, imputation and tuning,
    and the AFT model of that held-out index gives the curves, `summary`, `global_p_` and `risk_groups`.

    Parameters
    ----------
    alpha : "auto", a number from 0 to 1, or a list of them, default="auto"
        0 is least squares, 0.5 is PLS and 1 is principal components. "auto" is 0.25, 0.5, 0.75 and 0.95.
    n_components : int or "auto", default="auto"
    max_components : int, default=8
        The most that "auto" tries.
    error : str, default="saft"
        "saft" for Buckley-James, or a family of `ParametricAFT`. It serves the imputation and the curves.
    imputation : {"cross-fitted", "in-sample"}, default="cross-fitted"
        Impute from each patient's held-out prediction or, as in the paper, from the fitted components.
    average : bool, default=True
        Average the (α, K) grid, by each model's held-out fit. False takes the one of least PRESS.
    response : {"auto", "rank", "log-time"}, default="auto"
        Regress the times' rank scores, which resist very early events and long tails, or the log times.
    scale : {"auto", "unique", "total"}, default="auto"
        Divide each gene by the part of its spread that the leading principal components leave, or by its
        standard deviation. For both settings "auto" is the first choice, unless the paper's
        `imputation="in-sample"` or `average=False` is asked for: then it is the second, as in the paper.
    covariates : list of column names or positions, optional
        Clinical columns, which enter unshrunk.
    screen : {"saft", "concordance", "cox"}, optional
        Keep the genes with p < 0.05, and at least the best 20. It is redone in every fold.
    gene_transform : {"log2", "log-cpm"}, optional
        Applied to the genes in training and in prediction.

    Attributes
    ----------
    coef_, vip_ : ndarray of shape (n_genes,)
        ω, in log time for one unit of a gene, and variable importance in projection.
    selected_ : ndarray of shape (n_genes,)
        The genes that were usable and passed the screen.
    alpha_, n_components_ : float, int
        The single model of least PRESS.
    press_, r_squared_, weights_ : DataFrame, α by K
        Held-out sums of squares (None if nothing was tuned), in-sample R², and each model's share of ω.
    slope_, covariate_coef_, intercept_, error_law_, converged_
        The AFT model of the held-out index.
    global_p_ : float
        Tests that the genes add nothing to the covariates.
    held_out_ : DataFrame
        By training patient: the held-out `index` and `risk`, the outer `fold`, `time` and `event`.
    """

    def __init__(
        self,
        alpha: Any = "auto",
        n_components: int | str = "auto",
        *,
        max_components: int = 8,
        error: str = "saft",
        imputation: str = "cross-fitted",
        average: bool = True,
        response: str = "auto",
        scale: str = "auto",
        covariates: Any = None,
        screen: str | None = None,
        gene_transform: str | None = None,
    ) -> None:
        self.alpha = alpha
        self.n_components = n_components
        self.max_components = max_components
        self.error = error
        self.imputation = imputation
        self.average = average
        self.response = response
        self.scale = scale
        self.covariates = covariates
        self.screen = screen
        self.gene_transform = gene_transform

    def _recipe(self) -> Recipe:
        check_choice("imputation", self.imputation, IMPUTATIONS)
        check_choice("average", self.average, [True, False])
        check_choice("response", self.response, ["auto", *RESPONSES])
        check_choice("scale", self.scale, ["auto", *SCALES])
        as_published = self.imputation == "in-sample" or not self.average
        response, scale = ("log-time", "total") if as_published else ("rank", "unique")
        return replace(
            _checked_recipe(self),
            imputation=self.imputation,
            average=bool(self.average),
            response=response if self.response == "auto" else self.response,
            scale=scale if self.scale == "auto" else self.scale,
        )


def _checked_recipe(model: CPRAFT | ACPRAFT) -> Recipe:
    alphas = list(model.alpha) if np.ndim(model.alpha) == 1 and len(model.alpha) else [model.alpha]
    if isinstance(model.alpha, str) and model.alpha == "auto":
        alphas = list(ALPHAS)
    for alpha in alphas:
        check_number("alpha", alpha, 0, 1)
    check_components(model.n_components, model.max_components)
    check_choice("error", model.error, ERRORS)
    check_choice("screen", model.screen, [None, *METHODS])
    size = model.n_components
    fewest, most = (1, model.max_components) if isinstance(size, str) else (size, size)
    grid = np.unique(np.array(alphas, dtype=float))
    return Recipe(grid, int(fewest), int(most), model.error, model.screen)
