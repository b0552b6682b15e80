"""The section on a fitted FactorSurvival."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from omicsurv import plots
from omicsurv.report.blocks import Block, Figure, Heading, Table, number, p_is
from omicsurv.report.data import MOST_STRATA_DRAWN
from omicsurv.report.drawing import THIRD, draw, rows_high
from omicsurv.report.fits import coefficient_table
from omicsurv.report.study import Fit, Study
from omicsurv.report.verdicts import LEVEL

_NAMES_PER_FACTOR = 3
_SHOWN_PATHWAYS = 20
# A loading below this share of the largest does not describe the factor.
_LEAST_SHARE = 0.2


def factor_blocks(study: Study, fit: Fit) -> Iterator[Block]:
    model = fit.model
    indices = "one index" if model.n_indices_ == 1 else f"{model.n_indices_} indices"
    link = "the Cox model's link" if model.bandwidth_ == np.inf else "a link that is estimated too"
    caution = " So neither the coefficients nor the hazards below should be interpreted." * (
        fit.global_p >= LEVEL
    )
    yield (
        f"The genes are summarised by {model.factor_model_.n_factors_} sparse factor(s), and survival "
        "depends on "
        f"{indices} of the terms below, through {link}. The test that nothing predicts "
        f"survival gives {p_is(fit.global_p)}.{caution}"
    )
    yield coefficient_table(
        fit,
        "The terms' coefficients. Each index has unit variance and points towards higher risk. No p-value is "
        "below that of the global test.",
    )
    spread = (
        study.cohort.X[study.covariates].std(numeric_only=True).reindex(fit.summary.index, fill_value=1.0)
    )
    comparable = plots.coefficients_table(fit.summary).mul(spread, axis=0)
    yield Figure(
        "The coefficients of the first index, with 95% intervals, for one standard deviation of each factor "
        "or numeric covariate.",
        [draw(study, "Coefficients", plots.coefficients, comparable, inches=rows_high(len(spread), 4.5))],
    )
    yield from _factors(study, model)
    yield from _hazards(study, model)
    yield from _tuning(study, model)


def _strata(study: Study, model: Any) -> pd.DataFrame:
    """Each stratum's patients and events, the largest first."""
    names = (
        study.cohort.X[study.strata] if study.strata else model.columns_.stratum_names * len(study.cohort.y)
    )
    counts = pd.Series(study.cohort.y["event"]).groupby(np.asarray(names)).agg(patients="size", events="sum")
    return counts.sort_values("patients", ascending=False, kind="stable")


def _factors(study: Study, model: Any) -> Iterator[Block]:
    yield Heading("What the factors stand for")
    factors, stratum = model.factor_model_, _strata(study, model).index[0]
    where = f" in the largest stratum, {stratum}" if study.strata else ""
    loadings = factors.loadings_[stratum]
    columns = {"Leading genes": loadings.apply(_leading, count=2 * _NAMES_PER_FACTOR)}
    if model.gene_sets is not None:
        columns["Leading pathways"] = factors.pathway_loadings_[stratum].apply(
            _leading, count=_NAMES_PER_FACTOR
        )
    text_columns, columns["Genes"] = 1 + len(columns), (loadings != 0).sum().map("{:,}".format)
    caption = (
        f"The largest loadings{where}, with their signs, and the number of genes whose loading is not 0."
    )
    if study.strata:
        columns["Agreement"] = factors.agreement_.min().map(lambda cosine: number(cosine, ".2f"))
        caption += " Agreement is the least cosine between a stratum's loadings and the pooled ones."
    yield Table(caption, ["Factor", *columns], list(pd.DataFrame(columns).itertuples()), text_columns)
    if model.gene_sets is not None:
        count = min(_SHOWN_PATHWAYS, len(factors.pathway_loadings_[stratum]))
        inches = rows_high(count, min(0.6 + 0.3 * factors.n_factors_, 4))
        panel = draw(
            study,
            "Pathway loadings",
            plots.pathway_heatmap,
            model,
            stratum,
            count,
            inches=inches,
            settings={"title": ""},
        )
        yield Figure(
            f"The leading pathways' loadings{where}. top_pathways.tsv lists those of each stratum.", [panel]
        )


def _leading(loadings: pd.Series, count: int) -> str:
    sizes = loadings.abs()
    names = sizes[sizes > _LEAST_SHARE * sizes.max()].nlargest(count).index
    return ", ".join(f"{name}\N{NO-BREAK SPACE}({'+' if loadings[name] > 0 else '−'})" for name in names)


def _hazards(study: Study, model: Any) -> Iterator[Block]:
    strata = _strata(study, model)
    if len(strata) > MOST_STRATA_DRAWN:
        return
    yield Heading("Fitted hazards")
    time = study.evaluation.times[-1] if study.evaluation else float(f"{model.tau_:.2g}")
    yield Figure(
        "The fitted cumulative hazard: over time, at the mean index; and by the index, at one time.",
        [
            draw(
                study,
                "Cumulative hazard by time",
                plots.hazard_by_time,
                model,
                settings={"title": "At the mean index"},
            ),
            draw(
                study,
                "Cumulative hazard by index",
                plots.hazard_by_index,
                model,
                time,
                settings={"title": f"At {study.when(time)}"},
            ),
        ],
    )
    drawn = strata.index[strata["events"] > 0] if study.strata else [None]
    yield Figure(
        "Contours of the cumulative hazard"
        + ", in each stratum with an event" * bool(study.strata)
        + ", labelled with its values.",
        [
            draw(study, "Contours of the cumulative hazard", plots.hazard_contours, model, name, inches=THIRD)
            for name in drawn
        ],
    )


def _tuning(study: Study, model: Any) -> Iterator[Block]:
    yield Heading("Tuning")
    given = model.get_params(deep=False)
    rows = []
    for name in given:
        value = getattr(model, f"{name}_", getattr(model.factor_model_, f"{name}_", None))
        if isinstance(value, str | int | float | np.number):
            chosen = "from the data" if given[name] == "auto" else "given"
            rows.append([name, chosen, value if isinstance(value, str) else number(float(value))])
    yield Table("The settings that were used.", ["Setting", "Chosen", "Value"], rows, 2)
    searched = [name for name, table in model.tuning_.items() if len(table) > 2]
    if panels := [
        draw(study, f"Tuning of {name}", plots.tuning, model, name, inches=(2.2, 1.7)) for name in searched
    ]:
        yield Figure(
            "The criterion of each search, with a ring at the choice. That need not be the best point: the "
            "number of factors is capped, and near ties go to the simpler model.",
            panels,
        )
