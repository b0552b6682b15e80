"""FactorSurvival and its bootstrap at the paper's size."""

from functools import partial

import numpy as np
from speed.factors import paper_cohort
from speed.harness import Row, gram, on_two_and_one, seconds
from threadpoolctl import threadpool_limits

import omicsurv as osv

REPLICATES = 100


def product(A, n_jobs):
    with threadpool_limits(n_jobs):
        return A @ A


def rows():
    two, one = on_two_and_one(partial(product, np.ones((3000, 3000))))
    yield Row("for scale: BLAS's matrix product, two threads", two, "one thread", one, speedup=1.8)
    X, y = paper_cohort()
    model = osv.FactorSurvival(strata="stratum", covariates=["w1"])
    ours = seconds(lambda: model.fit(X, y), repeats=3)
    yield Row("`FactorSurvival`, 978 × 19,149, all tuning automatic", ours, "a Gram", gram(), cost=25)
    # A fixed bandwidth keeps the kernel equations; replicates of a Cox link are quicker.
    model.set_params(n_factors=8, bandwidth=2).fit(X, y)
    resample = partial(osv.bootstrap, model, X, y, random_state=0)
    two, one = on_two_and_one(partial(resample, refit="survival"), rounds=7)
    yield Row("bootstrap of stage 2, q = 8, 1,000 replicates", two, "a Gram", gram(), cost=20)
    yield Row("the same, two threads", two, "one thread", one, speedup=1.8)
    two, one = on_two_and_one(partial(resample, n_resamples=REPLICATES))
    yield Row("bootstrap of both stages, q = 8, a replicate", two / REPLICATES, "a Gram", gram(), cost=0.5)
    yield Row("the same, two threads", two / REPLICATES, "one thread", one / REPLICATES, speedup=1.8)
