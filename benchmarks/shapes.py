"""Time the public functions on shapes that nothing was tuned to. Arguments choose shapes by number."""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import omicsurv as osv

# Patients, genes, and what is unusual.
SHAPES = [
    (50, 500, ""),
    (400, 5000, ""),
    (400, 5000, "float32"),
    (400, 5000, "by column"),
    (400, 5000, "heavy ties"),
    (400, 5000, "no censoring"),
    (400, 5000, "40 strata"),
    (400, 50_000, ""),
    (4000, 5000, ""),
    (10_000, 2000, ""),
    (400, 450_000, ""),
]


def cohort(n, p, kind):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((n, 30)) / np.arange(1, 31) ** 0.5
    genes = factors @ rng.normal(0, 0.5, (30, p)) + rng.standard_normal((n, p))
    genes = np.asarray(genes, "float32" if kind == "float32" else float, "F" if kind == "by column" else "C")
    X = pd.DataFrame(genes, columns=[f"g{j}" for j in range(p)], copy=False)
    X["age"], X["group"] = rng.normal(60, 10, n), rng.integers(40 if kind == "40 strata" else 3, size=n)
    time = rng.exponential(np.exp(0.6 * factors[:, 0] - 0.03 * (X["age"] - 60)))
    limit = np.inf if kind == "no censoring" else rng.exponential(1.0, n)
    seen = np.minimum(time, limit)
    return X, osv.make_outcome(np.ceil(3 * seen) if kind == "heavy ties" else seen, time <= limit)


def jobs(X, y, file):
    clinical = ["age", "group"]
    factor, acpr = osv.FactorSurvival(strata="group", covariates=["age"]), osv.ACPRAFT(covariates=clinical)
    for name, model in {"factor": factor, "ACPR": acpr}.items():
        yield f"{name} fit", lambda model=model: model.fit(X, y).summary()
        yield f"{name} curves", lambda model=model: model.predict_survival_function(X, [1], return_array=True)
        yield f"{name} one patient", lambda model=model, row=X[:1]: model.predict(row)
        yield f"{name} save, load", lambda model=model: (osv.save(model, file), osv.load(file))
        yield f"{name} 4 replicates", lambda model=model: osv.bootstrap(model, X, y, n_resamples=4, n_jobs=-1)
    yield "two indices", lambda: osv.IndexSurvival(2).fit(X.iloc[:, :8], y).summary()
    yield "Cox screen", lambda: osv.screen(X, y, method="cox", covariates=clinical)


def main(*chosen):
    warnings.simplefilter("ignore", UserWarning)
    table = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "model.npz"
        for _, call in jobs(*cohort(*SHAPES[0]), file):
            call()  # so that no figure includes an import
        for n, p, kind in [SHAPES[int(number)] for number in chosen] or SHAPES:
            row = table[f"{n:,} × {p:,} {kind}".strip()] = {}
            for name, call in jobs(*cohort(n, p, kind), file):
                start = time.perf_counter()
                call()
                row[name] = time.perf_counter() - start
    print("| seconds |", " | ".join(row), "|\n|---|" + "---|" * len(row))
    for shape, row in table.items():
        print(f"| {shape} |", " | ".join(f"{float(f'{value:.2g}'):g}" for value in row.values()), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
