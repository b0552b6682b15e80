import numpy as np
import pytest
from numpy.testing import assert_allclose

import omicsurv as osv
from omicsurv.models.screening import ModelChecks


def test_finds_the_crossing_hazards_of_scheme_1():
    sample = osv.simulate.scheme(1, "LN", n_genes=600, n_effects=60, random_state=0)
    found = osv.check_models(sample.X, sample.y)[["q_ph", "q_po", "q_aft"]] < 0.05
    assert (found[30:60].mean() > 0.8).all()
    assert (found[60:].sum() <= 0.15 * found.sum()).all()


@pytest.mark.parametrize(("true", "false"), [("ph", "po"), ("po", "ph")])
def test_tells_hazards_from_odds(true, false):
    rng = np.random.default_rng(0)
    gene = rng.standard_normal((1500, 1))
    error = rng.logistic(size=1500) if true == "po" else np.log(rng.exponential(size=1500))
    tests = osv.check_models(gene, osv.make_outcome(np.exp(error - gene[:, 0]), np.ones(1500))).iloc[0]
    assert tests[f"p_{false}"] < 1e-3 < min(tests[f"p_{true}"], tests["p_aft"])


def test_a_covariate_that_breaks_the_model_is_not_blamed_on_genes():
    sample = osv.simulate.scheme(1, "W2", n_genes=400, n_effects=2, random_state=0)
    X = sample.X.iloc[:, 2:].add(sample.X["gene2"], axis=0).assign(age=sample.X["gene2"])
    assert (osv.check_models(X, sample.y, "age", models="ph")["p_ph"] < 0.05).mean() < 0.12
    assert (osv.check_models(X, sample.y, "age", models="ph", robust=False)["p_ph"] < 0.05).mean() > 0.9


def test_table_1_by_hand():
    p = {"ph": [0.01, 0.01, 0.5, 0.5], "po": [0.01, 0.5, 0.01, 0.5], "aft": [0.5, 0.01, 0.5, np.nan]}
    checks = ModelChecks({f"{kind}_{name}": p[name] for name in p for kind in "pq"})
    table = checks.summary()
    assert list(table.index[:3]) == ["PH fails", "PO fails", "AFT fits"]
    assert list(table["genes_q"]) == [2, 2, 2, 1, 2, 2]
    assert_allclose(table["share_p"], [1 / 2, 1 / 2, 2 / 3, 1 / 2, 1, 2 / 3])
    assert list(checks[["p_ph", "q_ph"]][:1].summary(level=0.001)["genes_p"]) == [0]


def test_statuses_and_choice_of_models(cohort):
    X, y = cohort
    with pytest.warns(UserWarning, match="constant|could not be fitted"):
        table = osv.check_models(X.assign(g1=0, g2=X["age"]), y, ["age", "stage"], models=["aft", "ph"])
    assert list(table) == ["p_ph", "q_ph", "p_aft", "q_aft", "status"]
    assert list(table["status"][:3]) == ["ok", "constant", "ph collinear, aft collinear"]
    assert (table["p_ph"].isna() == (table["status"] != "ok")).all()
    with pytest.raises(ValueError, match="models must be one of"):
        osv.check_models(X, y, ["age", "stage"], models="cox")
