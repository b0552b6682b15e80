"""A plot as an image inside the page."""

import base64
import io
import re
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from omicsurv.report.blocks import Panel
from omicsurv.report.study import Study

HALF, THIRD = (3.7, 2.7), (2.2, 2.2)
_STYLE: dict[Any, Any] = {
    # Text stays text: it is quicker, and the browser has every script's letters.
    "svg.fonttype": "none",
    "svg.hashsalt": "omicsurv",
    "text.usetex": False,
    "text.parse_math": True,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9.5,
    "axes.titlesize": 10,
    # With a fixed height, the title is placed without measuring every tick label.
    "axes.titley": 1.0,
    "legend.fontsize": 9,
    "lines.linewidth": 1.4,
}
_NOT_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def draw(
    study: Study,
    description: str,
    plot: Callable[..., Any],
    *arguments: Any,
    inches: tuple[float, float] = HALF,
    settings: dict[str, Any] | None = None,
    **options: Any,
) -> Panel:
    """`inches` is the size of the axes; the image grows to hold their labels. `settings` go to `ax.set`."""
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure, image = Figure(inches), io.BytesIO()
        ax = plot(*arguments, ax=figure.add_axes((0, 0, 1, 1)), **options)
        if ax.get_xlabel() == "Time":
            _name_the_unit(ax, study)
        ax.set(**settings or {})
        bounds = figure.get_tightbbox().padded(0.06)
        figure.savefig(image, format="svg", dpi=200, bbox_inches=bounds, metadata={"Date": None})
    content = base64.b64encode(_NOT_IN_XML.sub(b"", image.getvalue())).decode()
    return Panel(description, f"data:image/svg+xml;base64,{content}")


def yearly_ticks(study: Study, last: float) -> Any:
    """At most seven times, whole years apart; None where the unit is unknown or follow-up is short."""
    if not study.year or not 2 <= (years := last / study.year) < 140:
        return None
    step = next(step for step in (1, 2, 5, 10, 20) if years / step < 7)
    return np.arange(years // step + 1) * step * study.year


def _name_the_unit(ax: Axes, study: Study) -> None:
    if (ticks := yearly_ticks(study, ax.get_xlim()[1])) is not None:
        ax.set_xticks(ticks, [f"{years:g}" for years in ticks / study.year])
        ax.set_xlabel("Years")
    elif study.unit:
        ax.set_xlabel(study.unit.capitalize())


def rows_high(count: int, width: float = HALF[0]) -> tuple[float, float]:
    return width, 0.3 + 0.19 * count
