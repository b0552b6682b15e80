"""The effects of terms and of genes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from omicsurv.foundations.errors import check_number
from omicsurv.plots.axes import BLUE, GREY, RED, fitted, label, name_rows, prepare

_COEFFICIENT_SCALES = {
    "saft": "Change in log time (positive: longer survival)",
    "cox": "Log hazard ratio (positive: shorter survival)",
    "concordance": "Log odds of failing first (positive: shorter survival)",
}
# Beyond this, points are drawn as pixels: a vector file of them would be slow to write and to open.
_MOST_VECTOR_POINTS = 1500


def coefficients_table(source: Any, level: float = 0.95) -> pd.DataFrame:
    """`coef`, `lower` and `upper` by term."""
    table = (
        source.summary(level)
        if hasattr(source, "summary") and not isinstance(source, pd.DataFrame)
        else source
    )
    if not isinstance(table, pd.DataFrame) or not {"coef", "lower", "upper"} <= set(table.columns):
        raise ValueError("This plot needs a model, a bootstrap or a table with coef, lower and upper.")
    return table[["coef", "lower", "upper"]]


def coefficients(source: Any, level: float = 0.95, *, ax: Axes | None = None) -> Axes:
    """Coefficients with intervals, from a fitted model, a bootstrap, or the `summary()` of either."""
    table = coefficients_table(source, level)
    ax, rows = prepare(ax, "Coefficient", ""), np.arange(len(table))
    ax.axvline(0, color=GREY, linestyle=":", linewidth=1)
    ax.hlines(rows, table["lower"], table["upper"], color=BLUE)
    known = table[["lower", "upper"]].notna().all(axis=1).to_numpy()
    ax.plot(table["coef"][known], rows[known], "o", color=BLUE, markersize=5)
    if not known.all():
        ax.plot(table["coef"][~known], rows[~known], "x", color=GREY, markersize=5, label="interval withheld")
        ax.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
    name_rows(ax, table.index)
    return ax


def vip_table(model: Any, n_genes: int = 20) -> pd.DataFrame:
    """`vip` and `coef` of the genes with the highest VIP."""
    check_number("n_genes", n_genes, 1, whole=True)
    importance = fitted(model, "vip_", "ACPRAFT, CPRAFT or ContinuumRegression")
    table = pd.DataFrame({"vip": importance, "coef": model.coef_}, model.columns_.genes.rename("gene"))
    return table.nlargest(n_genes, "vip")


def vip(model: Any, n_genes: int = 20, *, ax: Axes | None = None) -> Axes:
    """The leading genes' importance in projection, coloured by the sign of their coefficients."""
    table = vip_table(model, n_genes)
    ax, rows = prepare(ax, "VIP", ""), np.arange(len(table))
    is_survival = hasattr(model, "predict_survival_function")
    meanings = ("longer survival", "shorter survival") if is_survival else ("positive", "negative")
    positive = (table["coef"] >= 0).to_numpy()
    for chosen, colour, meaning in zip((positive, ~positive), (BLUE, RED), meanings, strict=True):
        if chosen.any():
            ax.barh(rows[chosen], table["vip"][chosen], height=0.7, color=colour, label=meaning)
    name_rows(ax, table.index)
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def volcano_table(screen: pd.DataFrame, q: float = 0.05) -> pd.DataFrame:
    """For the genes with an estimate and a test: `coef`, `minus_log10_p`, and whether `significant` by q."""
    check_number("q", q, 0, 1)
    if not isinstance(screen, pd.DataFrame) or not {"coef", "p", "q"} <= set(screen.columns):
        raise ValueError("This plot needs the table that screen returns.")
    tested = screen.dropna(subset=["coef", "p"])
    height = -np.log10(tested["p"].clip(lower=np.finfo(float).tiny))
    return pd.DataFrame({"coef": tested["coef"], "minus_log10_p": height, "significant": tested["q"] < q})


def volcano(screen: pd.DataFrame, q: float = 0.05, n_labels: int = 6, *, ax: Axes | None = None) -> Axes:
    """Each gene's p-value against its coefficient. The strongest of those with q below `q` are named."""
    check_number("n_labels", n_labels, 0, whole=True)
    table = volcano_table(screen, q)
    ax = prepare(ax, _COEFFICIENT_SCALES.get(screen.attrs.get("method"), "Coefficient"), "−log₁₀ p")
    for significant, colour, name in ((False, "#aaaaaa", f"q ≥ {q:g}"), (True, RED, f"q < {q:g}")):
        genes = table[table["significant"] == significant]
        ax.plot(
            *(genes["coef"], genes["minus_log10_p"], "o"),
            color=colour,
            markersize=3,
            markeredgewidth=0,
            label=f"{name} ({len(genes):,})",
            rasterized=len(genes) > _MOST_VECTOR_POINTS,
        )
    reach = 1.25 * table["coef"].abs().max() if table["coef"].any() else 1.0
    ax.set(xlim=(-reach, reach), ylim=(0, None))
    _name_points(ax, table[table["significant"]].nlargest(n_labels, "minus_log10_p"))
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), markerscale=2)
    return ax


def p_values_table(screen: pd.DataFrame) -> pd.DataFrame:
    """The number of `genes` with p from `lower` to `upper`, in twenty bins."""
    counts, edges = np.histogram(screen["p"].dropna(), bins=20, range=(0, 1))
    return pd.DataFrame({"lower": edges[:-1], "upper": edges[1:], "genes": counts})


def p_values(screen: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """The histogram of a screen's p-values, with the level that it would have if no gene had an effect."""
    table = p_values_table(screen)
    ax = prepare(ax, "p", "Genes")
    ax.stairs(table["genes"], [0, *table["upper"]], fill=True, color=BLUE, alpha=0.75)
    ax.axhline(table["genes"].mean(), color="black", linestyle=":", linewidth=1)
    ax.set_xlim(0, 1)
    return ax


def _name_points(ax: Axes, genes: pd.DataFrame) -> None:
    """From the top down on each side of 0, moving a name lower where it would cover the one before."""
    line = 0.045 * ax.get_ylim()[1]
    shift = 0.02 * np.ptp(ax.get_xlim())
    free = {-1: np.inf, 1: np.inf}
    for gene, coef, height, _ in genes.itertuples():
        side = 1 if coef > 0 else -1
        free[side] = min(height, free[side] - line)
        ax.annotate(
            label(gene),
            (coef, height),
            (coef + side * shift, free[side]),
            ha="left" if side > 0 else "right",
            va="center",
            fontsize="small",
            arrowprops={"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "relpos": (side < 0, 0.5)},
        )
