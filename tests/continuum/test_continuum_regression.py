import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import REFERENCE, reference_values
from transcriptions import continuum as plain

import omicsurv as osv
from omicsurv.models.continuum import estimator


def regression(n, p, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) + rng.normal(5, 1, (n, p))
    return X, X[:, :3].sum(axis=1) + rng.normal(size=n)


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


@pytest.mark.parametrize(("method", "alpha"), [("plsr", 0.5), ("pcr", 1)])
@pytest.mark.parametrize("scale", [False, True])
def test_matches_r_pls(method, alpha, scale):
    table = pd.read_csv(REFERENCE / "wide.csv")
    X, y = table.drop(columns="y"), table["y"]
    expected = reference_values("pls")[method]["scaled" if scale else "unscaled"]
    for k in range(8):
        model = osv.ContinuumRegression(alpha, k + 1, scale=scale).fit(X, y)
        assert_allclose(model.coef_ * (expected["x_scale"] or 1), expected["coef"][k], atol=1e-12)
        assert_allclose(model.intercept_, expected["intercept"][k], atol=1e-10)
    if not scale:
        model = osv.ContinuumRegression(alpha, max_components=8, scale=False).fit(X, y)
        assert_allclose(model.press_, expected["press"], rtol=1e-10)
        assert model.n_components_ == np.argmin(expected["press"]) + 1


@pytest.mark.parametrize("alpha", [0, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 1])
@pytest.mark.parametrize("shape", [(20, 60), (30, 8), (15, 14)])
def test_press_equals_refitting(alpha, shape):
    X, y = regression(*shape)
    model = osv.ContinuumRegression(alpha, max_components=6).fit(X, y)
    assert_allclose(model.press_, plain.press(standardised(X), y, alpha, 6), rtol=1e-8)


def test_covariates_and_weights_equal_refitting():
    X, y = regression(25, 42)
    weights = np.random.default_rng(1).integers(0, 3, 25)
    model = osv.ContinuumRegression(0.6, max_components=5, scale=False, covariates=[0, 1])
    model.fit(X, y, weights)
    assert_allclose(model.press_, plain.press(X[:, 2:], y, 0.6, 5, X[:, :2], weights), rtol=1e-8)
    coef, slopes, _ = plain.fit(X[:, 2:], y, 0.6, model.n_components_, X[:, :2], weights)
    assert_allclose(model.coef_, coef[:, -1], atol=1e-10)
    assert_allclose([model.intercept_, *model.covariate_coef_], slopes[:, -1], atol=1e-9)


def test_vip_follows_its_formula():
    X, y = regression(20, 50)
    Z = standardised(X)
    direct = plain.fit(Z, y, 0.4, 3)[2]
    explained = (y @ Z @ direct) ** 2
    expected = np.sqrt(50 * (direct**2 / (direct**2).sum(axis=0)) @ explained / explained.sum())
    assert_allclose(osv.ContinuumRegression(0.4, 3).fit(X, y).vip_, expected, rtol=1e-9)


def test_alpha_0_is_least_squares():
    X, y = regression(40, 6)
    model = osv.ContinuumRegression(0, 1).fit(X, y)
    assert_allclose([model.intercept_, *model.coef_], np.linalg.lstsq(np.insert(X, 0, 1, axis=1), y)[0])


def test_large_samples_use_ten_folds(monkeypatch):
    monkeypatch.setattr(estimator, "MAX_LEAVE_ONE_OUT", 10)
    X, y = regression(40, 12)
    folds = np.argsort(np.argsort(y)) % 10
    press = osv.ContinuumRegression(max_components=4).fit(X, y).press_
    assert_allclose(press, plain.press(standardised(X), y, 0.5, 4, folds=folds), rtol=1e-8)


def test_components_stop_at_the_rank():
    X, y = regression(30, 3)
    with pytest.warns(UserWarning, match="rank 3"):
        assert osv.ContinuumRegression(n_components=5).fit(X, y).n_components_ == 3


def test_refusals():
    X, y = regression(10, 20)
    with pytest.raises(ValueError, match="ACPRAFT"):
        osv.ContinuumRegression().fit(X, osv.make_outcome(np.exp(y), np.ones(10)))
    with pytest.raises(ValueError, match="NaN"):
        osv.ContinuumRegression().fit(X, np.append(y[1:], np.nan))
    with pytest.raises(ValueError, match="alpha"):
        osv.ContinuumRegression(2).fit(X, y)


def test_press_finds_two_true_components():
    chosen = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        factors = rng.standard_normal((100, 2))
        X = factors * [3, 1] @ rng.standard_normal((2, 300)) + rng.standard_normal((100, 300))
        response = factors.sum(axis=1) + rng.normal(0, 0.5, 100)
        chosen.append(osv.ContinuumRegression().fit(X, response).n_components_)
    assert min(chosen) == np.median(chosen) == 2
