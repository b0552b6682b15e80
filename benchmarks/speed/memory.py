"""Peak memory at the paper's size, beyond X itself."""

from functools import partial

from speed.factors import paper_cohort
from speed.harness import Row, peak_bytes

import omicsurv as osv


def rows():
    X, y = paper_cohort()
    size, genes = X.memory_usage().sum(), X.drop(columns="stratum")
    for model, table in [
        (osv.FactorSurvival(strata="stratum", covariates=["w1"]), X),
        (osv.ACPRAFT(covariates=["w1"]), genes),
    ]:
        resample = partial(osv.bootstrap, model, table, y, n_resamples=8, n_jobs=2, random_state=0)
        for job, call in [("fit", partial(model.fit, table, y)), ("bootstrap on two threads", resample)]:
            yield Row(
                f"memory of `{type(model).__name__}`: {job}", peak_bytes(call), "X", size, cost=3, unit="B"
            )
