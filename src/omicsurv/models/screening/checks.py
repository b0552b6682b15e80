"""Whether proportional hazards, proportional odds and accelerated failure time fit each gene."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from omicsurv._kernels.threads import computing, thread_limit
from omicsurv.foundations.arrays import Floats
from omicsurv.foundations.errors import check_choice, check_number
from omicsurv.foundations.outcome import Outcome
from omicsurv.models.screening.gene_models import CHECKS
from omicsurv.models.screening.inputs import check_cohort, notify_failures
from omicsurv.models.screening.patients import gather_patients, run_loop, statuses
from omicsurv.models.screening.q_values import benjamini_hochberg, null_share

MODELS = tuple(CHECKS)


class ModelChecks(pd.DataFrame):
    """The DataFrame that `check_models` returns, with the paper's Table 1 as its `summary()`."""

    @property
    def _constructor(self) -> type["ModelChecks"]:
        return ModelChecks

    def summary(self, level: float = 0.05) -> pd.DataFrame:
        """Count the genes that each model fits or fails.

        Parameters
        ----------
        level : float
            A model fails a gene whose p-value, or q-value, is below this.

        Returns
        -------
        DataFrame
            A row for each set of genes. `genes_p` and `genes_q` count it by p and by q. `share_p` and
            `share_q` divide by the genes tested or, in the rows with "among", by the set named after it.
        """
        check_number("level", level, 0, 1)
        table = {}
        for kind in "pq":
            values = {name: self[f"{kind}_{name}"] for name in MODELS if f"{kind}_{name}" in self}
            sets = _gene_sets(values, level)
            table[f"genes_{kind}"] = counts = pd.Series(
                {name: part.sum() for name, (part, _) in sets.items()}
            )
            table[f"share_{kind}"] = counts / pd.Series(
                {name: whole.sum() for name, (_, whole) in sets.items()}
            )
        return pd.DataFrame(table).rename_axis("set")


def _gene_sets(values: dict[str, pd.Series], level: float) -> dict[str, tuple[pd.Series, pd.Series]]:
    """Each row's genes, and the genes of which they are a share."""
    failing = {name.upper(): values[name] < level for name in ("ph", "po") if name in values}
    sets = {f"{name} fails": (genes, values[name.lower()].notna()) for name, genes in failing.items()}
    if len(failing) == 2:
        failing["PH or PO"] = failing["PH"] | failing["PO"]
    if "aft" in values:
        fitting, tested = values["aft"] >= level, values["aft"].notna()
        sets["AFT fits"] = fitting, tested
        for name, genes in failing.items():
            sets[f"AFT fits, among {name} fails"] = fitting & genes, tested & genes
    return sets


def check_models(
    X: Any,
    y: Any,
    covariates: Any = None,
    *,
    models: str | Collection[str] = MODELS,
    robust: bool = True,
    gene_transform: str | None = None,
    n_jobs: int | None = None,
) -> ModelChecks:
    """Test the fit of three survival models to each gene, adjusted for covariates.

    Parameters
    ----------
    X : DataFrame or array of shape (n_patients, n_columns)
        Genes and covariates.
    y : structured array
        From `make_outcome`.
    covariates : column name or list of them, optional
        Columns of `X` that enter every model.
    models : one or more of "ph", "po" and "aft"
        Proportional hazards, proportional odds, and the semiparametric accelerated failure time model.
    robust : bool
        Look for misfit along the part of the gene that the covariates do not explain, with its outliers drawn
        in. With False the gene is taken as it is, and `p_ph` is that of R's `cox.zph`.
    gene_transform : {None, "log2", "log-cpm"}
        For unlogged values or raw counts.
    n_jobs : int, optional
        The most threads to use; by default, every core.

    Returns
    -------
    ModelChecks
        A DataFrame by gene: `p_ph`, `q_ph`, `p_po`, `q_po`, `p_aft`, `q_aft` and `status`. A small p-value
        means that the model does not fit. The status is "ok", or names each model that gave no test and
        why. `summary()` counts the genes that each model fits.
    """
    models = [models] if isinstance(models, str) else list(models)
    for name in models or [""]:
        check_choice("models", name, MODELS)
    with computing(None if n_jobs is None else thread_limit(n_jobs)):
        columns, design, outcome = check_cohort(X, y, covariates, gene_transform)
        if len(np.unique(outcome.time[outcome.event])) < 2:
            raise ValueError("Every event is at the same time, so no change over time can be tested.")
        if "aft" in models:
            outcome.notify_early_events()
        tests = goodness_of_fit(design.genes, outcome, design.covariates, models, robust)

    table = {}
    for name in filter(models.__contains__, MODELS):
        table[f"p_{name}"] = p = np.where(columns.usable, tests[f"p_{name}"], np.nan)
        table[f"q_{name}"] = null_share(p) * benjamini_hochberg(p)
    table["status"] = np.where(columns.usable, tests["status"], "constant")
    notify_failures(table["status"], columns)
    return ModelChecks(table, index=columns.genes.rename("gene"))


@computing()
def goodness_of_fit(
    genes: Floats,
    outcome: Outcome,
    covariates: Floats | None,
    models: Collection[str] = MODELS,
    robust: bool = True,
) -> pd.DataFrame:
    """The tests of `check_models` on finite arrays: `p_ph`, `p_po`, `p_aft` and `status` for each column."""
    patients = gather_patients(outcome, covariates)
    table, faults = {}, np.full(genes.shape[1], "", dtype=object)
    for name in filter(models.__contains__, MODELS):
        fits = run_loop(CHECKS[name](patients).check(genes, robust), genes.shape[1])
        table[f"p_{name}"] = p = misfit_p(fits)
        reasons = statuses(fits[failed := np.isnan(p)])
        faults[failed] += f", {name} " + np.where(reasons == "ok", "untestable", reasons)
    return pd.DataFrame({**table, "status": [fault[2:] or "ok" for fault in faults]})


def misfit_p(fits: np.ndarray) -> Floats:
    tested = (fits["ending"] == 0) & (fits["degrees"] > 0)
    return np.where(tested, chdtrc(np.maximum(fits["degrees"], 1), fits["statistic"]), np.nan)
