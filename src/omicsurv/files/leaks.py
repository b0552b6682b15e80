"""Clinical columns inside an expression file, where they would be taken for genes."""

from collections.abc import Collection
from math import lgamma, log

import numpy as np
import pandas as pd

from omicsurv.files.cells import parse_numbers, simplified
from omicsurv.foundations.arrays import Bools, Floats
from omicsurv.foundations.errors import listed

_SIEVE_PATIENTS = 16
# The chance that any real gene of a cohort is refused.
_FALSE_ALARM = 1e-4


def refuse_shared_names(
    genes: pd.DataFrame,
    clinical: pd.DataFrame,
    decimal: str | None,
    covariates: Collection[str],
    outcome: Collection[str],
    files: tuple[str, str],
) -> None:
    """A gene may share its name with a column of other values, as AR does with a receptor's status."""
    columns = {simplified(name): name for name in clinical}
    outcome_names = set(map(simplified, outcome))

    def is_clinical(gene: str) -> bool:
        if gene in covariates or (name := simplified(gene)) in outcome_names:
            return True
        if name not in columns:
            return False
        numbers = parse_numbers(clinical[gene if gene in clinical else columns[name]], decimal)[0]
        return bool(np.allclose(numbers, genes[gene][clinical.index], equal_nan=True))

    if shared := list(filter(is_clinical, genes.columns.tolist())):
        raise ValueError(
            f"{listed(shared)} is the name of both a gene in {files[0]} and a column in {files[1]}. "
            "Remove or rename one of them."
        )


def refuse_outcome_copies(genes: pd.DataFrame, patients: pd.Index, y: np.ndarray) -> None:
    """Refuse a gene that is the time or the event, in any unit or coding."""
    values, rows = genes.to_numpy(), genes.index.get_indexer(patients)
    for field in ("time", "event"):
        order = np.argsort(y[field], kind="stable")
        outcome, ordered = y[field][order], rows[order]
        few = np.linspace(0, len(order) - 1, _SIEVE_PATIENTS).astype(int)
        suspects = np.flatnonzero(_follows(values[ordered[few]], outcome[few]))
        if copies := [j for j in suspects if _is_copy(values[ordered, j], outcome, genes.shape[1])]:
            raise ValueError(
                f"The gene(s) {listed(genes.columns[copies])} repeat the {field} of every patient, so they "
                "are the outcome and cannot also predict it. Remove them from the expression file."
            )


def _follows(values: Floats, outcome: np.ndarray) -> Bools:
    """Which columns vary, only rise or only fall with a sorted outcome, and are level where it is."""
    up, down = values[1:] > values[:-1], values[1:] < values[:-1]
    breaks_tie = (up | down)[outcome[1:] == outcome[:-1]].any(axis=0)
    varies = np.fmax.reduce(values) > np.fmin.reduce(values)
    return varies & ~breaks_tie & ~(up.any(axis=0) & down.any(axis=0))


def _is_copy(gene: Floats, outcome: np.ndarray, n_genes: int) -> bool:
    known = ~np.isnan(gene)
    # Among few patients, or in a gene that is nearly always 0, chance alone can give the outcome's order.
    ties = np.unique(gene[known], return_counts=True)[1]
    log_orders = lgamma(ties.sum() + 1) - sum(lgamma(count + 1) for count in ties)
    return log_orders > log(2 * n_genes / _FALSE_ALARM) and bool(
        _follows(gene[known, None], outcome[known])[0]
    )
