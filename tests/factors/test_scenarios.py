import numpy as np
import pandas as pd
import pytest

from omicsurv.simulate import scenario


@pytest.mark.parametrize(("number", "q", "covariates", "strata"), [(1, 4, 1, 2), (2, 8, 4, 5), (3, 8, 1, 5)])
def test_the_truth_generates_the_data(number, q, covariates, strata):
    truth = scenario(number, n_genes=100, censored=0.4, random_state=0)
    assert (truth.factors.shape[1], len(truth.covariates), len(truth.loadings)) == (q, covariates, strata)
    assert (~truth.y["event"]).mean() == pytest.approx(0.4, abs=0.005)
    z = np.hstack([truth.factors, truth.X[truth.covariates]]) @ truth.coef
    noise = truth.event_time - np.abs(z) / (2 + (z + 1.5) ** 2)
    assert 0 <= noise.min() < 0.01
    assert 0.49 < noise.max() <= 0.5
    signal = [
        truth.loadings[k].to_numpy() @ f for k, f in zip(truth.X["stratum"], truth.factors, strict=True)
    ]
    assert np.var(truth.X.to_numpy()[:, :100] - signal) == pytest.approx(0.5, abs=0.01)
    pd.testing.assert_frame_equal(truth.X, scenario(number, n_genes=100, censored=0.4, random_state=0).X)


def test_scenario_1_has_orthogonal_loadings():
    loadings = np.hstack(list(scenario(1, random_state=0).loadings.values()))
    scatter = loadings.T @ loadings
    np.testing.assert_allclose(scatter, np.diag(np.diagonal(scatter)), atol=1e-10)


def test_given_loadings_are_used():
    given = dict(zip("vw", scenario(1, n_genes=30, random_state=0).loadings.values(), strict=True))
    truth = scenario(1, loadings=given, random_state=1)
    assert truth.X.shape == (500, 32)
    assert truth.X["stratum"].value_counts().to_dict() == {"v": 250, "w": 250}
    with pytest.raises(ValueError, match="must hold 5 tables"):
        scenario(3, loadings=given)
