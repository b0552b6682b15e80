import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def cohort():
    """Three factors on the first three of eight gene sets, in two strata of like loadings."""

    def draw(n=160, seed=0):
        rng = np.random.default_rng(seed)
        genes = [f"g{j}" for j in range(120)]
        sets = {f"set{s}": genes[12 * s : 12 * s + 12] for s in range(8)}
        sets["set1"] = dict(zip(sets["set1"], [1] * 8 + [-1] * 4, strict=True))
        G = np.kron(np.eye(10)[:, :8], np.ones((12, 1)))
        G[20:24, 1] = -1
        strata = np.resize(["a", "b"], n)
        values = rng.standard_normal((n, 3)) * [2.0, 1.5, 1.0] @ G[:, :3].T + rng.standard_normal((n, 120))
        values += (strata == "b")[:, None] * rng.standard_normal(120)
        return pd.DataFrame(values, columns=genes).assign(stratum=strata), sets, G

    return draw
