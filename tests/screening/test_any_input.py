from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import omicsurv as osv
from omicsurv.models.screening import METHODS

ANALYSES = {method: partial(osv.screen, method=method) for method in METHODS} | {"checks": osv.check_models}
pytestmark = [pytest.mark.parametrize("name", ANALYSES), pytest.mark.filterwarnings("ignore::UserWarning")]


def p_values(name, X, y, **settings):
    table = ANALYSES[name](X, y, covariates=[c for c in ("age", "stage") if c in X], **settings)
    return table.filter(regex="^p").sort_index(), table["status"].sort_index()


def test_order_units_and_threads_do_not_matter(name, cohort):
    X, y = cohort
    before, rng = X.copy(), np.random.default_rng(1)
    expected = p_values(name, X, y, n_jobs=1)[0]
    pd.testing.assert_frame_equal(X, before)
    pd.testing.assert_frame_equal(p_values(name, X, y, n_jobs=-1)[0], expected, check_exact=True)
    rows = rng.permutation(len(y))
    changed = X.assign(
        age=1e-6 * X["age"], stage=X["stage"].replace("I", "last"), g0=-1e8 * X["g0"], g1=X["g1"] + 1e3
    )
    days = osv.make_outcome(30.4 * y["time"], y["event"])
    assert_allclose(p_values(name, changed.iloc[rows, rng.permutation(42)], days[rows])[0], expected, 1e-4)


def test_patients_censored_at_0_change_nothing(name, cohort):
    X, y = cohort
    y[:5] = (False, 0.0)
    assert_allclose(p_values(name, X, y)[0], p_values(name, X[5:], y[5:])[0], 1e-9)


def first_events(y, count):
    return osv.make_outcome(y["time"], y["event"] & (np.cumsum(y["event"]) <= count))


SOUND = {
    "15 patients": lambda X, y: (X[:15].drop(columns="stage"), y[:15]),
    "five events": lambda X, y: (X, first_events(y, 5)),
    "no censoring": lambda X, y: (X, osv.make_outcome(y["time"], np.ones(len(y)))),
    "three distinct times": lambda X, y: (
        X,
        osv.make_outcome(np.digitize(y["time"], [0, 10, 30]), y["event"]),
    ),
    "events at 0": lambda X, y: (X, osv.make_outcome(y["time"] - 1, y["event"])),
    "duplicates": lambda X, y: (pd.concat([X, X]), np.tile(y, 2)),
    "a stage of one": lambda X, y: (X.assign(stage=np.where(np.arange(len(y)), X["stage"], "IV")), y),
    "a stage without events": lambda X, y: (X, osv.make_outcome(y["time"], y["event"] & (X["stage"] != "I"))),
    "an outlying gene": lambda X, y: (X.assign(g1=np.where(np.arange(len(y)) == 3, 1e9, X["g1"])), y),
    "an outlying age": lambda X, y: (X.assign(age=np.where(np.arange(len(y)) == 3, 9999, X["age"])), y),
    "binary genes": lambda X, y: (X.iloc[:, :40] > 1, y),
    "float32": lambda X, y: (X.iloc[:, :40].astype("float32"), y),
}


@pytest.mark.parametrize("case", SOUND)
def test_hard_cohorts_give_sound_results(name, cohort, case):
    p, status = p_values(name, *SOUND[case](*cohort))
    assert (status == "ok").mean() > 0.8
    assert ((p > 0) & (p <= 1))[status == "ok"].all(axis=None)
    assert (p.drop(index="g0") < 0.001).mean(axis=None) < 0.06


REFUSED = {
    "149 covariate terms": lambda X, y: (X.drop(columns="age").assign(stage=[f"s{i}" for i in X.index]), y),
    "0 event": lambda X, y: (X, first_events(y, 0)),
    "1 event": lambda X, y: (X, first_events(y, 1)),
    "same time": lambda X, y: (X, osv.make_outcome(np.ones(len(y)), np.ones(len(y)))),
    "infinite": lambda X, y: (X.assign(g1=np.inf), y),
    "constant": lambda X, y: (X.assign(age=60), y),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_hopeless_cohorts_are_refused(name, cohort, cause):
    with pytest.raises(ValueError, match=cause):
        p_values(name, *REFUSED[cause](*cohort))
