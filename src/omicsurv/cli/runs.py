"""What each command does."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from shutil import copytree
from typing import Any

import click

import omicsurv as osv
from omicsurv.cli import analysis
from omicsurv.cli.console import Console
from omicsurv.cli.inputs import CohortOptions, ModelOptions
from omicsurv.cli.outputs import as_tsv, check_writable, replacing, show, write_text
from omicsurv.cli.predictions import note_other_scale, prediction_table, read_patients
from omicsurv.cli.workers import connect
from omicsurv.foundations.estimator import SurvivalEstimator

_DEMO_SPLITS, _DEMO_REPLICATES = 10, 100
_PRINTED_GENES = 20


def fit(
    *,
    out: Path,
    model: str,
    times: list[float] | None,
    splits: int,
    bootstrap: int,
    refit: str,
    seed: int,
    jobs: int,
    scheduler: str | None,
    quiet: bool,
    **given: Any,
) -> None:
    console = Console(quiet)
    if 1 in (splits, bootstrap):
        raise click.UsageError("--splits and --bootstrap take 0, or at least 2.")
    check_writable(out)
    models = ModelOptions.take([model], given)
    with connect(jobs, scheduler) as workers:
        study = CohortOptions(**given).read(console)
        study.models, study.seed = models.build(study, console), seed
        analysis.fit_models(study, times, workers, console)
        if splits:
            # A prediction may be for any time, but accuracy can be measured only within follow-up.
            within = [time for time in times or () if 0 < time < study.cohort.y["time"].max()]
            try:
                analysis.evaluate_models(study, splits, within, workers, console)
            except ValueError as error:
                console.note(f"Held-out performance could not be measured. {error}")
        if bootstrap:
            analysis.bootstrap_models(study, bootstrap, refit, workers, console)
    earlier = (*analysis.OPTIONAL_FIT_FILES, *analysis.EVALUATION_FILES) * (out / "model.npz").exists()
    with replacing(out, earlier) as folder:
        analysis.write_fit(study.fits[model], folder)
        if study.evaluation:
            analysis.write_evaluation(study.evaluation, folder)
        analysis.write_report(study, folder, console)
    show(study.fits[model].summary)
    console.say(f"Wrote {out / 'report.html'}, with the model and its tables beside it.")


def evaluate(
    *,
    out: Path,
    kinds: Sequence[str],
    times: list[float] | None,
    splits: int,
    seed: int,
    jobs: int,
    scheduler: str | None,
    quiet: bool,
    **given: Any,
) -> None:
    console = Console(quiet)
    check_writable(out)
    models = ModelOptions.take(kinds, given)
    with connect(jobs, scheduler) as workers:
        study = CohortOptions(**given).read(console)
        study.models, study.seed = models.build(study, console), seed
        analysis.evaluate_models(study, splits, times, workers, console)
    with replacing(out, analysis.EVALUATION_FILES * (out / "performance.tsv").exists()) as folder:
        analysis.write_evaluation(study.evaluation, folder)
        analysis.write_report(study, folder, console)
    show(study.evaluation.summary())
    console.say(f"Wrote {out / 'report.html'}, with its tables beside it.")


def screen(
    *, out: Path, method: str, require_fit: bool, check_models: bool, jobs: int, quiet: bool, **given: Any
) -> None:
    console = Console(quiet)
    if require_fit and method != "saft":
        raise click.UsageError("--require-fit needs --method saft.")
    check_writable(out)
    study = CohortOptions(**given).read(console)
    X, y = study.cohort.X, study.cohort.y
    shared = {"covariates": study.covariates or None, "gene_transform": study.transform, "n_jobs": jobs}
    with console.step("Screening the genes"):
        study.screen = osv.screen(X, y, method, require_fit=require_fit, **shared).sort_values(
            "p", kind="stable"
        )
    if check_models:
        with console.step("Checking three models for each gene"):
            study.checks = osv.check_models(X, y, **shared)
    with replacing(out, ["model_checks.tsv"] * (out / "screen.tsv").exists()) as folder:
        write_text(folder / "screen.tsv", study.screen)
        if check_models:
            write_text(folder / "model_checks.tsv", study.checks)
        analysis.write_report(study, folder, console)
    show(study.screen.head(_PRINTED_GENES))
    console.say(f"Wrote {out / 'report.html'}, with every gene in screen.tsv.")


def predict(
    *,
    model: Path,
    expression: Path,
    clinical: Path | None,
    times: list[float] | None,
    out: str | None,
    allow_missing_genes: bool,
    sample_map: Path | None,
    tissues: Sequence[str],
    jobs: int,
    quiet: bool,
) -> None:
    console = Console(quiet)
    fitted = osv.load(model)
    if not isinstance(fitted, SurvivalEstimator):
        raise ValueError(f"{model.name} holds a {type(fitted).__name__}, which does not predict survival.")
    with console.step(f"Predicting for {expression.name}"), connect(jobs) as workers, workers.here():
        X = read_patients(fitted.columns_, expression, clinical, sample_map, tissues, console)
        table = prediction_table(fitted, X, times, allow_missing_genes)
        note_other_scale(fitted.columns_, X, console)
    if times and times[-1] > (last := fitted.unique_times_[-1]):
        console.note(f"The training follow-up ends at {last:g}; later times get the survival at that time.")
    if out is None:
        click.echo(as_tsv(table), nl=False)
    else:
        with replacing(Path(out).parent) as folder:
            write_text(folder / Path(out).name, table)


def demo(*, out: Path, seed: int, jobs: int, scheduler: str | None, quiet: bool) -> None:
    console = Console(quiet)
    check_writable(out)
    with tempfile.TemporaryDirectory() as name, connect(jobs, scheduler) as workers:
        with console.step("Simulating a cohort"):
            expression, clinical, gene_sets = osv.simulate.example_cohort(random_state=seed).write(name)
        study = CohortOptions(expression, clinical, covariates=["age"], strata="subtype").read(console)
        study.models = ModelOptions(["factor", "acpr"], [gene_sets]).build(study, console)
        study.seed, study.simulated = seed, True
        analysis.fit_models(study, None, workers, console)
        analysis.evaluate_models(study, _DEMO_SPLITS, None, workers, console)
        analysis.bootstrap_models(study, _DEMO_REPLICATES, "all", workers, console)
        with replacing(out) as folder:
            copytree(name, folder / "data")
            for kind, result in study.fits.items():
                analysis.write_fit(result, folder / kind)
            analysis.write_evaluation(study.evaluation, folder)
            analysis.write_report(study, folder, console)
    concordance = study.evaluation.summary().xs("concordance", level="measure", drop_level=False)
    show(concordance[["mean", "lower", "upper", "clinical"]])
    console.say(f"Wrote {out / 'report.html'}. The simulated files are in {out / 'data'}.")
