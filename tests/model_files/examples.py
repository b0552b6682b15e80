"""One small fitted model of every estimator. Run this file to write the fixtures of a new format.

The fixtures of a released format are never written again: they stand for the files that users hold.
"""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import omicsurv as osv
from omicsurv.files.model_file import FORMAT

GENES = [f"g{j}" for j in range(24)]
SETS = {"first": GENES[:8], "second": {**dict.fromkeys(GENES[6:12], 1), **dict.fromkeys(GENES[12:15], -1)}}
STAGE_ONE = {"strata": "subtype", "gene_sets": SETS, "unpenalized": ["g0"]}
EXAMPLES = {
    "SparseFactorModel": (STAGE_ONE, [*GENES, "subtype"]),
    "IndexSurvival": ({"strata": "subtype", "bandwidth": 1.0}, ["g0", "g1", "age", "subtype"]),
    "FactorSurvival": ({**STAGE_ONE, "covariates": ["age"]}, [*GENES, "age", "subtype"]),
    "ContinuumRegression": ({}, GENES),
    "ParametricAFT": ({}, ["g0", "age", "subtype"]),
    "SemiparametricAFT": ({}, ["g0", "age", "subtype"]),
    "CPRAFT": ({"covariates": ["age"], "error": "weibull"}, [*GENES, "age"]),
    "ACPRAFT": ({"covariates": ["age", "subtype"], "screen": "cox"}, [*GENES, "age", "subtype"]),
}


def cohort(n=120):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((n, 2))
    X = pd.DataFrame(factors @ rng.standard_normal((2, 24)) + rng.standard_normal((n, 24)), columns=GENES)
    X = X.assign(age=rng.normal(60, 10, n), subtype=np.resize(["Basal", "LumA"], n))
    time, censoring = rng.exponential(size=n) * np.exp(factors[:, 0]), rng.exponential(3, n)
    return X, osv.make_outcome(np.minimum(time, censoring), time <= censoring)


def fitted(name, **changes):
    X, y = cohort()
    settings, columns = EXAMPLES[name]
    model = getattr(osv, name)(**{**settings, **changes})
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return model.fit(X[columns], np.log(y["time"]) if name == "ContinuumRegression" else y)


def results(model, X):
    found = {
        method: getattr(model, method)(X) for method in ("predict", "transform") if hasattr(model, method)
    }
    if hasattr(model, "predict_survival_function"):
        found["survival"] = model.predict_survival_function(X, [0.3, 1.0, 2.0], return_array=True)
        found["summary"] = model.summary().select_dtypes("number").to_numpy()
    return found


if __name__ == "__main__":
    folder = Path(__file__).parent / f"format{FORMAT}"
    folder.mkdir(exist_ok=True)
    patients = cohort()[0].head(4).round(3)
    patients.to_csv(folder / "patients.csv", index=False)
    expected = {}
    for name in EXAMPLES:
        model = fitted(name)
        osv.save(model, folder / f"{name}.npz")
        expected[name] = {key: values.tolist() for key, values in results(model, patients).items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
