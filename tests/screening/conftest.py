import numpy as np
import pandas as pd
import pytest

import omicsurv as osv


@pytest.fixture
def cohort():
    """Age and gene g0 shorten survival. 40 genes fill two batches and part of a third."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((150, 40))).add_prefix("g")
    X["age"], X["stage"] = rng.normal(60, 10, 150), rng.choice(["I", "II", "III"], 150)
    time = rng.exponential(1000, 150) * np.exp(-X["g0"] - 0.05 * (X["age"] - 60)).to_numpy()
    limit = rng.exponential(2000, 150)
    return X, osv.make_outcome(np.ceil(np.minimum(time, limit) / 30), time <= limit)
