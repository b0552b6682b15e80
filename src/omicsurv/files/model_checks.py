"""What a loaded model must satisfy: consistent shapes and indices first, and then a known prediction."""

from typing import Any

import numpy as np
import pandas as pd

from omicsurv.foundations.columns import Columns
from omicsurv.foundations.errors import collect_notices
from omicsurv.foundations.estimator import SurvivalEstimator
from omicsurv.foundations.gene_columns import GENE_TRANSFORMS


def check_part(tag: str, part: Any) -> None:
    """Check the arrays that tell compiled code where to read."""
    if tag in _CONSISTENT and not _CONSISTENT[tag](part):
        raise ValueError(f"the arrays of its {tag} do not fit together")


def _within(positions: np.ndarray, count: int) -> bool:
    in_range = ((positions >= 0) & (positions < count)).all()
    return positions.dtype.kind == "i" and positions.ndim == 1 and bool(in_range)


def _finite(*arrays: np.ndarray) -> bool:
    return all(array.dtype == float and np.isfinite(array).all() for array in arrays)


def _same_length(*arrays: Any) -> bool:
    return len(set(map(len, arrays))) == 1


_CONSISTENT = {
    "Columns": lambda part: (
        part.names.is_unique
        and part.named == (not part.names.equals(pd.RangeIndex(len(part.names))))
        and all(column.name in part.names for column in filter(None, (*part.covariates, part.strata)))
        and _within(part.gene_positions, len(part.names))
        and part.gene_positions.shape == part.gene_mean.shape == part.gene_sd.shape
        and _finite(part.gene_mean, part.gene_sd)
        and part.gene_transform in GENE_TRANSFORMS
    ),
    "Outcome": lambda part: (
        _finite(part.time) and part.event.dtype == bool and part.time.shape == part.event.shape
    ),
    "FactorMap": lambda part: (
        _finite(part.scale, part.offsets, part.whitening)
        and part.whitening.shape == (*part.offsets.shape, part.offsets.shape[1])
    ),
    "IndexSample": lambda part: (
        _same_length(part.covariates, part.outcome, part.strata, part.rank, part.rows)
        and _within(part.strata, len(part.stratum_codes))
        and _finite(part.covariates, part.rank, part.centre, part.whitening)
    ),
    "IndexFit": lambda part: (
        _finite(part.directions) and part.directions.shape[1:] == part.sample.covariates.shape[1:]
    ),
    "Surface": lambda part: (
        _same_length(part.index, part.strata, part.counts)
        and _within(part.strata, len(part.baseline.cumulative))
        and _finite(part.index, part.counts, part.limits)
        and part.index_width > 0
    ),
    "Scaling": lambda part: (
        part.columns.shape == part.mean.shape == part.scale.shape
        and _within(part.columns, 2**62)
        and (np.diff(part.columns) > 0).all()
    ),
}


def trial_predictions(model: Any) -> np.ndarray:
    """What the model makes of a made-up patient in each stratum. These exercise all of its state."""
    X = _made_up_patients(model.columns_)
    with collect_notices(), np.errstate(all="ignore"):
        results = [model.predict(X) if hasattr(model, "predict") else model.transform(X)]
        if isinstance(model, SurvivalEstimator):
            times = np.quantile(model.unique_times_, [0.25, 0.5, 1.0])
            results.append(model.predict_survival_function(X, times, return_array=True))
    return np.concatenate([np.ravel(result) for result in results]).astype(float)


def _made_up_patients(columns: Columns) -> pd.DataFrame:
    count = len(columns.stratum_names)
    genes = columns.gene_mean + columns.gene_sd * np.cos(np.arange(len(columns.gene_mean)))
    if columns.gene_transform:
        genes = np.exp2(np.minimum(genes, 100))
    values = np.ones((count, len(columns.names)))
    values[:, columns.gene_positions] = genes
    X = pd.DataFrame(values, columns=columns.names, copy=False)
    for column in filter(None, (*columns.covariates, columns.strata)):
        if column.levels:
            X[column.name] = pd.Series(
                [column.levels[k % len(column.levels)] for k in range(count)], dtype=object
            )
    return X
