"""What `screen` and `check_models` both ask of their arguments."""

from typing import Any

import numpy as np

from omicsurv.foundations.columns import Columns, Design, learn_columns
from omicsurv.foundations.errors import FitWarning, listed, notify
from omicsurv.foundations.outcome import Outcome, check_outcome


def check_cohort(
    X: Any, y: Any, covariates: Any, gene_transform: str | None
) -> tuple[Columns, Design, Outcome]:
    columns, design = learn_columns(X, covariates=covariates, gene_transform=gene_transform)
    # A model of the gene and the covariates needs an event to spare.
    outcome = check_outcome(y, design.patients, min_events=len(columns.terms) + 2)
    if (
        outcome.event[outcome.time == outcome.time.max()].sum()
        == outcome.event.sum()
        == outcome.informative.sum()
    ):
        raise ValueError("Every patient has an event at the same time, so no gene can be related to it.")
    return columns, design, outcome


def notify_failures(status: np.ndarray, columns: Columns) -> None:
    """Constant genes have had their notice."""
    if (failed := columns.usable & (status != "ok")).any():
        notify(
            f"{failed.sum()} gene(s) could not be fitted: {listed(columns.genes[failed])}. "
            "Their status says why.",
            FitWarning,
        )
