"""From AnnData to X and y."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from omicsurv.files.cohort import read_cohort
from omicsurv.files.one_file import anndata_parts


def from_anndata(
    adata: Any,
    time: str | None = None,
    event: str | None = None,
    columns: Sequence[str] | None = None,
    event_value: Any = None,
    *,
    layer: str | None = None,
) -> tuple[pd.DataFrame, np.ndarray]:
    """X and y from an AnnData object, whose `obs` is the clinical table.

    `layer` names the values to use in place of `adata.X`; a sparse matrix is made dense. The other
    arguments and the result are those of `read_cohort`.
    """
    if layer is not None and layer not in adata.layers:
        raise ValueError(f"There is no layer {layer!r}; the layers are {list(adata.layers)}.")
    return read_cohort(*anndata_parts(adata, layer), time, event, columns, event_value)
