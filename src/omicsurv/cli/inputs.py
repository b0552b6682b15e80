"""From the options to a cohort and its models."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import click
import pandas as pd

import omicsurv as osv
from omicsurv.cli.console import COMMAND_LINE, Console
from omicsurv.cli.options import MODELS
from omicsurv.files.cohort import assemble_cohort
from omicsurv.files.name_lists import read_gene_list, read_sample_map
from omicsurv.foundations.errors import listed
from omicsurv.foundations.gene_columns import suggest_transform
from omicsurv.report.study import Study

_OWN_OPTIONS = {"strata", "covariates", "gene_sets", "unpenalized", "gene_transform"}


@dataclass(frozen=True)
class CohortOptions:
    expression: Path
    clinical: Path
    time: str | None = None
    event: str | None = None
    event_values: Sequence[str] = ()
    covariates: Sequence[str] = ()
    strata: str | None = None
    transform: str = "auto"
    sample_map: Path | None = None
    tissues: Sequence[str] = ()

    def read(self, console: Console) -> Study:
        covariates = list(dict.fromkeys(self.covariates))
        if self.strata in covariates:
            raise click.UsageError(f"{self.strata!r} cannot be both --strata and a --covariate.")
        with console.step(f"Reading {self.expression.name} and {self.clinical.name}"):
            cohort = assemble_cohort(
                *(self.expression, self.clinical, self.time, self.event),
                columns=[*covariates, self.strata] if self.strata else covariates,
                event_value=list(self.event_values) or None,
                sample_map=read_sample_map(self.sample_map) if self.sample_map else None,
                tissues=self.tissues or None,
            )
        for note in [cohort.endpoint.describe(), *cohort.notes]:
            console.note(note, keep=False)
        if self.strata:
            # Numbered subtypes must not be taken for a quantity where they serve as a covariate.
            cohort.X[self.strata] = pd.Categorical(cohort.X[self.strata])
        n_genes = cohort.X.shape[1] - len(covariates) - bool(self.strata)
        console.say(f"{len(cohort.y):,} patients, {cohort.y['event'].sum():,} events, {n_genes:,} genes.")
        transform = None if self.transform == "none" else self.transform
        if transform == "auto" and (transform := suggest_transform(cohort.X.iloc[:500, :n_genes].to_numpy())):
            looks = "like raw counts" if transform == "log-cpm" else "unlogged"
            console.note(
                f"The values look {looks}, so the {transform} transform was applied. --transform none turns "
                "it off."
            )
        files = self.expression.name, self.clinical.name
        command = click.get_current_context().meta[COMMAND_LINE]
        return Study(cohort, files, n_genes, covariates, self.strata, transform, command, console.notices)


@dataclass(frozen=True)
class ModelOptions:
    kinds: Sequence[str]
    gene_sets: Sequence[Path] = ()
    symbols: Path | None = None
    unpenalized: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def take(cls, kinds: Sequence[str], given: dict[str, Any]) -> "ModelOptions":
        """Move the models' options out of `given`, and refuse those that none of the models has."""
        options = cls(kinds, **{each.name: given.pop(each.name) for each in fields(cls)[1:]})
        if (options.gene_sets or options.unpenalized) and "factor" not in kinds:
            raise click.UsageError("--gene-sets and --unpenalized need --model factor.")
        if options.symbols and not options.gene_sets:
            raise click.UsageError("--symbols needs --gene-sets.")
        known = {name for kind in kinds for name in getattr(osv, MODELS[kind])().get_params()} - _OWN_OPTIONS
        if unknown := [name for name in options.settings if name not in known]:
            raise click.UsageError(
                f"--set cannot set {listed(unknown)}. It takes {listed(sorted(known), 30)}."
            )
        return options

    def build(self, study: Study, console: Console) -> dict[str, Any]:
        """Unfitted models by kind. A setting goes to each model that has it."""
        models = {kind: getattr(osv, MODELS[kind])(gene_transform=study.transform) for kind in self.kinds}
        for kind, model in models.items():
            own = model.get_params()
            model.set_params(**{name: value for name, value in self.settings.items() if name in own})
            if kind == "factor":
                model.set_params(strata=study.strata, covariates=study.covariates or None)
            else:
                model.set_params(covariates=study.clinical_columns or None)
        if self.gene_sets:
            with console.step("Reading the gene sets"):
                models["factor"].set_params(
                    gene_sets=osv.read_gene_sets(self.gene_sets, symbols=self.symbols)
                )
        if self.unpenalized:
            models["factor"].set_params(unpenalized=read_gene_list(self.unpenalized))
        return models
