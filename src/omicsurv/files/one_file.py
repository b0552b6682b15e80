"""One workbook or h5ad file that holds both the expression and the clinical table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from omicsurv.files.clinical import ClinicalTable, load_clinical
from omicsurv.files.tables import Part, Source, is_h5ad, load_h5ad, load_sheets


def anndata_parts(adata: Any, layer: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Within one object the names are identifiers, even where they are its default of row numbers."""
    return adata.to_df(layer).rename_axis(index="patient"), adata.obs.rename_axis("obs_names")


def separate(
    expression: Source, clinical: Source, check: Callable[[ClinicalTable], object]
) -> tuple[Source, Source]:
    """The two parts, if the sources are one file. `check` refuses a sheet that lacks the clinical columns."""
    if isinstance(expression, pd.DataFrame) or isinstance(clinical, pd.DataFrame):
        return expression, clinical
    path = Path(expression)
    if path.resolve() != Path(clinical).resolve():
        return expression, clinical
    if is_h5ad(path):
        values, obs = anndata_parts(load_h5ad(path))
        return Part(path, values), Part(path, obs)
    if path.suffix.lower() == ".xlsx" and len(sheets := load_sheets(path)) > 1:
        return _two_sheets(sheets, check)
    return expression, clinical


def _two_sheets(sheets: list[Part], check: Callable[[ClinicalTable], object]) -> tuple[Part, Part]:
    fitting, others, faults = [], [], []
    for sheet in sheets:
        try:
            check(load_clinical(sheet))
            fitting.append(sheet)
        except ValueError as error:
            others.append(sheet)
            faults.append(str(error))
    if len(fitting) == 1:
        return others[0], fitting[0]
    reason = f"{' and '.join(sheet.name for sheet in fitting)} each fit." if fitting else " ".join(faults)
    raise ValueError(
        f"Exactly one sheet must hold the clinical columns; or save it as a file of its own. {reason}"
    )
