"""The AFT models against rms and flexsurv, their growth with n, and the imputation kernel's bound."""

from functools import partial

import numpy as np
import pandas as pd
from omicsurv._kernels.buckley_james import impute_sorted
from speed.harness import Row, r_seconds, seconds

import omicsurv as osv

FORMULA = "Surv(time, status) ~ x0 + x1 + x2 + x3 + x4"


def cohort(n):
    """Five covariates, Weibull errors, 40% censored."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.standard_normal((n, 5))).add_prefix("x")
    time = np.exp(X @ [0.5, -0.4, 0.3, 0, 0]) * generator.weibull(1 / 0.7, n)
    censoring = generator.lognormal(size=n)
    return X, osv.make_outcome(np.minimum(time, censoring), time < censoring)


def against_r(job, model, n, package, call, speedup):
    X, y = cohort(n)
    theirs = r_seconds(package, X.assign(time=y["time"], status=y["event"] * 1), call, repeats=9)
    ours = seconds(partial(model.fit, X, y), repeats=25)
    return Row(job, ours, f"{package}::{call.partition('(')[0]}", theirs, speedup=speedup)


def kernel_row(n=8_000_000):
    """The kernel streams four arrays. The bound is the time for that at the rate of a vector sum.

    The patients lie in order of their residuals; in any other order the kernel waits on latency instead.
    """
    generator = np.random.default_rng(0)
    rising, order = np.sort(generator.standard_normal(n)), np.arange(n)
    signed_weight, imputed = np.where(generator.random(n) < 0.6, 1.0, -1.0), np.zeros(n)
    bound = 4 / 3 * seconds(partial(np.add, rising, signed_weight, out=imputed))
    ours = seconds(partial(impute_sorted, rising, order, signed_weight, imputed))
    return Row(
        f"kernel: Buckley-James imputation, {n:,} sorted residuals", ours, "memory bandwidth", bound, cost=2
    )


def rows():
    model, call = osv.SemiparametricAFT(), f"bj({FORMULA}, data = d)"
    yield against_r("Buckley-James, n = 10,000, five covariates", model, 10_000, "rms", call, 10)
    model, call = osv.ParametricAFT("genf"), f"flexsurvreg({FORMULA}, data = d, dist = 'genf')"
    yield against_r("generalized F, n = 1,000, five covariates", model, 1000, "flexsurv", call, 20)
    yield kernel_row()
    models = {
        "Buckley-James": osv.SemiparametricAFT(),
        "Gehan": osv.SemiparametricAFT("gehan"),
        "generalized F": model,
    }
    for name, model in models.items():
        small, large = (seconds(partial(model.fit, *cohort(n)), repeats=3) for n in (10_000, 100_000))
        yield Row(f"{name}, n = 100,000", large, "n = 10,000", small, cost=15)
