"""What `screen` and `check_models` both ask of their arguments."""

from typing import Any

import numpy as np

from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import FitWarning, listed, notify
from omicsurv.foundations.outcome import Outcome, check_outcome

# Each gene's workspace grows with the square of this.
MAX_TERMS = 100


def check_cohort(
    X: Any, y: Any, covariates: Any, gene_transform: str | None
) -> tuple[Columns, Design, Outcome]:
    columns, design = learn_columns(X, covariates=covariates, gene_transform=gene_transform)
    if len(columns.terms) > MAX_TERMS:
        raise ValueError(f"There are {len(columns.terms)} covariate terms; the limit here is {MAX_TERMS}.")
    # A model of the gene and the covariates needs an event to spare.
    outcome = check_outcome(y, design.patients, min_events=len(columns.terms) + 2)
    at_risk = outcome.time >= outcome.time[outcome.event].min()
    if outcome.event[at_risk].all() and not np.ptp(outcome.time[at_risk]):
        raise ValueError("Everyone at risk has an event at the same time, so no gene can be tested.")
    return columns, design, outcome


def notify_failures(status: np.ndarray, columns: Columns) -> None:
    """Constant genes have had their notice."""
    if (failed := columns.usable & (status != "ok")).any():
        notify(
            f"{failed.sum()} gene(s) could not be fitted: {listed(columns.genes[failed])}. "
            "Their status says why.",
            FitWarning,
        )
