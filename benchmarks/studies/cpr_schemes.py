"""CPR-AFT against ACPR-AFT with each error family, on the paper's schemes: ranking and prediction.

Usage: python benchmarks/studies/cpr_schemes.py [SAMPLES [FAMILY ...]]

Each sample has 200 patients to fit and 100 to score, and 5,000 genes, 400 of them real. Rows are means over
the five hazard models, with SAMPLES of each.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import omicsurv as osv
from omicsurv.simulate.schemes import CENSORING_RATES, HAZARDS

FAMILIES = ("saft", "genf", "weibull", "lognormal", "loglogistic")
TRAINING, TEST = 200, 100


def measures(model, sample):
    model.fit(sample.X[:TRAINING], sample.y[:TRAINING])
    real, ranking = sample.effects != 0, model.rank_features("vip")
    found = real[ranking.index[: real.sum()]]
    sensitivity, specificity = found.mean(), 1 - (~found).sum() / (~real).sum()
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "Youden": sensitivity + specificity - 1,
        "AUC by VIP": roc_auc_score(real, model.vip_),
        "AUC by ω": roc_auc_score(real, np.abs(model.coef_)),
        "C": model.score(sample.X[TRAINING:], sample.y[TRAINING:]),
    }


def compare(models, number, censoring, samples):
    rows = {}
    for which, hazard in enumerate(HAZARDS):
        for seed in range(samples):
            state = [number, round(100 * censoring), which, seed]
            sample = osv.simulate.scheme(
                number, hazard, censoring, n_patients=TRAINING + TEST, random_state=state
            )
            rows |= {(name, hazard, seed): measures(model, sample) for name, model in models.items()}
    return pd.DataFrame(rows).T.sort_index()


def main(samples=2, *families):
    warnings.simplefilter("ignore", UserWarning)
    models = {"CPR-AFT": osv.CPRAFT()}
    for family in families or FAMILIES:
        models[f"in-sample, {family}"] = osv.ACPRAFT(error=family, imputation="in-sample", average=False)
    models |= {"cross-fitted, one model": osv.ACPRAFT(average=False), "default": osv.ACPRAFT()}
    print(
        "| scheme | censored | model | sensitivity | specificity | Youden | AUC by VIP | AUC by ω | C ",
        end="",
    )
    print("| C less CPR-AFT's (SE) |\n" + "|---" * 10 + "|")
    for number in (1, 2):
        for censoring in CENSORING_RATES:
            table = compare(models, number, censoring, int(samples))
            for name in models:
                gap = table.loc[name, "C"] - table.loc["CPR-AFT", "C"]
                cells = [f"{value:.3f}" for value in table.loc[name].mean()]
                cells.append(f"{gap.mean():+.3f} ({gap.sem():.3f})" if gap.any() else "")
                print(f"| {number} | {censoring:.0%} | {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
