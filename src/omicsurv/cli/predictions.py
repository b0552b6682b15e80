"""The table of predictions, which `fit` and `predict` share."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.cli.console import Console
from omicsurv.files.cohort import read_new_patients
from omicsurv.files.name_lists import read_sample_map
from omicsurv.foundations.columns import Columns
from omicsurv.foundations.errors import collect_notices, listed
from omicsurv.resampling.scoring import time_label

# In training standard deviations. Patients like the training ones have a median of about 0.7.
_FAR = 2.0


def default_times(follow_up: Any) -> list[float]:
    """Round times within follow-up: whole years if the range suits days, months or years."""
    times = np.unique(follow_up)
    early, late = np.quantile(times, [0.1, 0.9])
    year = 365 if times[-1] > 600 else 12 if times[-1] > 36 else 1
    for years in ((1, 3, 5), (1, 2, 3), (1, 2)):
        if early < years[-1] * year <= late:
            return [float(count * year) for count in years]
    rounded = {float(f"{time:.2g}") for time in np.quantile(times, [0.25, 0.5, 0.75])}
    return sorted(time for time in rounded if 0 < time < times[-1]) or [float(times[-1])]


def prediction_table(
    model: Any, X: pd.DataFrame, times: list[float] | None, allow_missing: bool = False
) -> pd.DataFrame:
    times, options = times or default_times(model.unique_times_), {"allow_missing_genes": allow_missing}
    table = pd.DataFrame({"risk": model.predict(X, **options)}, X.index.rename("patient"))
    with collect_notices():  # they would repeat those of the risk
        table["median_time"] = model.predict_time(X, **options)
        survival = model.predict_survival_function(X, times, return_array=True, **options)
    return table.assign(**{f"survival_{time_label(time)}": survival[:, k] for k, time in enumerate(times)})


def read_patients(
    columns: Columns,
    expression: Path,
    clinical: Path | None,
    sample_map: Path | None,
    tissues: Any,
    console: Console,
) -> pd.DataFrame:
    """New patients, with the clinical columns that a model uses."""
    used = {column.name: column.levels for column in (*columns.covariates, columns.strata) if column}
    if not columns.named:
        raise ValueError("The model was fitted to columns without names, so it cannot be matched to a file.")
    if used and clinical is None:
        raise ValueError(f"The model uses {listed(used)}: give the CLINICAL file after the expression file.")
    aliases = read_sample_map(sample_map) if sample_map else None
    X, notes = read_new_patients(expression, clinical, columns.genes, used, aliases, tissues or None)
    for note in notes:
        console.note(note)
    return X


def note_other_scale(columns: Columns, X: pd.DataFrame, console: Console) -> None:
    """Counts given to a model of logged values, or the reverse, would get confident nonsense."""
    shared = columns.usable & columns.genes.isin(X.columns)
    if not shared.any():
        return
    with collect_notices():
        genes = columns.design(X.iloc[:50], allow_missing_genes=True).genes[:, shared]
    distance = np.median(np.abs(genes - columns.gene_mean[shared]) / columns.gene_sd[shared])
    if distance > _FAR:
        console.note(
            f"A typical value is {distance:.3g} standard deviations from its gene's training mean. The "
            "predictions hold only if this file is on the scale of the one that the model was fitted to."
        )
