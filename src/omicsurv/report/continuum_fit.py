"""The section on a fitted CPRAFT or ACPRAFT."""

from collections.abc import Iterator

from omicsurv import plots
from omicsurv.report.blocks import Block, Figure, Heading, joined, p_is
from omicsurv.report.drawing import draw, rows_high
from omicsurv.report.fits import coefficient_table
from omicsurv.report.study import Fit, Study
from omicsurv.report.verdicts import LEVEL

_SHOWN_GENES = 20
_CHECKED_MODELS = {
    "p_ph": "proportional hazards",
    "p_po": "proportional odds",
    "p_aft": "accelerated failure time",
}


def continuum_blocks(study: Study, fit: Fit) -> Iterator[Block]:
    model = fit.model
    yield (
        "The genes are combined into one index of survival time. The coefficients below come from "
        "that index as predicted for each patient by a fit that left them out. The test that the genes add "
        f"nothing gives {p_is(fit.global_p)}."
    )
    yield coefficient_table(
        fit,
        "The change in log survival time for one unit of each term: positive means longer survival. The gene "
        "index has a slope of 1 if it needs no shrinking and 0 if it is useless; its test is one-sided.",
    )
    if fit.index_checks is not None and len(checks := fit.index_checks.dropna()):
        results = joined([f"{_CHECKED_MODELS[name]} ({p_is(p)})" for name, p in checks.items()])
        yield f"The held-out index was checked against {results}. A small p-value rejects the model."
    yield Heading("Leading genes")
    caution = " The genes show no clear effect here, so this ranking may be noise." * (fit.global_p >= LEVEL)
    count = min(_SHOWN_GENES, study.n_genes)
    yield Figure(
        "The genes of highest variable importance in projection (VIP), coloured by what higher expression "
        f"goes with. VIP ranks genes and does not test them; ranked_genes.tsv has them all.{caution}",
        [draw(study, "Variable importance", plots.vip, model, count, inches=rows_high(count, 4.5))],
    )
    if model.press_ is not None:
        yield Heading("Tuning")
        averaged = (model.weights_.to_numpy() > 0).sum() > 1
        use = "The model averages the grid, with weights that fall with PRESS." if averaged else ""
        yield Figure(
            "The held-out sum of squares (PRESS), by α and the number of components. The ring marks the "
            "least, "
            f"at α = {model.alpha_:g} with {model.n_components_} component(s). {use}",
            [draw(study, "PRESS", plots.press, model, inches=(4.5, 2.4))],
        )
