"""Settle whatever the user left automatic, and fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.models.factors.alternation import LostFactorError
from omicsurv.models.factors.blocks import Blocks
from omicsurv.models.factors.fitting import TOLERANCE, Fit, fit_factors, polish, separate_strata
from omicsurv.models.factors.sample import Sample
from omicsurv.models.factors.shrinkage import Penalty
from omicsurv.models.factors.shrinkage_tuning import HeldOutPatients, penalty_unit
from omicsurv.models.factors.structure import MAX_SEARCHED, Structure

_PILOT_PENALTY = 0.5
_PILOT_TOLERANCE = 3e-3


@dataclass(frozen=True)
class Tuned:
    fit: Fit
    penalty: Penalty
    pooling: float
    tables: dict[str, pd.DataFrame]


def tune_and_fit(
    sample: Sample,
    n_factors: Any,
    pooling: Any,
    penalty: Penalty,
    automatic: set[str],
    max_factors: int | None,
) -> Tuned:
    """`automatic` names which of "penalty" and "pathway_weight" are to be chosen."""
    tables: dict[str, pd.DataFrame] = {}
    q, pooling = _choose_structure(sample, n_factors, pooling, max_factors, tables)
    pilot = None
    if automatic:
        plain = replace(penalty, membership=None, pathway_weight=0.0)
        if "penalty" in automatic:
            plain = replace(plain, strength=_PILOT_PENALTY * penalty_unit(sample, pooling))
        pilot = _fit(sample, q, plain, pooling, _PILOT_TOLERANCE, None, "penalty" in automatic)[0]
        held_out = HeldOutPatients(sample, pilot, pooling)
        if "penalty" in automatic:
            strength, tables["penalty"] = held_out.choose_penalty(penalty)
            penalty = replace(penalty, strength=strength)
        if "pathway_weight" in automatic:
            weight, tables["pathway_weight"] = held_out.choose_pathway_weight(penalty)
            penalty = replace(penalty, pathway_weight=weight)
    fit, penalty = _fit(sample, q, penalty, pooling, TOLERANCE, pilot, "penalty" in automatic)
    return Tuned(polish(fit, penalty), penalty, pooling, tables)


def _fit(
    sample: Sample, q: int, penalty: Penalty, pooling: float, tolerance: float, start: Fit | None, ours: bool
) -> tuple[Fit, Penalty]:
    """A penalty that is `ours` to choose gives way if it would cost a factor."""
    try:
        return fit_factors(sample, q, penalty, pooling, tolerance, start), penalty
    except LostFactorError:
        if not ours or not penalty.strength:
            raise
    return _fit(sample, q, replace(penalty, strength=0.0), pooling, tolerance, start, ours)


def _choose_structure(
    sample: Sample, n_factors: Any, pooling: Any, cap: int | None, tables: dict[str, pd.DataFrame]
) -> tuple[int, float]:
    freedom, genes = len(sample.pooled.rows) - len(sample.strata), int(np.count_nonzero(sample.scale))
    structure, q = None, n_factors
    if isinstance(n_factors, str):
        structure = Structure(Blocks(sample), max(min(MAX_SEARCHED, freedom // 3, genes // 2), 1))
        q, tables["n_factors"] = structure.choose_count(n_factors, pooling, cap)
    elif q > genes:
        raise ValueError(f"n_factors is {q}, but only {genes} gene(s) vary (n_features = {genes}).")
    elif q > freedom:
        raise ValueError(f"n_factors is {q}, but these patients allow at most {freedom}.")
    if pooling != "auto":
        return int(q), float(pooling)
    if not separate_strata(sample, q, 0.0):
        return int(q), np.inf if len(sample.strata) > 1 else 0.0
    pooling, tables["pooling"] = (structure or Structure(Blocks(sample), q)).choose_pooling(q)
    return int(q), pooling
