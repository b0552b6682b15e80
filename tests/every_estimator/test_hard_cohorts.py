"""Each gives a sound result, or an error that names the cause."""

import numpy as np
import pandas as pd
import pytest
from estimators import fitted, small_cohort

import omicsurv as osv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def with_outcome(X, y, **fields):
    return X, osv.make_outcome(fields.get("time", y["time"]), fields.get("event", y["event"]))


def with_value(X, column, value):
    return X.assign(**{column: X[column].mask(np.arange(len(X)) == 5, value)})


def few_genes(X):
    return X.drop(columns=X.filter(regex="^g([2-9]|..$)").columns)


# Each maps to the words, one of which a refusal must hold; None means that the fit must succeed.
COHORTS = {
    "15 patients": (lambda X, y: (X[:15], y[:15]), "event|patients"),
    "one event": (lambda X, y: with_outcome(X, y, event=np.arange(len(y)) == 3), "event"),
    "no event": (lambda X, y: with_outcome(X, y, event=np.zeros(len(y))), "event"),
    "no censoring": (lambda X, y: with_outcome(X, y, event=np.ones(len(y))), None),
    "all times tied": (lambda X, y: with_outcome(X, y, time=np.ones(len(y))), "time"),
    "two distinct times": (lambda X, y: with_outcome(X, y, time=1.0 + (y["time"] > 0.6)), "time"),
    "times of zero": (lambda X, y: with_outcome(X, y, time=y["time"] * (np.arange(len(y)) > 8)), None),
    "an enormous time": (lambda X, y: with_outcome(X, y, time=np.append(1e12, y["time"][1:])), None),
    "duplicate patients": (lambda X, y: (pd.concat([X[:40]] * 3), np.tile(y[:40], 3)), None),
    "collinear columns": (lambda X, y: (X.assign(g1=2 * X["age"] + 1), y), "collinear"),
    "a constant covariate": (lambda X, y: (X.assign(age=50.0), y), "constant"),
    "a constant feature": (lambda X, y: (X.assign(g1=1.0), y), "constant"),
    "a stratum of one": (lambda X, y: (with_value(X, "group", "alone") if "group" in X else X, y), None),
    "two genes": (lambda X, y: (few_genes(X), y), None),
    "an outlying feature": (lambda X, y: (with_value(X, "g0", 1e9), y), None),
    "an outlying covariate": (lambda X, y: (with_value(X, "age", -1e9), y), None),
    "a perfect predictor": (lambda X, y: (X.assign(age=np.log(y["time"])), y), "exact|perfect"),
    "an infinite feature": (lambda X, y: (with_value(X, "g0", np.inf), y), "g0.*patient5"),
    "a missing covariate": (lambda X, y: (with_value(X, "age", np.nan), y), "age.*patient5"),
}


@pytest.mark.parametrize("hardship", COHORTS)
def test_hard_cohort(name, hardship):
    change, cause = COHORTS[hardship]
    X, y = change(*small_cohort(name, n=80))
    try:
        model = fitted(name, X, y)
    except ValueError as refusal:
        if cause is None:
            raise
        with pytest.raises(ValueError, match=cause):
            raise refusal
        return
    curves = model.predict_survival_function(X, return_array=True)
    assert np.isfinite(model.predict(X)).all()
    assert ((curves >= 0) & (curves <= 1)).all()
    assert (np.diff(curves) <= 1e-15).all()
    assert not np.isnan(model.predict_time(X)).any()
    assert not model.summary()["coef"].isna().any()
    assert 0 <= model.global_p_ <= 1
