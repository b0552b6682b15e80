"""The index model's cumulative hazard in each stratum, by time and by the first index."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from omicsurv.foundations.errors import listed
from omicsurv.plots.axes import fitted, label, line_style, prepare

_LEVELS = 7


def hazard_by_time_table(model: Any, index: float = 0.0) -> pd.DataFrame:
    """The rows of `model.hazard_table` at one value of the index."""
    return _hazards(model, None, [index])


def hazard_by_time(model: Any, index: float = 0.0, *, ax: Axes | None = None) -> Axes:
    """Each stratum's cumulative hazard over time, at one value of the index: by default its mean, 0."""
    return _by_stratum(hazard_by_time_table(model, index), "time", f"At index {index:g}", ax)


def hazard_by_index_table(model: Any, time: float) -> pd.DataFrame:
    """The rows of `model.hazard_table` at one time."""
    return _hazards(model, [time], None)


def hazard_by_index(model: Any, time: float, *, ax: Axes | None = None) -> Axes:
    """Each stratum's cumulative hazard at one time, over the central 95% of the index."""
    return _by_stratum(hazard_by_index_table(model, time), "index", f"At time {time:g}", ax)


def hazard_contours_table(model: Any, stratum: Any = None) -> pd.DataFrame:
    """One stratum's cumulative hazard, with the index in rows and time in columns."""
    table = _hazards(model, None, None)
    rows = table[table["stratum"] == one_stratum(model, stratum)]
    return rows.drop_duplicates(["index", "time"]).pivot(
        index="index", columns="time", values="cumulative_hazard"
    )


def hazard_contours(model: Any, stratum: Any = None, *, ax: Axes | None = None) -> Axes:
    """Contours of one stratum's cumulative hazard. `stratum` may be left out if the model has none."""
    table = hazard_contours_table(model, stratum)
    ax = prepare(ax, "Time", "Index")
    ax.set(xlim=(0, table.columns[-1]), title="" if stratum is None else label(stratum))
    if len(table) > 1 and (highest := table.to_numpy().max()) > 0:
        # Hazards grow by factors, so the levels do too.
        ladder = np.outer(10 ** (np.floor(np.log10(highest)) + np.arange(-2, 2)), [1, 2, 5]).ravel()
        levels = np.append(0, ladder[: np.searchsorted(ladder, highest) + 1][-_LEVELS:])
        shades = colormaps["Blues"](np.linspace(0, 0.6, _LEVELS))
        ax.contourf(table.columns, table.index, table, levels=levels, colors=shades)
        lines = ax.contour(
            table.columns, table.index, table, levels=levels[1:], colors="#333333", linewidths=0.6
        )
        ax.clabel(lines, fmt="%g", fontsize="small")
    return ax


def one_stratum(model: Any, stratum: Any) -> Any:
    names = model.columns_.stratum_names
    if stratum is None and len(names) == 1:
        return names[0]
    if stratum not in names:
        raise ValueError(f"stratum must be one of {listed(names, 20)}; got {stratum!r}.")
    return stratum


def _hazards(model: Any, times: Any, indices: Any) -> pd.DataFrame:
    return fitted(model, "hazard_table", "FactorSurvival or IndexSurvival")(times, indices)


def _by_stratum(table: pd.DataFrame, along: str, title: str, ax: Axes | None) -> Axes:
    ax = prepare(ax, along.capitalize(), "Cumulative hazard")
    strata = table.groupby("stratum", sort=False)
    for number, (stratum, rows) in enumerate(strata):
        ax.plot(rows[along], rows["cumulative_hazard"], label=label(stratum), **line_style(number))
    if len(strata) > 1:
        ax.legend(frameon=False)
    ax.set_title(title)
    ax.set_ylim(bottom=0)
    ax.margins(x=0)
    return ax
