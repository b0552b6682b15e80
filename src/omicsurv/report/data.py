"""The data as read."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from omicsurv import plots
from omicsurv.foundations.errors import listed
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.report.blocks import Block, Figure, Items, Section, Table, interval, number
from omicsurv.report.drawing import draw, yearly_ticks
from omicsurv.report.study import Study

MOST_STRATA_DRAWN = 8
_MOST_LEVELS = 12


def data_section(study: Study) -> Section:
    cohort, (expression, clinical) = study.cohort, study.files
    y, strata = cohort.y, cohort.X[study.strata] if study.strata else None
    blocks: list[Block] = [
        f"{expression} and {clinical} were joined by identifier. That gave {len(y):,} patients with "
        f"{y['event'].sum():,} events, and {study.n_genes:,} genes. {cohort.endpoint.describe()}"
    ]
    if cohort.notes:
        blocks.append(Items(cohort.notes))
    unit = f", in {study.unit}" if study.unit else ""
    header = ["", "Patients", "Events", "Censored", "Median follow-up", "Median survival"]
    rows = [_follow_up_row("All", y)]
    if strata is not None:
        rows += [
            _follow_up_row(f"{study.strata} {name}", y[(strata == name).to_numpy()])
            for name in strata.cat.categories
        ]
    blocks.append(Table(f"Follow-up{unit}. Median follow-up is by reverse Kaplan-Meier.", header, rows))
    if study.covariates:
        described = [row for name in study.covariates for row in _covariate_rows(cohort.X[name])]
        blocks.append(
            Table("Clinical covariates.", ["Covariate", "Median (quartiles), or patients"], described)
        )
    groups = strata if strata is not None and strata.nunique() <= MOST_STRATA_DRAWN else None
    caption = "Kaplan-Meier survival" + ("" if groups is None else f", by {study.strata}")
    panel = draw(
        study,
        caption,
        plots.kaplan_meier,
        y,
        groups,
        ticks=yearly_ticks(study, y["time"].max()),
        inches=(5, 2.6),
    )
    return Section("Data", [*blocks, Figure(f"{caption}. Marks show censored patients.", [panel])])


def _follow_up_row(name: str, y: np.ndarray) -> list[str]:
    table, events = risk_table(y["time"], y["event"]), y["event"].sum()
    halves = (table.times[curve <= 0.5 + 1e-12] for curve in (table.censoring_survival(), table.survival()))
    medians = [number(times[0]) if len(times) else "not reached" for times in halves]
    return [name, f"{len(y):,}", f"{events:,}", f"{1 - events / len(y):.0%}", *medians]


def _covariate_rows(column: pd.Series) -> Iterator[list[str]]:
    if column.dtype.kind in "fiu" and column.nunique() > 4:
        yield [str(column.name), interval(column.quantile([0.5, 0.25, 0.75]))]
        return
    counts = column.value_counts().sort_index()
    for level, count in counts.iloc[:_MOST_LEVELS].items():
        yield [f"{column.name}: {level}", f"{count:,} ({count / len(column):.0%})"]
    if len(others := counts.iloc[_MOST_LEVELS:]):
        yield [f"{column.name}: {listed(others.index, 2)}", f"{others.sum():,}"]
