"""The commands' arguments and help. The work is in `runs`."""

from typing import Any

import click

from omicsurv import __version__
from omicsurv.cli import options
from omicsurv.cli.console import Commands

_MODEL = click.Choice(list(options.MODELS))


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110},
)
@click.version_option(__version__, prog_name="omicsurv")
def main() -> None:
    """Survival analysis for omics data, from a portal's files to a report.

    Start with `omicsurv demo`. Results go to stdout and to files; messages go to stderr.
    """


@main.command()
@click.option(
    "--out", type=options.FOLDER, metavar="DIR", default="omicsurv-demo", help="The folder for the results."
)
@options.resampling
@options.quiet
def demo(**given: Any) -> None:
    """Simulate a cohort, fit both models and write a report.

    The cohort's files are written too, for trying the other commands.
    """
    from omicsurv.cli import runs

    runs.demo(**given)


@main.command()
@options.cohort
@click.option("--model", type=_MODEL, default="acpr", help="The two-stage factor model, ACPR-AFT or CPR-AFT.")
@options.models
@options.times
@click.option(
    "--splits",
    metavar="N",
    type=click.IntRange(0),
    default=10,
    help="Refits that measure held-out performance; 0 skips them.",
)
@click.option("--bootstrap", metavar="N", type=click.IntRange(0), default=0, help="Bootstrap replicates.")
@click.option(
    "--refit",
    type=click.Choice(["all", "survival"]),
    default="all",
    help="The stages that a replicate refits.",
)
@options.resampling
@options.quiet
def fit(**given: Any) -> None:
    """Fit a model, and measure it on held-out patients.

    EXPRESSION has genes in rows or in columns; CLINICAL has a row for each patient. Both may be as
    cBioPortal, Xena, GDC or GEO gave them. Writes model.npz, summary.tsv, predictions.tsv and report.html,
    and prints the summary.

    \b
    Example:
      omicsurv fit expression.tsv.gz clinical.tsv --covariate age --out results
    """
    from omicsurv.cli import runs

    runs.fit(**given)


@main.command()
@click.argument("model", type=options.FILE)
@click.argument("expression", type=options.FILE)
@click.argument("clinical", type=options.FILE, required=False)
@options.times
@click.option(
    "--out", type=click.Path(dir_okay=False), metavar="FILE", help="Write the table here.  [default: stdout]"
)
@click.option("--allow-missing-genes", is_flag=True, help="Give absent genes their training means.")
@options.samples
@options.jobs
@options.quiet
def predict(**given: Any) -> None:
    """Predict risk and survival from a saved model.

    CLINICAL is needed if the model has strata or covariates. A higher risk means an earlier event.

    \b
    Example:
      omicsurv predict results/model.npz new.tsv new_clinical.tsv --times 365,1825
    """
    from omicsurv.cli import runs

    runs.predict(**given)


@main.command()
@options.cohort
@click.option(
    "--method",
    type=click.Choice(["saft", "concordance", "cox"]),
    default="saft",
    help="Semiparametric AFT, concordance regression or Cox.",
)
@click.option("--require-fit", is_flag=True, help="With saft: test only the genes that fit the AFT model.")
@click.option("--check-models", is_flag=True, help="Also test each gene's fit to the PH, PO and AFT models.")
@options.jobs
@options.quiet
def screen(**given: Any) -> None:
    """Test each gene against survival, adjusted for covariates.

    Writes screen.tsv and report.html, and prints the twenty leading genes.

    \b
    Example:
      omicsurv screen expression.tsv.gz clinical.tsv --method cox --out screen
    """
    from omicsurv.cli import runs

    runs.screen(**given)


@main.command()
@options.cohort
@click.option(
    "--model",
    "kinds",
    type=_MODEL,
    multiple=True,
    default=("factor", "acpr"),
    help="A model to evaluate; repeat for more.",
)
@options.models
@options.times
@click.option(
    "--splits",
    metavar="N",
    type=click.IntRange(2),
    default=25,
    help="Random splits, two thirds for training.",
)
@options.resampling
@options.quiet
def evaluate(**given: Any) -> None:
    """Compare models and the clinical columns on held-out patients.

    Everything that sees the outcome is refitted in each split. Writes performance.tsv, scores.tsv,
    held_out.tsv and report.html, and prints the performance.

    \b
    Example:
      omicsurv evaluate expression.tsv.gz clinical.tsv --covariate age --out comparison
    """
    from omicsurv.cli import runs

    runs.evaluate(**given)
