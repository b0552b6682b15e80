"""How well predictions agree with outcomes. Give these held-out predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsurv import metrics
from omicsurv.foundations.errors import check_choice
from omicsurv.plots.axes import GREY, label, line_style, name_rows, prepare
from omicsurv.resampling.evaluation import Evaluation

_UNNAMED = "model"


def roc_table(y: Any, risk: Any, time: float, method: str = "ipcw") -> pd.DataFrame:
    """`metrics.roc_curve` for each `model`."""
    return _stack({name: metrics.roc_curve(y, each, time, method=method) for name, each in _named(risk)})


def roc(y: Any, risk: Any, time: float, method: str = "ipcw", *, ax: Axes | None = None) -> Axes:
    """The time-dependent ROC curve of a risk, or of each in a dict by name, with its area."""
    table = roc_table(y, risk, time, method)
    ax = prepare(ax, "False positive rate", "True positive rate")
    for number, (name, rows) in enumerate(table.groupby("model", sort=False)):
        rates = rows["false_positive_rate"], rows["true_positive_rate"]
        area = f"AUC {np.trapezoid(rates[1], rates[0]):.2f}"
        ax.plot(*rates, label=area if name == _UNNAMED else f"{label(name)}: {area}", **line_style(number))
    ax.axline((0, 0), (1, 1), color=GREY, linestyle=":", linewidth=1)
    ax.set(xlim=(0, 1), ylim=(0, 1.01), title=f"At time {time:g}")
    ax.legend(frameon=False, loc="lower right")
    return ax


def calibration_table(y: Any, survival: Any, time: float, n_groups: int = 5) -> pd.DataFrame:
    """`metrics.calibration_table` for each `model`."""
    return _stack(
        {
            name: metrics.calibration_table(y, each, time, n_groups).reset_index()
            for name, each in _named(survival)
        }
    )


def calibration(y: Any, survival: Any, time: float, n_groups: int = 5, *, ax: Axes | None = None) -> Axes:
    """Kaplan-Meier survival at `time`, with 95% intervals, against the predicted, by its quantiles.

    `survival` holds each patient's predicted probability of outliving `time`, or is a dict of those by name.
    """
    table = calibration_table(y, survival, time, n_groups)
    ax = prepare(ax, "Predicted survival", "Observed survival")
    for number, (name, rows) in enumerate(table.groupby("model", sort=False)):
        style = line_style(number)
        ax.vlines(
            rows["predicted"], rows["lower"], rows["upper"], color=style["color"], linewidth=1, alpha=0.6
        )
        ax.plot(rows["predicted"], rows["observed"], marker="o", markersize=4, label=label(name), **style)
    shown = table[["predicted", "lower", "upper"]]
    limits = max(shown.min(axis=None) - 0.03, -0.01), min(shown.max(axis=None) + 0.03, 1.01)
    ax.axline((0, 0), (1, 1), color=GREY, linestyle=":", linewidth=1)
    ax.set(xlim=limits, ylim=limits, title=f"At time {time:g}")
    if isinstance(survival, Mapping):
        ax.legend(frameon=False, loc="lower right")
    return ax


def split_scores_table(evaluation: Evaluation, measure: str = "concordance") -> pd.DataFrame:
    """One held-out measure, splits × models, with the clinical baseline last (or each, if they differ)."""
    check_choice("measure", measure, evaluation.measures)
    by_split = evaluation.scores.pivot(index="split", columns="model")
    table = by_split[measure][evaluation.models]
    if f"clinical_{measure}" not in evaluation.scores:
        return table
    clinical = by_split[f"clinical_{measure}"][evaluation.models]
    if clinical.nunique(axis=1).max() <= 1:
        return table.assign(**{"clinical alone": clinical.max(axis=1)})
    return table.join(clinical.rename(columns="clinical alone ({})".format))


def split_scores(evaluation: Evaluation, measure: str = "concordance", *, ax: Axes | None = None) -> Axes:
    """A point for each split and a bar at the mean, for each model and the clinical baseline."""
    table = split_scores_table(evaluation, measure)
    ax = prepare(ax, f"Held-out {measure.replace('_', ' ')}", "")
    spread = np.linspace(-0.2, 0.2, len(table))
    for row, (_, scores) in enumerate(table.items()):
        colour = line_style(row)["color"]
        ax.plot(scores, row + spread, "o", color=colour, markersize=4, alpha=0.55, markeredgewidth=0)
        ax.plot([scores.mean()] * 2, [row - 0.33, row + 0.33], color=colour, linewidth=2)
    name_rows(ax, table.columns)
    return ax


def _named(values: Any) -> Any:
    return values.items() if isinstance(values, Mapping) else [(_UNNAMED, values)]


def _stack(tables: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)
