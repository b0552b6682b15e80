"""What the figures share: their axes, colours and labels."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, RED, GREY = "#0072b2", "#d55e00", "#777777"
_COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 52


def prepare(ax: Axes | None, x: str, y: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_xlabel(x)
    ax.set_ylabel(y)
    return ax


def line_style(number: int) -> dict[str, Any]:
    dash, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[dash % len(_DASHES)]}


def label(name: Any) -> str:
    """A user's name as Matplotlib must get it: no formula between dollars, no hiding underscore."""
    text = " ".join(str(name).split())
    text = text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"
    return " " * text.startswith("_") + text.replace("$", r"\$")


def name_rows(ax: Axes, names: Iterable[Any]) -> None:
    """Label rows 0, 1, 2 and so on, from the top down."""
    labels = [label(name) for name in names]
    ax.set_yticks(range(len(labels)), labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)


def fitted(model: Any, attribute: str, kinds: str) -> Any:
    """A result of the model, or a refusal that names the models which have it."""
    if not (hasattr(model, "columns_") and hasattr(model, attribute)):
        raise ValueError(f"This plot needs a fitted {kinds}; got {type(model).__name__}.")
    return getattr(model, attribute)
