"""FactorSurvival: real cohorts beside Cox on 8 principal components, and the size of its tests.

Usage: two_stage.py DATA_FOLDER [splits] [samples]. Needs scikit-survival.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sksurv.linear_model import CoxPHSurvivalAnalysis

import omicsurv as osv

COHORTS = ("breast_nki", "lymphoma_chop", "leukaemia_aml", "lymphoma_mantle")


def held_out(folder, n_splits):
    X, y = osv.read_cohort(folder / "expression.tsv.gz", folder / "clinical.tsv", columns=[])
    peer = make_pipeline(SimpleImputer(), StandardScaler(), PCA(8, random_state=0), CoxPHSurvivalAnalysis())
    models = {"FactorSurvival": osv.FactorSurvival(), "Cox on 8 components": peer}
    scores = osv.evaluate(models, X, y, n_splits=n_splits, n_jobs=-1).scores
    return scores.groupby("model")[["concordance", "integrated_brier"]].mean().unstack()


def false_positives(seed, age_effect, n=400, p=300):
    """Four real factors in three strata, none of which matters."""
    warnings.simplefilter("ignore", UserWarning)
    rng = np.random.default_rng(seed)
    loadings = rng.standard_normal((4, p)) * (rng.uniform(size=(4, p)) < 0.3)
    X = pd.DataFrame(rng.standard_normal((n, 4)) @ loadings + rng.standard_normal((n, p))).add_prefix("g")
    X = X.assign(age=rng.normal(60, 10, n), subtype=rng.integers(3, size=n))
    time = rng.exponential(size=n) * np.exp(-age_effect * (X["age"] - 60) - X["subtype"] / 2)
    limit = rng.exponential(0.4, n)
    y = osv.make_outcome(np.minimum(time, limit), time <= limit)
    model = osv.FactorSurvival(strata="subtype", covariates=["age"]).fit(X, y)
    tables = {"summary": model.summary()}
    for refit in ("survival", "all"):
        tables[f"bootstrap, {refit}"] = osv.bootstrap(
            model, X, y, n_resamples=100, refit=refit, random_state=seed
        ).summary()
    rates = {name: (table["p"].filter(like="factor") < 0.05).mean() for name, table in tables.items()}
    return {"global p": model.global_p_ < 0.05, **rates}


def main(data, n_splits=50, n_samples=200):
    warnings.simplefilter("ignore", UserWarning)
    table = pd.DataFrame({name: held_out(Path(data) / name, int(n_splits)) for name in COHORTS})
    print(table.assign(mean=table.mean(axis=1)).round(4).to_string())
    for label, effect in {"nothing matters": 0.0, "age alone matters": 0.07}.items():
        rows = Parallel(n_jobs=-1)(delayed(false_positives)(seed, effect) for seed in range(int(n_samples)))
        print(f"{label}, share below 0.05:", pd.DataFrame(rows).mean().round(3).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
