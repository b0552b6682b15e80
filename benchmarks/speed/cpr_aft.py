"""Continuum regression and ACPRAFT against ikpls and Coxnet."""

import contextlib
import io
from importlib.util import find_spec

import numpy as np
from sklearn.model_selection import KFold
from speed.harness import Row, seconds

import omicsurv as osv


def cohort(n, p):
    rng = np.random.default_rng(0)
    factors = rng.standard_normal((n, 5))
    X = factors @ rng.normal(0, 0.3, (5, p)) + rng.standard_normal((n, p))
    time, limit = rng.exponential(np.exp(factors[:, 0])), rng.exponential(1.5, n)
    return X, osv.make_outcome(np.minimum(time, limit), time <= limit)


def ikpls_press(X, response):
    from ikpls.fast_cross_validation.numpy import PLS

    with contextlib.redirect_stdout(io.StringIO()):
        errors = PLS(algorithm=1, scale_X=False, scale_Y=False).cross_validate(
            X, response, 15, np.arange(len(X)), lambda y, fit: ((fit - y) ** 2).ravel(), n_jobs=1, verbose=0
        )
    return sum(errors.values())


def tuned_coxnet(X, y):
    """One path of 100 penalties on everyone, and on each of five folds, scored by Harrell's C."""
    from sksurv.linear_model import CoxnetSurvivalAnalysis
    from sksurv.metrics import concordance_index_censored

    penalties = CoxnetSurvivalAnalysis().fit(X, y).alphas_
    for train, test in KFold(5).split(X):
        path = CoxnetSurvivalAnalysis(alphas=penalties).fit(X[train], y[train]).coef_
        for risk in (X[test] @ path).T:
            concordance_index_censored(y["event"][test], y["time"][test], risk)


def rows():
    X, y = cohort(200, 5000)
    response, model, theirs = np.log(y["time"]), osv.ContinuumRegression(scale=False), None
    ours = seconds(lambda: model.fit(X, response))
    if find_spec("ikpls"):
        np.testing.assert_allclose(model.press_, ikpls_press(X, response), rtol=1e-8)
        theirs = seconds(lambda: ikpls_press(X, response), repeats=1)
    yield Row("leave-one-out PRESS, 200 × 5,000, 15 components", ours, "ikpls", theirs, speedup=40)

    X, y = cohort(300, 5000)
    theirs = seconds(lambda: tuned_coxnet(X, y), repeats=1) if find_spec("sksurv") else None
    ours = seconds(lambda: osv.ACPRAFT().fit(X, y))
    yield Row("default ACPRAFT, 300 × 5,000", ours, "Coxnet with 5-fold tuning", theirs, speedup=15)
