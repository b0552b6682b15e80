"""The pathways that load on each factor."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsurv.foundations.errors import check_number
from omicsurv.plots.axes import fitted, label, name_rows, prepare
from omicsurv.plots.hazards import one_stratum


def pathway_heatmap_table(model: Any, stratum: Any = None, n_pathways: int = 20) -> pd.DataFrame:
    """Pathways × factors: the rows of `pathway_loadings_` that rank highest on some factor."""
    check_number("n_pathways", n_pathways, 1, whole=True)
    factors = getattr(model, "factor_model_", model)
    by_stratum = fitted(factors, "pathway_loadings_", "FactorSurvival or SparseFactorModel")
    if factors.gene_sets is None:
        raise ValueError("The model was fitted without gene_sets, so it has no pathways to show.")
    loadings = by_stratum[one_stratum(factors, stratum)]
    sizes = loadings.abs()
    # Going by rank gives a weak factor as many rows as a strong one.
    best_rank = sizes.rank(ascending=False, method="first").mask(sizes == 0, np.inf).min(axis=1)
    chosen = np.lexsort((-sizes.max(axis=1), best_rank))[:n_pathways]
    sizes = sizes.to_numpy()[chosen]
    return loadings.iloc[chosen[np.lexsort((-sizes.max(axis=1), sizes.argmax(axis=1)))]]


def pathway_heatmap(model: Any, stratum: Any = None, n_pathways: int = 20, *, ax: Axes | None = None) -> Axes:
    """A heat map of the leading pathways' loadings in one stratum, grouped by their main factor."""
    table = pathway_heatmap_table(model, stratum, n_pathways)
    ax = prepare(ax, "Factor", "")
    limit = np.abs(table.to_numpy()).max() or 1.0
    cells = ax.pcolormesh(
        np.arange(table.shape[1] + 1) - 0.5,
        np.arange(len(table) + 1) - 0.5,
        table.to_numpy(),
        cmap="RdBu_r",
        vmin=-limit,
        vmax=limit,
    )
    name_rows(ax, table.index)
    ax.set_xticks(range(table.shape[1]), [str(number + 1) for number in range(table.shape[1])])
    ax.set_title("" if stratum is None else label(stratum))
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0.2, 0.03, 0.6)), label="Pathway loading")
    return ax
