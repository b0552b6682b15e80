"""`evaluate` on two threads against one, and its cost beyond the fits."""

from functools import partial

import numpy as np
import pandas as pd
from speed.harness import PAPER_GENES, PAPER_PATIENTS, Row, on_two_and_one, seconds

import omicsurv as osv
from omicsurv._kernels.threads import computing

SPLITS = 12


def cohort(n, p):
    generator = np.random.default_rng(0)
    factors, age = generator.standard_normal((n, 5)), generator.normal(60, 10, n)
    genes = factors @ generator.normal(0, 0.4, (5, p)) + generator.standard_normal((n, p))
    time = np.exp(0.5 * factors[:, 0] - 0.03 * (age - 60)) * generator.exponential(size=n)
    censoring = generator.exponential(1.5, n)
    X = pd.DataFrame(genes).add_prefix("g").assign(age=age)
    return X, osv.make_outcome(np.minimum(time, censoring), time < censoring)


def rows():
    for n, p in ((450, 5000), (PAPER_PATIENTS, PAPER_GENES)):
        X, y = cohort(n, p)
        for model in (osv.ACPRAFT(covariates=["age"]), osv.FactorSurvival(covariates=["age"])):
            job = f"`evaluate` of `{type(model).__name__}`, {n} × {p:,}, {SPLITS} splits"
            two, one = on_two_and_one(partial(osv.evaluate, model, X, y, n_splits=SPLITS))
            yield Row(f"{job}, two threads", two, "one thread", one, speedup=1.8)
            with computing(1):
                fits = SPLITS * seconds(partial(model.fit, X[: 2 * n // 3], y[: 2 * n // 3]))
            yield Row(f"{job}, one thread", one, "its fits alone", fits, cost=1.5)
