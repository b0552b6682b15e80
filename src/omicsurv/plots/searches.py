"""The criteria by which a model chose its settings."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from omicsurv.foundations.errors import check_choice
from omicsurv.plots.axes import BLUE, fitted, line_style, prepare

# Each search's label, and the column that it goes by.
SEARCHES = {
    "n_factors": ("Number of factors", "error"),
    "pooling": ("Pooling", "error"),
    "penalty": ("Penalty", "error"),
    "pathway_weight": ("Pathway weight", "error"),
    "coefficients": ("Coefficients", "criterion"),
    "n_indices": ("Number of indices", "criterion"),
    "smoothing": ("Bandwidth of the curves", "log_likelihood"),
}
_CRITERIA = {
    "error": "Held-out error",
    "criterion": "Penalised log likelihood",
    "log_likelihood": "Held-out log likelihood",
}
_MOST_TICKS = 6


def tuning_table(model: Any, setting: str) -> pd.DataFrame:
    """`model.tuning_[setting]`, a row for each value tried, with the `chosen` one marked.

    For "smoothing", each bandwidth in the index has the best of its rows.
    """
    tables = fitted(model, "tuning_", "FactorSurvival, SparseFactorModel or IndexSurvival")
    if not tables:
        raise ValueError("The model tuned nothing: every setting was given.")
    check_choice("setting", setting, tables)
    table = tables[setting]
    if setting == "smoothing":
        table = table.loc[table.groupby("index")["log_likelihood"].idxmax()].set_index("index")
        choice = model._stage_two.curves.smoothing.index
    else:
        stage = model if hasattr(model, f"{setting}_") else model.factor_model_
        choice = getattr(stage, f"{setting}_")
    return table.assign(chosen=table.index == choice)


def tuning(model: Any, setting: str, criterion: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A search's criterion at each value tried, evenly spaced, with a ring at the choice.

    `setting` is a key of `model.tuning_`. `criterion` names another column of its table, such as "vic".
    """
    table = tuning_table(model, setting)
    title, usual = SEARCHES[setting]
    column = criterion or (usual if usual in table else table.columns[0])
    check_choice("criterion", column, table.columns.drop("chosen"))
    ax, places = prepare(ax, title, _CRITERIA.get(column, column)), np.arange(len(table))
    values, chosen = table[column].to_numpy(), table["chosen"].to_numpy()
    ax.plot(places, values, "o-", color=BLUE, markersize=3)
    if column == "error" and "se" in table:
        ax.fill_between(places, values - table["se"], values + table["se"], color=BLUE, alpha=0.15, lw=0)
    _ring(ax, places[chosen], values[chosen])
    ticks = places[:: -(-len(table) // _MOST_TICKS)]
    ax.set_xticks(ticks, [_tick(value) for value in table.index[ticks]])
    ax.ticklabel_format(axis="y", useOffset=False)
    return ax


def press_table(model: Any) -> pd.DataFrame:
    """PRESS, with α in rows and the number of components in columns."""
    table = fitted(model, "press_", "ACPRAFT, CPRAFT or ContinuumRegression")
    if table is None:
        raise ValueError("The model tuned nothing, so it has no PRESS.")
    if isinstance(table, pd.DataFrame):
        return table
    sizes = pd.RangeIndex(1, len(table) + 1, name="n_components")
    return pd.DataFrame([table], pd.Index([model.alpha], name="alpha"), sizes)


def press(model: Any, *, ax: Axes | None = None) -> Axes:
    """The held-out sum of squares by the number of components, a line for each α, the least ringed."""
    table = press_table(model)
    ax = prepare(ax, "Components", "PRESS")
    for number, (alpha, row) in enumerate(table.iterrows()):
        ax.plot(row, marker="o", markersize=3, label=f"α = {alpha:g}", **line_style(number))
    _ring(ax, table.min().idxmin(), table.min(axis=None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def _ring(ax: Axes, x: Any, y: Any) -> None:
    ax.plot(x, y, "o", color="black", fillstyle="none", markersize=10, clip_on=False)


def _tick(value: Any) -> str:
    return value if isinstance(value, str) else "∞" if np.isinf(value) else f"{float(f'{value:.2g}'):g}"
