"""Marginal screening: each gene's effect on survival, adjusted for covariates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from omicsurv._kernels.threads import computing, thread_limit
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.screening.checks import misfit_p
from omicsurv.models.screening.gene_models import SCREENS, AftModel
from omicsurv.models.screening.inputs import check_cohort, notify_failures
from omicsurv.models.screening.patients import gather_patients, run_loop, statuses
from omicsurv.models.screening.q_values import benjamini_hochberg, null_share
from omicsurv.models.screening.score_test import pearson_p, score_loop

_FIT_LEVEL = 0.05


@dataclass(frozen=True)
class GeneScores:
    """Standardised scores, with the signs of the coefficients. An untestable gene has 0, and p = 1."""

    statistic: Floats
    p: Floats


def screen(
    X: Any,
    y: Any,
    method: str = "saft",
    covariates: Any = None,
    *,
    test: str = "score",
    require_fit: bool = False,
    gene_transform: str | None = None,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Relate each gene to survival, one at a time, adjusted for covariates.

    Parameters
    ----------
    X : DataFrame or array of shape (n_patients, n_columns)
        Genes and covariates.
    y : structured array
        From `make_outcome`.
    method : {"saft", "concordance", "cox"}
        With "saft" (Buckley-James), `coef` is the change in log time, so a positive one means longer
        survival. With "concordance" it is the log odds of failing first, and with "cox" the log hazard
        ratio, so a positive one means shorter survival.
    covariates : column name or list of them, optional
        Columns of `X` that enter every model.
    test : {"score", "wald"}
        "score" refers the model's score to its permutation law, which holds for skewed genes and few events.
        "wald" refers `coef / se` to the normal law, as R's packages do.
    require_fit : bool
        With "saft": add the AFT check's p-value as `p_fit`, and withhold p and q from the genes that fail
        it at the 5% level.
    gene_transform : {None, "log2", "log-cpm"}
        For unlogged values or raw counts.
    n_jobs : int, optional
        The most threads to use; by default, every core.

    Returns
    -------
    DataFrame
        By gene, in the order of the columns: `coef` and `se` per unit of the gene, `p`, `q` (Storey),
        `q_bh` (Benjamini-Hochberg) and `status`. The status is "ok", or says why numbers are missing:
        "constant", "collinear", "infinite", "unconverged" or "misfit". `attrs` holds `method`, `test` and
        `null_share`, the estimated share of genes with no effect.
    """
    check_choice("method", method, SCREENS)
    check_choice("test", test, ("score", "wald"))
    if require_fit and method != "saft":
        raise ValueError(f"require_fit checks the AFT model, so it needs method='saft'; got {method!r}.")
    with computing(None if n_jobs is None else thread_limit(n_jobs)):
        columns, design, outcome = check_cohort(X, y, covariates, gene_transform)
        if method == "saft":
            if outcome.time[outcome.event].min() == outcome.time.max():
                raise ValueError(
                    "Every event is at the same time, the last, so log time has nothing to explain."
                )
            outcome.notify_early_events()
        genes, model = design.genes, SCREENS[method](gather_patients(outcome, design.covariates))
        loop = model.check(genes) if require_fit and isinstance(model, AftModel) else model.estimates(genes)
        fits = run_loop(loop, genes.shape[1])
        scores = run_loop(score_loop(genes, model.patients, model.index, model.residual), genes.shape[1])

    testable = columns.usable & (scores["ending"] == 0)
    status = statuses(fits)
    status[~testable], status[~columns.usable] = "collinear", "constant"
    notify_failures(status, columns)
    fitted = testable & (fits["ending"] == 0)
    coef, se = (np.where(fitted, fits[name], np.nan) for name in ("coef", "se"))
    p = 2 * ndtr(-np.abs(coef / se)) if test == "wald" else np.where(testable, _score_p(scores), np.nan)
    extra = {}
    if require_fit:
        extra["p_fit"] = p_fit = np.where(fitted, misfit_p(fits), np.nan)
        status[p_fit < _FIT_LEVEL] = "misfit"
        p[status != "ok"] = np.nan
    share, q_bh = null_share(p), benjamini_hochberg(p)
    table = pd.DataFrame(
        {"coef": coef, "se": se, "p": p, "q": share * q_bh, "q_bh": q_bh, **extra, "status": status},
        index=columns.genes.rename("gene"),
    )
    table.attrs.update(method=method, test=test, null_share=share)
    return table


@computing()
def screen_genes(
    genes: Floats, outcome: Outcome, covariates: Floats | None, method: str, weights: Floats | None = None
) -> GeneScores:
    """The tests of `screen` on finite arrays, without its estimates. A weight counts patients."""
    check_choice("method", method, SCREENS)
    model = SCREENS[method](gather_patients(outcome, covariates, weights))
    scores = run_loop(score_loop(genes, model.patients, model.index, model.residual), genes.shape[1])
    return GeneScores(scores["statistic"], np.where(scores["ending"] == 0, _score_p(scores), 1.0))


def _score_p(scores: np.ndarray) -> Floats:
    return pearson_p(scores["statistic"], scores["skewness"], scores["kurtosis"])
