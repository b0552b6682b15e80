"""The steps that the commands share. Each adds its result to the study."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import omicsurv as osv
from omicsurv.cli.console import Console
from omicsurv.cli.outputs import write_text
from omicsurv.cli.predictions import default_times, prediction_table
from omicsurv.cli.workers import Workers
from omicsurv.foundations.errors import collect_notices
from omicsurv.report.study import MODEL_TITLES, Fit, Study

EVALUATION_FILES = ("performance.tsv", "scores.tsv", "held_out.tsv", "model_differences.tsv")
OPTIONAL_FIT_FILES = ("ranked_genes.tsv", "top_pathways.tsv", "bootstrap.tsv", "bootstrap_replicates.tsv")
_PATHWAYS_EACH_WAY = 5
_TYPICAL_RISKS = {"10th percentile of risk": 0.1, "median risk": 0.5, "90th percentile of risk": 0.9}


def fit_models(study: Study, times: list[float] | None, workers: Workers, console: Console) -> None:
    X, y = study.cohort.X, study.cohort.y
    for kind, model in study.models.items():
        with console.step(f"Fitting {MODEL_TITLES[kind]}"), workers.here():
            summary = model.fit(X, y).summary()
            with collect_notices():  # the fit has given them
                study.fits[kind] = Fit(model, summary, model.global_p_, prediction_table(model, X, times))
            if hasattr(model, "check_index"):
                with suppress(ValueError):  # as when all events are at one time
                    study.fits[kind].index_checks = model.check_index()


def bootstrap_models(study: Study, count: int, refit: str, workers: Workers, console: Console) -> None:
    X, y = study.cohort.X, study.cohort.y
    for kind, fit in study.fits.items():
        by_risk = np.argsort(fit.predictions["risk"].to_numpy(), kind="stable")
        typical = X.iloc[[by_risk[int(share * len(X))] for share in _TYPICAL_RISKS.values()]]
        step = console.step(f"Bootstrapping {MODEL_TITLES[kind]}", known="missing expression value")
        with step, workers.anywhere() as n_jobs:
            fit.bootstrap = osv.bootstrap(
                *(fit.model, X, y),
                n_resamples=count,
                refit=refit,
                n_jobs=n_jobs,
                random_state=study.seed,
                progress=console.progress,
                curves_for=typical.set_axis(list(_TYPICAL_RISKS)),
            )
            fit.bootstrap_summary = fit.bootstrap.summary()


def evaluate_models(
    study: Study, splits: int, times: list[float] | None, workers: Workers, console: Console
) -> None:
    X, y = study.cohort.X, study.cohort.y
    step = console.step(f"Refitting on {splits} splits", known="gave a notice" if study.fits else None)
    with step, workers.anywhere() as n_jobs:
        study.evaluation = osv.evaluate(
            *(study.models, X, y),
            n_splits=splits,
            times=times or default_times(y["time"]),
            n_jobs=n_jobs,
            random_state=study.seed,
            progress=console.progress,
        )


def write_fit(fit: Fit, folder: Path) -> None:
    model, tables = fit.model, {"summary.tsv": fit.summary, "predictions.tsv": fit.predictions}
    if hasattr(model, "rank_features"):
        tables["ranked_genes.tsv"] = model.rank_features()
    if getattr(model, "gene_sets", None) is not None:
        tables["top_pathways.tsv"] = model.top_pathways(n=_PATHWAYS_EACH_WAY)
    if fit.bootstrap is not None:
        tables |= {
            "bootstrap.tsv": fit.bootstrap_summary,
            "bootstrap_replicates.tsv": fit.bootstrap.replicates,
        }
    for name, table in tables.items():
        write_text(folder / name, table)
    osv.save(model, folder / "model.npz")


def write_evaluation(evaluation: Any, folder: Path) -> None:
    write_text(folder / "performance.tsv", evaluation.summary())
    write_text(folder / "scores.tsv", evaluation.scores)
    scored = evaluation.predictions["model"].unique()
    held_out = pd.concat({kind: evaluation.by_patient(kind) for kind in scored}, names=["model"])
    write_text(folder / "held_out.tsv", held_out.drop(columns="row"))
    if len(evaluation.models) > 1:
        write_text(folder / "model_differences.tsv", evaluation.differences())


def write_report(study: Study, folder: Path, console: Console) -> None:
    console.say("Drawing the report ...")
    from omicsurv.report.page import render
    from omicsurv.report.verdicts import verdicts

    write_text(folder / "report.html", render(study))
    for verdict in verdicts(study):
        console.say(f"{verdict.headline} {verdict.evidence}")
