"""Accuracy of IndexSurvival under default settings: angles, coverage, power, d and calibration.

Usage: index_model.py [samples a design] [bootstrap replicates] [designs...]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.optimize import minimize

import omicsurv as osv
from omicsurv.foundations.cox import fit_cox
from omicsurv.foundations.outcome import check_outcome
from omicsurv.simulate.index_designs import DESIGNS, FIVE_COEFFICIENTS, IndexCohort, index_design

VARIATIONS = (
    "strata",
    "correlated",
    "binary",
    "tied",
    "sine",
    "step",
    "small",
    "three",
    "binary cause",
    "log-normal",
    "square",
    "square, spread",
)


def draw(name, seed, n=None):
    """A design of `simulate`, or one of the variations."""
    if name in DESIGNS:
        return index_design(name, n, random_state=seed)
    rng, n = np.random.default_rng(seed), n or (150 if name == "small" else 500)
    x, coef, group = rng.standard_normal((n, 5)), np.array(FIVE_COEFFICIENTS), rng.integers(3, size=n)
    units, baseline = np.ones(5), 1.0
    if name == "correlated":
        x = x @ np.linalg.cholesky(0.6 ** np.abs(np.subtract.outer(range(5), range(5)))).T
        units = np.array([1e-3, 1, 50, 1e4, 0.1])
    if name == "binary":
        x[:, 1:4] = 2.0 * (x[:, 1:4] > [0, 0.5, -0.8])
    if name == "strata":
        x, baseline = x + np.outer(group - 1, [0.5, 1.2, 0, 0, 0]), np.array([0.3, 1, 3])[group]
    if name == "three":
        x, coef, units = x[:, :3], np.array([1.0, 0, 0]), units[:3]
    if name == "binary cause":
        x[:, 0], coef = x[:, 0] > 0.25, np.array([1.7, 0, 0, 0, 0])
    if name == "log-normal":
        x = np.exp(x) / 2
    if name.startswith("square"):
        x[:, 1] = x[:, 0] ** 2 + x[:, 1] / 2
    z = x @ coef
    log_hazard = {"sine": 1.5 * np.sin(z), "step": np.tanh(3 * z - 2)}.get(name, 0.7 * z)
    time, limit = rng.exponential(size=n) * np.exp(-log_hazard) / baseline, rng.exponential(1.6, n)
    if name == "square, spread":
        time = np.exp(rng.standard_normal(n) * np.exp(0.4 * z))
    if name == "tied":
        time, limit = np.ceil(4 * time), np.ceil(4 * limit)
    X = pd.DataFrame(x * units).assign(**{"group": group} if name == "strata" else {})
    return IndexCohort(
        X, osv.make_outcome(np.minimum(time, limit), time <= limit), (coef / units)[:, None], time
    )


def true_coefficients(name):
    """Scaled to an index of unit variance in the population."""
    population = draw(name, 0, 500_000)
    coef = population.coef[:, 0]
    return coef / np.std(population.X.iloc[:, : len(coef)].to_numpy() @ coef)


def calibration_slope(model, test):
    """Of a complementary log-log regression of new patients' true status on their predicted risk."""
    horizon = np.median(model.fit_.sample.outcome.time[model.fit_.sample.outcome.event])
    hazard = model.predict_cumulative_hazard_function(test.X, [horizon], return_array=True)[:, 0]
    marker, died = np.log(np.clip(hazard, 1e-3, 7)), test.event_time <= horizon

    def deviance(line):
        rate = np.exp(np.clip(line[0] + line[1] * marker, -30, 30))
        return -np.where(died, np.log(-np.expm1(-rate)), -rate).mean()

    return minimize(deviance, [0, 1]).x[1]


def measure(name, seed, n_resamples, truth):
    warnings.simplefilter("ignore", UserWarning)
    cohort, strata = draw(name, seed), "group" if name == "strata" else None
    model = osv.IndexSurvival(strata=strata).fit(cohort.X, cohort.y)
    row = {"global p < 0.05": model.global_p_ < 0.05}
    d = cohort.coef.shape[1]
    row["right d"] = model.n_indices_ == d
    row["calibration slope"] = calibration_slope(model, draw(name, seed + 10**6, 4000))
    if model.n_indices_ != d:
        model = osv.IndexSurvival(n_indices=d, strata=strata).fit(cohort.X, cohort.y)
    row["Cox kept"] = model.bandwidth_ == np.inf
    row["converged"] = model.converged_
    x = cohort.X.iloc[:, : len(cohort.coef)].to_numpy()
    sd = x.std(axis=0)[:, None] if name == "correlated" else 1.0
    scaled = IndexCohort(cohort.X, cohort.y, cohort.coef * sd, cohort.event_time)
    row["angle"] = scaled.angle(model.coef_ * sd)
    if d == 1:
        groups = cohort.X["group"].to_numpy() if strata else None
        row["Cox angle"] = scaled.angle(fit_cox(x, check_outcome(cohort.y), strata=groups).coef[:, None] * sd)
        truth = truth * np.sign(np.corrcoef(x @ truth, x @ model.coef_[:, 0])[0, 1])
        tables = {"summary": model.summary()}
        if n_resamples:
            result = osv.bootstrap(model, cohort.X, cohort.y, n_resamples=n_resamples, random_state=seed)
            tables["bootstrap"] = result.summary()
        for source, table in tables.items():
            row[f"{source} coverage"] = np.mean((table["lower"] <= truth) & (truth <= table["upper"]))
        row["null p < 0.05"] = np.mean(tables["summary"]["p"][truth == 0] < 0.05)
    return row


def main(n_samples=200, n_resamples=200, *names):
    medians, rows = ("angle", "Cox angle", "calibration slope"), {}
    for name in names or [name for name in (*DESIGNS, *VARIATIONS) if name != "null"]:
        truth = true_coefficients(name)
        jobs = (delayed(measure)(name, seed, int(n_resamples), truth) for seed in range(int(n_samples)))
        table = pd.DataFrame(Parallel(n_jobs=-1)(jobs))
        rows[name] = table.agg({column: "median" if column in medians else "mean" for column in table})
    print(pd.DataFrame(rows).T.to_string(float_format="{:.3f}".format, na_rep=""))


if __name__ == "__main__":
    main(*sys.argv[1:])
