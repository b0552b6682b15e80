"""How often IndexSurvival's global p is small, although nothing predicts survival."""

import numpy as np

from omicsurv.foundations.outcome import Outcome
from omicsurv.models.index.global_test import global_p
from omicsurv.models.index.sample import Layout, prepare_sample

SAMPLES = 3000
# Patients, covariates, the mean of the censoring time, and what is unusual.
DESIGNS = [
    (30, 3, 1.6, ""),
    (100, 5, 1.6, ""),
    (100, 10, 1.6, ""),
    (100, 5, 1000, "no censoring"),
    (500, 5, 1.6, ""),
    (1000, 9, 0.1, "90% censored"),
    (200, 5, 1.6, "log-normal"),
    (200, 5, 1.6, "binary"),
    (200, 5, 1.6, "tied"),
    (200, 5, 1.6, "ten strata"),
]


def null_p(n, p, follow_up, kind, rng):
    x, strata = rng.standard_normal((n, p)), np.arange(n) % (10 if kind == "ten strata" else 1)
    time, limit = rng.exponential(size=n), rng.exponential(follow_up, n) * np.exp(x[:, 1] / 2)
    x = {"log-normal": np.exp(x), "binary": 1.0 * (x > 1)}.get(kind, x)
    if kind == "tied":
        time, limit = np.ceil(2 * time), np.ceil(2 * limit)
    return global_p([prepare_sample(Layout([], x), Outcome(np.minimum(time, limit), time <= limit), strata)])


if __name__ == "__main__":
    print("| patients | covariates | design | p < 0.05 | p < 0.01 |\n|---|---|---|---|---|")
    for n, p, follow_up, kind in DESIGNS:
        rng = np.random.default_rng(0)
        values = np.array([null_p(n, p, follow_up, kind, rng) for _ in range(SAMPLES)])
        print(f"| {n} | {p} | {kind} | {np.mean(values < 0.05):.1%} | {np.mean(values < 0.01):.1%} |")
