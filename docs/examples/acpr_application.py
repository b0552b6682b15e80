"""The (A)CPR-AFT paper's application: adjusted for censoring against unadjusted, on three cancers.

Usage: python docs/examples/acpr_application.py DATA [SPLITS]

DATA has a folder for each cohort, with expression.tsv.gz and clinical.tsv (times in days). Figures are
medians over the splits. Unlike the paper's, the screen sees only the training part of each split.
"""

import sys
import warnings
from pathlib import Path

import pandas as pd

import omicsurv as osv

# Each cohort's covariates, and whether its source chose the genes on these patients' survival.
COHORTS = {
    "tcga_hnsc": (["age", "stage"], True),
    "tcga_gbm_methylation": (["age"], False),
    "ovarian_gse51088": (["age", "stage"], False),
    "ovarian_gse9891": ([], True),
}
YEARS = {2: 730, 3: 1095, 5: 1825}


def models(covariates):
    shared = {"max_components": 15, "screen": "saft", "covariates": covariates}
    published = {"imputation": "in-sample", "average": False, **shared}
    return {
        "unadjusted": osv.CPRAFT(**shared),
        "adjusted, sAFT": osv.ACPRAFT(error="saft", **published),
        "adjusted, GenF": osv.ACPRAFT(error="genf", **published),
        "default": osv.ACPRAFT(covariates=covariates),
    }


def compare(folder, covariates, n_splits):
    files = folder / "expression.tsv.gz", folder / "clinical.tsv"
    X, y = osv.read_cohort(*files, time="time", event="event", columns=covariates)

    def describe(model):
        """The paper's MSE is that of the prognostic index, over the events among the held-out patients."""
        unseen = ~X.index.isin(model.held_out_.index)
        return {
            "K": model.n_components_,
            "R²": model.r_squared_.loc[model.alpha_, model.n_components_],
            "MSE": osv.metrics.log_time_mse(y[unseen], model.prognostic_index(X[unseen])),
        }

    times = list(YEARS.values())
    result = osv.evaluate(
        models(covariates), X, y, n_splits=n_splits, times=times, record=describe, n_jobs=-1
    )
    names = {f"auc_{days}": f"AUC {years} y" for years, days in YEARS.items()}
    names |= {"concordance": "C", "clinical_concordance": "clinical C"}
    scores = result.scores.rename(columns=names).groupby("model", sort=False)
    return scores[["K", "R²", "MSE", *names.values()]].median()


def main(data, n_splits=25):
    warnings.simplefilter("ignore", UserWarning)
    tables = {
        name + " *" * preselected: compare(Path(data) / name, covariates, int(n_splits))
        for name, (covariates, preselected) in COHORTS.items()
    }
    print(pd.concat(tables).round(2).to_string())
    print("\n* The genes were chosen on these patients' survival, so even held-out figures are optimistic.")


if __name__ == "__main__":
    main(*sys.argv[1:])
