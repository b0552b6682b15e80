"""Performance on held-out patients, beside the clinical columns alone."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from omicsurv import plots
from omicsurv.foundations.errors import NoComparablePairsError
from omicsurv.report.blocks import (
    Block,
    Figure,
    Section,
    Table,
    interval,
    joined,
    number,
    p_value,
    sentence_case,
)
from omicsurv.report.drawing import THIRD, draw, rows_high, yearly_ticks
from omicsurv.report.study import MODEL_TITLES, Study
from omicsurv.resampling.scoring import time_label

_BASELINE = "clinical alone"
_SQUARE = (3.0, 2.8)


def performance_section(study: Study) -> Section:
    evaluation, columns = study.evaluation, study.clinical_columns
    baseline = (
        f"a Cox model of {joined(columns)} alone"
        if columns
        else "the Kaplan-Meier curve of the training patients, since no clinical covariate was named"
    )
    blocks: list[Block] = [
        f"The cohort was split at random {len(evaluation.held_out)} times, two thirds for training and one "
        "third for testing. Every step, tuning included, was repeated on the training part. The baseline, "
        f"on the same splits, is {baseline}. If the genes in the file were chosen by their association with "
        "survival in these patients, these figures are still too good."
    ]
    summary, names = evaluation.summary(), _measure_names(study)
    scored = list(summary.index.unique("model"))
    blocks += [_measures(summary.loc[kind], names, kind, len(evaluation.held_out)) for kind in scored]
    if len(scored) > 1:
        blocks.append(_differences(evaluation.differences(), names))
    return Section("Held-out performance", [*blocks, *_figures(study, scored)] if scored else blocks)


def _short(kind: str) -> str:
    return MODEL_TITLES[kind].removeprefix("the ")


def _gap_style(measure: str) -> str:
    return "+.4f" if "brier" in measure else "+.3f"


def _measure_names(study: Study) -> dict[str, str]:
    times = study.evaluation.times
    return {
        "concordance": "Harrell's C",
        "uno_concordance": f"Uno's C, to {study.when(times[-1])}",
        **{f"auc_{time_label(time)}": f"AUC at {study.when(time)}" for time in times},
        **{f"brier_{time_label(time)}": f"Brier score at {study.when(time)}" for time in times},
        "integrated_brier": f"Integrated Brier score, to {study.when(times[-1])}",
    }


def _measures(summary: pd.DataFrame, names: dict[str, str], kind: str, n_splits: int) -> Table:
    rows = [
        [
            names[measure] + f" ({row['splits']:.0f} splits)" * bool(row["splits"] < n_splits),
            interval(row[["mean", "lower", "upper"]], ".3f"),
            number(row["clinical"], ".3f"),
            interval(row[["difference", "difference_lower", "difference_upper"]], _gap_style(measure)),
            p_value(row["p"]),
        ]
        for measure, row in summary.iterrows()
        if measure in names
    ]
    caption = (
        f"Held-out performance of {MODEL_TITLES[kind]}: means over the splits, with 95% intervals that allow "
        "for their overlap. A higher C or AUC is better, and 0.5 is chance. A lower Brier score is better."
    )
    return Table(caption, ["Measure", sentence_case(_short(kind)), "Baseline", "Difference", "p"], rows)


def _differences(differences: pd.DataFrame, names: dict[str, str]) -> Table:
    rows = [
        [
            f"{sentence_case(_short(kind))} less {MODEL_TITLES[other]}",
            names[measure],
            interval(row[["difference", "lower", "upper"]], _gap_style(measure)),
            p_value(row["p"]),
        ]
        for (kind, other, measure), row in differences.iterrows()
        if measure in ("concordance", "integrated_brier")
    ]
    return Table("Paired differences between the models.", ["Models", "Measure", "Difference", "p"], rows, 2)


def _figures(study: Study, scored: list[str]) -> Iterator[Figure]:
    by_model = {_short(kind): study.evaluation.by_patient(kind).set_index("row") for kind in scored}
    rows = pd.concat(by_model, axis=1, join="inner").index
    y, time = study.cohort.y[rows], study.evaluation.times[-1]

    def held_out(column: str) -> dict[str, Any]:
        values = {name: table.loc[rows, column] for name, table in by_model.items()}
        if study.clinical_columns:
            values[_BASELINE] = by_model[_short(scored[0])].loc[rows, f"clinical_{column}"]
        return values

    risks = held_out("risk_quantile")
    groups = [
        draw(
            study,
            f"Risk groups: {name}",
            plots.risk_groups,
            y,
            risk,
            ticks=yearly_ticks(study, y["time"].max()),
            inches=(3.4, 2.5) if len(risks) < 3 else THIRD,
            settings={"title": sentence_case(name)},
        )
        for name, risk in risks.items()
    ]
    yield Figure(
        f"Kaplan-Meier survival by thirds of held-out risk, for the {len(y):,} patients who were held out at "
        "least once. Each patient's risk is their mean rank under the fits that never saw them.",
        groups,
    )
    when, survival = study.when(time), held_out(f"survival_{time_label(time)}")
    try:
        roc = draw(
            study,
            "ROC curves",
            plots.roc,
            y,
            risks,
            time,
            inches=_SQUARE,
            settings={"title": f"Discrimination at {when}"},
        )
    except NoComparablePairsError:
        return
    n_groups = min(max(int(y["event"].sum()) // 15, 2), 5)
    calibration = draw(
        study,
        "Calibration",
        plots.calibration,
        y,
        survival,
        time,
        n_groups,
        inches=_SQUARE,
        settings={"title": f"Calibration at {when}"},
    )
    yield Figure(
        "The ROC curve of the held-out risks, and observed survival (with 95% intervals) against held-out "
        f"predictions in {n_groups} groups. The dotted lines are chance and perfect calibration. Averaging a "
        "patient's predictions over splits steadies them, so quote the AUC of the table.",
        [roc, calibration],
    )
    if not study.fits:
        names = [*map(_short, study.evaluation.models), _BASELINE if study.clinical_columns else "chance"]
        panel = draw(
            study,
            "Concordance by split",
            plots.split_scores,
            study.evaluation,
            inches=rows_high(2 * len(names), 5),
            settings={"yticklabels": names},
        )
        yield Figure("Harrell's C in each split, with a bar at the mean.", [panel])
