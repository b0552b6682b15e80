"""Error rates of the screens and the model checks.

    python benchmarks/studies/screening.py [levels] [checks] [discoveries] [power] [coverage]
"""

import sys
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

import omicsurv as osv

METHODS = ("saft", "concordance", "cox")
COVARIATES = ["age", "stage"]
COHORTS, GENES = 40, 1000
# Log time is minus the index plus this error. Each model holds under its own; AFT under all three.
ERRORS = {
    "ph": lambda rng, shape: np.log(rng.exponential(size=shape)),
    "po": lambda rng, shape: rng.logistic(size=shape),
    "aft": lambda rng, shape: rng.standard_normal(shape),
}
SHAPES = {
    "normal": lambda rng, age, noise: noise,
    "log-normal": lambda rng, age, noise: np.exp(noise),
    "skewed, tied": lambda rng, age, noise: 0.8 * age + rng.exponential(size=noise.shape),
    "log-normal, tied": lambda rng, age, noise: np.exp(0.6 * age + 0.8 * noise),
    "mostly zero": lambda rng, age, noise: np.maximum(0.4 * age + noise - 1, 0),
}


@dataclass(frozen=True)
class Design:
    n: int = 300
    censored: float = 0.4
    error: str = "ph"
    censoring_by_age: float = 0.0
    distinct_times: int | None = None


DESIGNS = {
    "300, 40% censored": Design(),
    "300, 90% censored": Design(censored=0.9),
    "60, 40% censored": Design(n=60),
    "200, none censored": Design(n=200, censored=0.0),
    "300, censored by age": Design(censoring_by_age=-0.7),
    "300, 12 distinct times": Design(distinct_times=12),
}


def clinical(rng, n):
    return pd.DataFrame({"age": rng.standard_normal(n), "stage": rng.integers(0, 2, n)})


def draw_genes(rng, shape, table, count):
    return SHAPES[shape](rng, table[["age"]].to_numpy(), rng.standard_normal((len(table), count)))


def draw_outcome(rng, design, table, gene_index=0.0):
    age, stage = table.to_numpy().T
    log_time = ERRORS[design.error](rng, design.n) - 0.5 * age - 0.5 * stage - gene_index
    log_limit = ERRORS["ph"](rng, design.n) - design.censoring_by_age * age
    log_limit += np.quantile(log_time - log_limit, 1 - design.censored) + 1e-9
    time = np.exp(np.minimum(log_time, log_limit))
    if design.distinct_times:
        step = np.quantile(time, 0.95) / design.distinct_times
        time = np.minimum(np.ceil(time / step), design.distinct_times)
    return osv.make_outcome(time, log_time <= log_limit)


def with_genes(table, genes):
    return pd.concat([table, pd.DataFrame(genes).add_prefix("g")], axis=1)


def rates(p):
    """Percent below 0.05, and the share below 0.001 as a multiple of 0.001."""
    p = np.concatenate(p)
    p = p[~np.isnan(p)]
    return f"{100 * np.mean(p < 0.05):.1f} ({np.mean(p < 0.001) / 0.001:.1f})"


def null_cohorts(design, shape):
    rng = np.random.default_rng(1)
    for _ in range(COHORTS):
        table = clinical(rng, design.n)
        yield with_genes(table, draw_genes(rng, shape, table, GENES)), draw_outcome(rng, design, table)


def show(title, rows):
    table = pd.DataFrame(rows)
    print(f"\n{title}\n\n| " + " | ".join(table) + " |\n|" + "---|" * table.shape[1])
    for row in table.itertuples(index=False):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
