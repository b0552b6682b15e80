"""Invariances, hard cohorts and real ones."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import omicsurv as osv
from omicsurv._kernels.threads import computing

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MODELS = [
    osv.ACPRAFT(),
    osv.ACPRAFT(screen="saft"),
    osv.ACPRAFT(imputation="in-sample", average=False, error="weibull"),
    osv.CPRAFT(),
]


def results(model, X, times):
    curves = model.predict_survival_function(X, times, return_array=True)
    return np.concatenate([model.predict(X), curves.ravel(), [model.global_p_, model.slope_]])


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("p", [30, 120])
def test_order_units_and_threads_do_not_matter(cohort, model, p):
    X, y = cohort(p=p)
    y["time"] = np.ceil(y["time"] * 10)
    rng, times = np.random.default_rng(0), np.array([5.5, 12.5])
    model = clone(model).set_params(covariates=["age"])
    expected = results(model.fit(X, y), X, times)
    rows, changed = rng.permutation(len(y)), X * rng.lognormal(0, 3, p + 1) + 7
    changed = changed.iloc[:, rng.permutation(p + 1)]
    with computing(1):
        model.fit(changed.iloc[rows], osv.make_outcome(y["time"][rows] * 365, y["event"][rows]))
    assert_allclose(results(model, changed, times * 365), expected, atol=1e-6)


def test_patients_censored_at_0_change_nothing(cohort):
    X, y = cohort()
    y[:4] = False, 0.0
    model = osv.ACPRAFT(covariates=["age"])
    assert_allclose(results(model.fit(X, y), X, [1.0]), results(model.fit(X[4:], y[4:]), X, [1.0]), atol=1e-8)


def test_gene_transform(cohort):
    X, y = cohort()
    counts = 2 ** (X.drop(columns="age") + 8)
    expected = osv.ACPRAFT().fit(np.log2(counts + 1), y).predict(np.log2(counts + 1))
    assert_allclose(osv.ACPRAFT(gene_transform="log2").fit(counts, y).predict(counts), expected)


def five_events(X, y):
    return X, osv.make_outcome(y["time"], np.arange(len(y)) < 5)


HARD = {
    "15 patients": lambda X, y: (X[:15], y[:15]),
    "5 patients": lambda X, y: (X[y["event"]][:5], y[y["event"]][:5]),
    "five events": five_events,
    "two times": lambda X, y: (
        X,
        osv.make_outcome(1 + (np.arange(len(y)) < 2), y["event"] | (np.arange(len(y)) < 1)),
    ),
    "duplicates": lambda X, y: (pd.concat([X[:20]] * 3), np.tile(y[:20], 3)),
    "one gene": lambda X, y: (X[["g0", "age"]], y),
    "copies of a gene": lambda X, y: (X[["g0", "age"]].assign(g1=X["g0"], g2=-X["g0"]), y),
    "a gene in one patient": lambda X, y: (X[["age"]].assign(g0=np.eye(len(y))[0]), y),
    "an outlier": lambda X, y: (X.mul(np.where(np.arange(len(y)), 1, 1e9), axis=0).assign(age=X["age"]), y),
    "a level of one": lambda X, y: (X.assign(age=["rare", *["a", "b"] * 44, "a"]), y),
    "a gene that is log time": lambda X, y: (X[["age"]].assign(g0=np.log(y["time"])), y),
    "events at 0": lambda X, y: (X, osv.make_outcome(y["time"] * (np.arange(len(y)) > 9), y["event"])),
}


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("case", HARD)
def test_hard_cohorts(cohort, model, case):
    X, y = HARD[case](*cohort())
    model = clone(model).set_params(covariates=["age"]).fit(X, y)
    assert np.isfinite([*results(model, X, [0.5, 2.0]), *model.coef_, *model.vip_]).all()
    assert 0 <= model.global_p_ <= 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda X, y: (X, osv.make_outcome(y["time"], np.arange(len(y)) < 1)), "1 event"),
        (lambda X, y: (X, osv.make_outcome(np.ones(len(y)), y["event"])), "tied"),
        (lambda X, y: (X[["age"]].assign(g0=2 * X["age"]), y), "once the covariates"),
        (lambda X, y: (X.assign(g0=np.inf), y), "infinite"),
    ],
)
def test_refused_cohorts(cohort, change, cause):
    with pytest.raises(ValueError, match=cause):
        osv.ACPRAFT(covariates=["age"]).fit(*change(*cohort()))


@pytest.mark.parametrize(
    "setting",
    [
        {"alpha": 1.5},
        {"alpha": []},
        {"alpha": [0.5, "auto"]},
        {"n_components": 0},
        {"error": "normal"},
        {"screen": "lasso"},
        {"imputation": None},
        {"average": "yes"},
        {"response": "time"},
        {"scale": True},
    ],
    ids=str,
)
def test_refused_settings(cohort, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        osv.ACPRAFT(**setting).fit(*cohort(20, 5))


def test_every_real_cohort_fits(data):
    for expression in sorted(data.glob("*/expression.tsv.gz")):
        X, y = osv.read_cohort(expression, expression.with_name("clinical.tsv"), time="time", event="event")
        model = osv.ACPRAFT().fit(X, y)
        assert np.isfinite(results(model, X, [np.median(y["time"])])).all()
        if expression.parent.name in {"breast_nki", "lymphoma_chop", "lymphoma_mantle"}:
            assert model.global_p_ < 0.01
