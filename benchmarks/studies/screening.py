"""Error rates of the screens and the model checks.

python benchmarks/studies/screening.py [levels] [discoveries] [coverage] [checks] [effects] [crossing]
"""

import sys
import warnings
import zlib
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

import omicsurv as osv
from omicsurv.foundations.outcome import check_outcome
from omicsurv.models.screening import goodness_of_fit, screen_genes

METHODS = ("saft", "concordance", "cox")
COVARIATES = ["age", "stage"]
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
    fixed_follow_up: bool = False
    distinct_times: int | None = None


DESIGNS = {
    "300, 40% censored": Design(),
    "300, 90% censored": Design(censored=0.9),
    "60, 40% censored": Design(n=60),
    "200, none censored": Design(n=200, censored=0.0),
    "300, censored by age": Design(censoring_by_age=-0.7),
    "200, 60% alive at one closing date": Design(n=200, censored=0.6, fixed_follow_up=True),
    "300, 12 distinct times": Design(distinct_times=12),
}


def clinical(rng, n):
    return pd.DataFrame({"age": rng.standard_normal(n), "stage": rng.integers(0, 2, n)})


def draw_genes(rng, shape, table, count):
    return SHAPES[shape](rng, table[["age"]].to_numpy(), rng.standard_normal((len(table), count)))


def draw_outcome(rng, design, table, gene_index=0.0):
    age, stage = table.to_numpy().T
    log_time = ERRORS[design.error](rng, design.n) - 0.5 * age - 0.5 * stage - gene_index
    log_limit = ERRORS["ph"](rng, design.n) * (not design.fixed_follow_up) - design.censoring_by_age * age
    log_limit += np.quantile(log_time - log_limit, 1 - design.censored) + 1e-9
    time = np.exp(np.minimum(log_time, log_limit))
    if design.distinct_times:
        step = np.quantile(time, 0.95) / design.distinct_times
        time = np.minimum(np.ceil(time / step), design.distinct_times)
    return osv.make_outcome(time, log_time <= log_limit)


def with_genes(table, genes):
    return pd.concat([table, pd.DataFrame(genes).add_prefix("g")], axis=1)


def rates(p):
    """The percentage below 0.05, and the share below 0.005 as a multiple of 0.005."""
    p = np.concatenate(p)
    p = p[~np.isnan(p)]
    return f"{100 * np.mean(p < 0.05):.1f} ({np.mean(p < 0.005) / 0.005:.1f})"


def null_cohorts(design, shape, cohorts, genes):
    rng = np.random.default_rng(zlib.crc32(f"{design} {shape}".encode()))
    for _ in range(cohorts):
        table = clinical(rng, design.n)
        yield draw_genes(rng, shape, table, genes), draw_outcome(rng, design, table), table


def levels():
    """Screens under the null: percent of p < 0.05 (and p < 0.005, as a multiple of its due)."""
    for name, shape in product(DESIGNS, SHAPES):
        p = defaultdict(list)
        for genes, y, table in null_cohorts(DESIGNS[name], shape, 100, 320):
            for method in METHODS:
                p[method].append(screen_genes(genes, check_outcome(y), table.to_numpy(), method).p)
            wald = osv.screen(with_genes(table, genes), y, "cox", COVARIATES, test="wald")
            p["cox, Wald"].append(wald["p"])
        yield {"patients": name, "gene": shape} | {method: rates(p[method]) for method in p}


def checks():
    """Checks under the null, with genes that have no effect."""
    for name, shape in product(DESIGNS, ("normal", "skewed, tied", "log-normal, tied", "mostly zero")):
        row = {"patients": name, "gene": shape}
        for model in ERRORS:
            cohorts = null_cohorts(replace(DESIGNS[name], error=model), shape, 160, 48)
            row[model] = rates([fit_p(genes, y, table, model) for genes, y, table in cohorts])
        yield row


def fit_p(genes, y, table, model):
    return goodness_of_fit(genes, check_outcome(y), table.to_numpy(), [model])[f"p_{model}"].to_numpy()


def cohorts_with_an_effect(design, shape, count):
    """One gene, whose coefficient is 0.5 per SD."""
    rng = np.random.default_rng(zlib.crc32(f"{design} {shape}".encode()))
    for _ in range(count):
        table = clinical(rng, design.n)
        gene = draw_genes(rng, shape, table, 1)
        gene /= gene.std()
        yield gene, draw_outcome(rng, design, table, 0.5 * gene[:, 0]), table


def effects():
    """Checks under the null, with a gene that has an effect: 200 patients, 40% censored."""
    for shape in ("normal", "skewed, tied", "log-normal, tied"):
        row = {"gene": shape}
        for model in ERRORS:
            cohorts = cohorts_with_an_effect(Design(n=200, error=model), shape, 3000)
            row[model] = rates([fit_p(gene, y, table, model) for gene, y, table in cohorts])
        yield row


def coverage():
    """Percent of the intervals coef ± 1.96 se that hold a true effect."""
    for name, shape in product(list(DESIGNS)[:3], ("normal", "log-normal, tied")):
        covered = defaultdict(list)
        for gene, y, table in cohorts_with_an_effect(DESIGNS[name], shape, 600):
            for method in METHODS:
                coef, se = osv.screen(with_genes(table, gene), y, method, COVARIATES).iloc[0, :2]
                covered[method].append(abs(coef - (-0.5 if method == "saft" else 0.5)) < 1.96 * se)
        yield {"patients": name, "gene": shape} | {m: f"{100 * np.mean(covered[m]):.1f}" for m in METHODS}


def discovery_rates(q, real):
    """Over cohorts: the mean percentage of discoveries that are false (and of real genes found)."""
    found = np.array(q) < 0.05
    false = found[:, ~real].sum(axis=1) / np.maximum(found.sum(axis=1), 1)
    return f"{100 * false.mean():.1f} ({100 * found[:, real].mean():.0f})"


def discoveries():
    """Screens at q < 0.05, with a tenth of the genes real: percent false (and percent of the real found)."""
    real = np.arange(2000) < 200
    for name, shape in product(list(DESIGNS)[:3], ("normal", "log-normal", "log-normal, tied")):
        design, rng, q = DESIGNS[name], np.random.default_rng(2), defaultdict(list)
        for _ in range(20):
            # The real genes share a programme that drives survival.
            table, programme = clinical(rng, design.n), rng.standard_normal(design.n)
            noise = rng.standard_normal((design.n, len(real)))
            noise[:, real] = 0.7 * programme[:, None] + np.sqrt(0.51) * noise[:, real]
            X = with_genes(table, SHAPES[shape](rng, table[["age"]].to_numpy(), noise))
            y = draw_outcome(rng, design, table, programme)
            for method in METHODS:
                q[method].append(osv.screen(X, y, method, COVARIATES)["q"])
            q["cox, Wald"].append(osv.screen(X, y, "cox", COVARIATES, test="wald")["q"])
        yield {"patients": name, "gene": shape} | {method: discovery_rates(q[method], real) for method in q}


def crossing():
    """Checks at q < 0.05 on scheme 1, with a tenth of the genes real: percent false (and found)."""
    for hazard, censoring in product(("W2", "LL2", "LN"), (0.33, 0.67, 0.8)):
        samples = [
            osv.simulate.scheme(1, hazard, censoring, n_genes=2000, n_effects=200, random_state=seed)
            for seed in range(25)
        ]
        tables, real = [osv.check_models(s.X, s.y) for s in samples], samples[0].effects.to_numpy() != 0
        yield {"hazard": hazard, "censored": f"{censoring:.0%}"} | {
            model: discovery_rates([table[f"q_{model}"] for table in tables], real) for model in ERRORS
        }


STUDIES = {study.__name__: study for study in (levels, discoveries, coverage, checks, effects, crossing)}

if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for study in (STUDIES[name] for name in sys.argv[1:] or STUDIES):
        print(f"\n{study.__doc__}\n")
        for number, row in enumerate(study()):
            if not number:
                print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
            print("| " + " | ".join(row.values()) + " |", flush=True)
