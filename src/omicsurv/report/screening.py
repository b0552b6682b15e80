"""The screen of genes, and the checks of their models."""

from omicsurv import plots
from omicsurv.report.blocks import Block, Figure, Section, Table, joined, number, p_value
from omicsurv.report.drawing import draw
from omicsurv.report.study import Study
from omicsurv.report.verdicts import LEVEL

_SHOWN_GENES = 25
_MEANINGS = {
    "saft": "the change in log survival time, so a positive one means longer survival",
    "cox": "the log hazard ratio, so a positive one means shorter survival",
    "concordance": "the log odds of failing first, so a positive one means shorter survival",
}


def screen_section(study: Study) -> Section:
    screen = study.screen
    text = f"A coefficient, for one unit of the gene, is {_MEANINGS[screen.attrs['method']]}."
    if len(others := screen["status"][screen["status"] != "ok"].value_counts()):
        others = others.rename({"constant": "constant or mostly missing"})
        counts = joined([f"{count:,} {status}" for status, count in others.items()])
        text += f" Some genes lack an estimate or a test: {counts}."
    rows = [
        [gene, number(row["coef"]), number(row["se"]), *map(p_value, row[["p", "q", "q_bh"]])]
        for gene, row in screen.dropna(subset="p").head(_SHOWN_GENES).iterrows()
    ]
    panels = [
        draw(study, "Volcano plot", plots.volcano, screen, LEVEL, inches=(4.2, 3.2)),
        draw(study, "Histogram of p-values", plots.p_values, screen, inches=(2.8, 3.2)),
    ]
    blocks: list[Block] = [
        text,
        Figure(
            "Each gene's p-value against its coefficient, and the p-values' histogram. The dotted line is "
            "its level if no gene had an effect.",
            panels,
        ),
        Table(
            "The genes with the smallest p-values; screen.tsv has them all. Having been chosen for their "
            "strength, their coefficients overstate their effects.",
            ["Gene", "Coefficient", "SE", "p", "q (Storey)", "q (Benjamini-Hochberg)"],
            rows,
        ),
    ]
    return Section("Genes", blocks)


def checks_section(study: Study) -> Section:
    rows = [
        [name, *(f"{row[f'genes_{by}']:,.0f} ({number(row[f'share_{by}'], '.1%')})" for by in "pq")]
        for name, row in study.checks.summary(LEVEL).iterrows()
    ]
    caption = (
        "Genes that fit, or fail, proportional hazards (PH), proportional odds (PO) and the accelerated "
        f"failure time model (AFT). A model fails a gene whose p-value, or q-value, is below {LEVEL}."
    )
    return Section("Model checks", [Table(caption, ["Genes", "By p", "By q"], rows)])
