"""What the sections of all fitted models share: coefficients and the bootstrap."""

from collections.abc import Iterator

from omicsurv import plots
from omicsurv.report.blocks import Block, Figure, Heading, Table, interval, joined, number, p_value
from omicsurv.report.drawing import draw
from omicsurv.report.study import Fit, Study


def coefficient_table(fit: Fit, caption: str) -> Table:
    """An index model has further columns, with a suffix, for each index after the first."""
    suffixes = [name.removeprefix("coef") for name in fit.summary if name.startswith("coef")]
    header = ["Term"]
    for count, _ in enumerate(suffixes, start=1):
        header += [f"{'Coefficient' if len(suffixes) == 1 else f'Index {count}'} (95% interval)", "SE"]
    rows = []
    for term, row in fit.summary.iterrows():
        cells = [term]
        for suffix in suffixes:
            coef, lower, upper, se = (row[name + suffix] for name in ("coef", "lower", "upper", "se"))
            cells += [interval([coef, lower, upper]), number(se)]
        rows.append([*cells, p_value(row["p"])])
    return Table(caption + _references(fit), [*header, "p"], rows)


def _references(fit: Fit) -> str:
    levels = [f"{each.levels[0]} for {each.name}" for each in fit.model.columns_.covariates if each.levels]
    return f" The reference level is {joined(levels)}." if levels else ""


def bootstrap_blocks(study: Study, fit: Fit) -> Iterator[Block]:
    if fit.bootstrap is None:
        return
    counts = joined([f"{count:,} {status}" for status, count in fit.bootstrap.status_counts.items()])
    stages = "every stage" if fit.bootstrap.refit == "all" else "the survival stage alone"
    yield Heading("Bootstrap")
    rows = [
        [
            term,
            interval(row[["coef", "lower", "upper"]]),
            *map(number, row[["mean", "median", "se", "mad"]]),
            p_value(row["p"]),
        ]
        for term, row in fit.bootstrap_summary.iterrows()
    ]
    yield Table(
        f"Replicates that refit {stages}, with the tuning as fitted ({counts}).{_references(fit)}",
        ["Term", "Estimate (95% interval)", "Mean", "Median", "SD", "MAD", "p"],
        rows,
    )
    yield Figure(
        "Predicted survival of three of the cohort's patients, with pointwise 95% bootstrap bands.",
        [draw(study, "Predicted survival with bands", plots.survival_curves, fit.bootstrap, inches=(5, 2.6))],
    )
