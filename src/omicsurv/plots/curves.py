"""Survival curves, observed and predicted."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from omicsurv.foundations.errors import check_number
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import check_outcome
from omicsurv.metrics.weighting import check_scores
from omicsurv.plots.axes import BLUE, GREY, RED, fitted, label, line_style, prepare
from omicsurv.resampling.bootstrap_result import BootstrapResult

_RISK_NAMES = {1: ["all"], 2: ["low risk", "high risk"], 3: ["low risk", "middle", "high risk"]}
_RISK_COLOURS = {"low risk": BLUE, "middle": GREY, "high risk": RED}
# Marks closer together than this many to the axis would cover each other.
_MOST_MARKS = 400
_MOST_IN_LEGEND = 12


def kaplan_meier_table(y: Any, groups: Any = None) -> pd.DataFrame:
    """By `group` and distinct `time`: `at_risk` (followed to that time), `events`, `censored`, `survival`."""
    outcome = check_outcome(y, min_events=0)
    groups = pd.Categorical(["all"] * len(outcome) if groups is None else groups).remove_unused_categories()
    if len(groups) != len(outcome) or groups.isna().any():
        raise ValueError(f"groups must name a group for each of the {len(outcome)} patients.")
    tables = []
    for code, name in enumerate(groups.categories):
        members = outcome.take(groups.codes == code)
        risks = risk_table(members.time, members.event)
        counts = {key: getattr(risks, key).astype(int) for key in ("at_risk", "events", "censored")}
        tables.append(
            pd.DataFrame({"group": name, "time": risks.times, **counts, "survival": risks.survival()})
        )
    return pd.concat(tables, ignore_index=True)


def kaplan_meier(y: Any, groups: Any = None, *, ticks: Any = None, ax: Axes | None = None) -> Axes:
    """A Kaplan-Meier curve for each group, censorings marked, with the numbers at risk at `ticks` below."""
    return _draw_kaplan_meier(kaplan_meier_table(y, groups), ticks, ax)


def risk_groups_table(y: Any, risk: Any, n_groups: int = 3) -> pd.DataFrame:
    """`kaplan_meier_table` for quantiles of the risk. Equal risks share a group, so there may be fewer."""
    check_number("n_groups", n_groups, 2, 20, whole=True)
    ranks = pd.Series(check_scores(risk, check_outcome(y, min_events=0))).rank()
    used, codes = np.unique((ranks - 0.5) * n_groups // len(ranks), return_inverse=True)
    names = _RISK_NAMES.get(len(used), [f"group {number + 1}" for number in range(len(used))])
    return kaplan_meier_table(y, pd.Categorical.from_codes(codes, names))


def risk_groups(y: Any, risk: Any, n_groups: int = 3, *, ticks: Any = None, ax: Axes | None = None) -> Axes:
    """`kaplan_meier` for quantiles of the risk. Give held-out risks: fitted ones part the curves too far."""
    return _draw_kaplan_meier(risk_groups_table(y, risk, n_groups), ticks, ax)


def survival_curves_table(source: Any, X: Any = None, times: Any = None, level: float = 0.95) -> pd.DataFrame:
    """`patient`, `time` and `survival`; from a bootstrap, also `lower` and `upper`."""
    if isinstance(source, BootstrapResult):
        if X is not None or times is not None:
            raise ValueError("A bootstrap's patients and times are set by its curves_for= and times=.")
        return source.bands(level)
    predict = fitted(source, "predict_survival_function", "survival model, or its bootstrap")
    if X is None:
        raise ValueError("Give the patients whose curves to draw, as X.")
    times = np.linspace(0, source.unique_times_[-1], 201) if times is None else np.ravel(times)
    survival = predict(X, times, return_array=True)
    patients = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(len(survival))
    return pd.DataFrame(
        {
            "patient": patients.repeat(len(times)),
            "time": np.tile(times, len(patients)),
            "survival": survival.ravel(),
        }
    )


def survival_curves(
    source: Any, X: Any = None, times: Any = None, level: float = 0.95, *, ax: Axes | None = None
) -> Axes:
    """Predicted curves: of a model for the patients in X, or of a bootstrap, with pointwise bands."""
    patients = survival_curves_table(source, X, times, level).sort_values("time", kind="stable")
    ax = prepare(ax, "Time", "Predicted survival")
    for number, (patient, rows) in enumerate(groups := patients.groupby("patient", sort=False)):
        style = line_style(number)
        ax.plot(rows["time"], rows["survival"], label=label(patient), **style)
        if "lower" in rows:
            ax.fill_between(
                rows["time"], rows["lower"], rows["upper"], color=style["color"], alpha=0.15, lw=0
            )
    if len(groups) <= _MOST_IN_LEGEND:
        ax.legend(frameon=False)
    ax.set_ylim(0, 1.02)
    ax.margins(x=0)
    return ax


def _draw_kaplan_meier(table: pd.DataFrame, ticks: Any, ax: Axes | None) -> Axes:
    ax, last = prepare(ax, "Time", "Survival"), table["time"].max() or 1.0
    ticks = np.ravel(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, last) if ticks is None else ticks)
    ticks = ticks[(ticks >= 0) & (ticks <= last)]
    _below(ax, "Number at risk", 0, 0, ha="left", color=GREY)
    for number, (name, rows) in enumerate(table.groupby("group", sort=False)):
        style = line_style(number)
        colour = style["color"] = _RISK_COLOURS.get(name, style["color"])
        steps = rows[(rows["events"] > 0) | (rows["time"] == rows["time"].iloc[-1])]
        ax.step([0, *steps["time"]], [1, *steps["survival"]], where="post", label=label(name), **style)
        marks = rows[rows["censored"] > 0]
        marks = marks[~(marks["time"] / last * _MOST_MARKS).round().duplicated()]
        ax.plot(marks["time"], marks["survival"], "|", color=colour, markersize=4, markeredgewidth=0.6)
        _below(ax, label(name), 0, number + 1, shift=-1.6, ha="right", color=colour)
        at_risk = np.append(rows["at_risk"], 0)[np.searchsorted(rows["time"], ticks)]
        for tick, count in zip(ticks, at_risk, strict=True):
            _below(ax, str(count), tick, number + 1, ha="center", color=colour)
    if table["group"].nunique() > 1:
        ax.legend(frameon=False)
    ax.set(xticks=ticks, xlim=(0, last), ylim=(0, 1.02))
    return ax


def _below(ax: Axes, text: str, time: float, row: int, shift: float = 0.0, **style: Any) -> None:
    """A cell of the table under the axes. Offsets are in font sizes, so that it suits any figure."""
    ax.annotate(
        text,
        (time, 0),
        (shift, -4.8 - 1.3 * row),
        xycoords=("data", "axes fraction"),
        textcoords="offset fontsize",
        fontsize="small",
        annotation_clip=False,
        **style,
    )
