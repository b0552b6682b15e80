"""The sections, put together as one page."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from omicsurv.report.blocks import Items, Section, joined, plurals, sentence_case
from omicsurv.report.continuum_fit import continuum_blocks
from omicsurv.report.data import data_section
from omicsurv.report.factor_fit import factor_blocks
from omicsurv.report.fits import bootstrap_blocks
from omicsurv.report.methods import methods_section
from omicsurv.report.performance import performance_section
from omicsurv.report.screening import checks_section, screen_section
from omicsurv.report.study import MODEL_TITLES, Study
from omicsurv.report.verdicts import unused_covariates, verdicts


def render(study: Study) -> str:
    """The whole page, which loads nothing and runs no script."""
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["plurals"] = plurals
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        title=_title(study),
        study=study,
        verdicts=verdicts(study),
        caution=unused_covariates(study),
        sections=_sections(study),
    )


def _title(study: Study) -> str:
    if study.screen is not None:
        return "Genes associated with survival"
    models = joined([MODEL_TITLES[kind] for kind in study.models])
    return f"Survival analysis with {models}" if study.fits else f"Held-out evaluation of {models}"


def _sections(study: Study) -> list[Section]:
    sections = [data_section(study)]
    if study.evaluation is not None:
        sections.append(performance_section(study))
    for kind, fit in study.fits.items():
        blocks = (factor_blocks if kind == "factor" else continuum_blocks)(study, fit)
        sections.append(Section(sentence_case(MODEL_TITLES[kind]), [*blocks, *bootstrap_blocks(study, fit)]))
    if study.screen is not None:
        sections.append(screen_section(study))
    if study.checks is not None:
        sections.append(checks_section(study))
    if study.notices:
        sections.append(Section("Notices", [Items(study.notices)]))
    return [*sections, methods_section(study)]
