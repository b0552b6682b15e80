"""The arguments and options that several commands share."""

import ast
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)
MODELS = {"factor": "FactorSurvival", "acpr": "ACPRAFT", "cpr": "CPRAFT"}


def _together(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _times(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[float] | None:
    try:
        times = sorted({float(word) for text in texts for word in text.replace(",", " ").split()})
    except ValueError:
        times = [math.nan]
    if not all(0 <= time < math.inf for time in times):
        raise click.BadParameter(f"give numbers of at least 0, as in 365,1825; got {' '.join(texts)!r}.")
    return times or None


def _settings(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for name, equals, value in (text.partition("=") for text in texts):
        if not equals:
            raise click.BadParameter(f"write NAME=VALUE, as in n_factors=8; got {name!r}.")
        try:
            settings[name.replace("-", "_")] = ast.literal_eval(value)
        except (ValueError, SyntaxError, TypeError):
            settings[name.replace("-", "_")] = value
    return settings


def _jobs(ctx: click.Context, option: click.Parameter, jobs: int) -> int:
    if jobs < 1 and jobs != -1:
        raise click.BadParameter(f"give a positive number, or -1 for every core; got {jobs}.")
    return jobs


samples = _together(
    click.option("--sample-map", type=FILE, help="Two columns: each sample, then its clinical identifier."),
    click.option(
        "--tissue",
        "tissues",
        metavar="CODE",
        multiple=True,
        help="A TCGA tissue code to keep, such as 01.  [default: any tumour]",
    ),
)
cohort = _together(
    click.argument("expression", type=FILE),
    click.argument("clinical", type=FILE),
    click.option("--out", type=FOLDER, metavar="DIR", required=True, help="The folder for the results."),
    click.option("--time", metavar="COL", help="The column of follow-up times.  [default: overall survival]"),
    click.option("--event", metavar="COL", help="The column of statuses."),
    click.option(
        "--event-value", "event_values", metavar="TEXT", multiple=True, help="A status that means an event."
    ),
    click.option(
        "--covariate",
        "covariates",
        metavar="COL",
        multiple=True,
        help="A clinical column to adjust for; repeat for more.",
    ),
    click.option(
        "--transform",
        type=click.Choice(["auto", "none", "log2", "log-cpm"]),
        default="auto",
        help="For the genes; auto takes log-cpm for counts and log2 for other unlogged values.",
    ),
    samples,
)
models = _together(
    click.option("--strata", metavar="COL", help="A column of subtypes. For acpr and cpr it is a covariate."),
    click.option(
        "--gene-sets",
        type=click.Path(exists=True, path_type=Path),
        multiple=True,
        help="Pathways for the factor model: GMT, a signed table, or KGML files or their folder.",
    ),
    click.option(
        "--symbols", type=FILE, help="Two columns: the gene sets' identifiers, then the genes' names."
    ),
    click.option(
        "--unpenalized", type=FILE, help="Genes, one a line, that the factor model does not shrink."
    ),
    click.option(
        "--set",
        "settings",
        metavar="NAME=VALUE",
        multiple=True,
        callback=_settings,
        help="Any other argument of the model, as in n_factors=8.",
    ),
)
times = click.option(
    "--times",
    metavar="T,T,...",
    multiple=True,
    callback=_times,
    help="Times for survival probabilities, in the unit of the data.  [default: round ones]",
)
jobs = click.option("--jobs", metavar="N", default=-1, callback=_jobs, help="Threads; -1 is every core.")
quiet = click.option("--quiet", is_flag=True, help="Show notices and errors, but no progress.")
resampling = _together(
    click.option(
        "--seed", metavar="N", type=click.IntRange(0), default=0, help="Seeds the splits and resamples."
    ),
    jobs,
    click.option("--scheduler", metavar="ADDRESS", help="Resample on this Dask cluster."),
)
