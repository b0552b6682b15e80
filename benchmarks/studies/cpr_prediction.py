"""Held-out prediction on real cohorts, beside ridge Cox on the same splits.

Usage: python benchmarks/studies/cpr_prediction.py DATA [COHORT ...]
"""

import sys
import warnings
from pathlib import Path

import pandas as pd
from ridge_cox import RidgeCox

import omicsurv as osv

MAIN = ["breast_nki", "lymphoma_chop", "leukaemia_aml", "lymphoma_mantle"]
OTHERS = ["tcga_brca", "scanb_gse96058", "tcga_gbm_methylation", "ovarian_gse51088"]
# Their genes were chosen on the outcome, which flatters every model.
PRESELECTED = ["tcga_hnsc", "ovarian_gse9891"]
MODELS = {
    "ACPRAFT": osv.ACPRAFT(),
    "ridge Cox": RidgeCox(),
    "in-sample": osv.ACPRAFT(imputation="in-sample", average=False),
    "CPRAFT": osv.CPRAFT(),
}


def figures(folder):
    X, y = osv.read_cohort(folder / "expression.tsv.gz", folder / "clinical.tsv", time="time", event="event")
    result = osv.evaluate(MODELS, X, y, n_splits=25, random_state=0)
    assert (result.scores["status"] == "ok").all()
    means = result.scores.groupby("model")[["concordance", "integrated_brier"]].mean()
    gap = result.differences("ridge Cox").loc["ACPRAFT", "ridge Cox", "concordance"]
    row = [*means["concordance"][list(MODELS)], *means["integrated_brier"][list(MODELS)[:2]]]
    return row, f"{gap['difference']:+.3f} ({gap['lower']:+.3f} to {gap['upper']:+.3f})"


def show(name, row, gap):
    print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row), f"| {gap} |", flush=True)


def main(data, *cohorts):
    warnings.simplefilter("ignore", UserWarning)
    print("| cohort |", " | ".join(f"C: {name}" for name in MODELS), end=" | ")
    print("Brier: ACPRAFT | Brier: ridge Cox | C less ridge Cox's (95% interval) |\n" + "|---" * 8 + "|")
    for group in [cohorts] if cohorts else [MAIN, OTHERS, PRESELECTED]:
        rows = []
        for name in group:
            row, gap = figures(Path(data) / name)
            rows.append(row)
            show(name, row, gap)
        mean = pd.DataFrame(rows).mean()
        show("**mean**", mean, f"{mean[0] - mean[1]:+.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
