import numpy as np
import pandas as pd
import pytest

import omicsurv as osv


@pytest.fixture(scope="session")
def cohort():
    """Makes X and y. Two hidden factors drive the genes; the first, and age, drive log-normal times."""

    def make(n=90, p=120, signal=1.0, censoring=0.5, seed=0):
        rng = np.random.default_rng(seed)
        factors, age = rng.normal(size=(n, 2)), rng.normal(60, 10, n)
        genes = factors @ rng.normal(0, 0.5, (2, p)) + rng.normal(size=(n, p))
        X = pd.DataFrame(genes, columns=[f"g{j}" for j in range(p)]).assign(age=age)
        log_time = signal * factors[:, 0] - 0.04 * (age - 60) + 0.6 * rng.normal(size=n)
        limit = rng.normal(size=n)
        limit += np.quantile(log_time - limit, 1 - censoring) if censoring else np.inf
        return X, osv.make_outcome(np.exp(np.minimum(log_time, limit)), log_time <= limit)

    return make
