import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import REFERENCE, reference_cohort, reference_values

import omicsurv as osv
from omicsurv.foundations.outcome import check_outcome
from omicsurv.models.screening import benjamini_hochberg, null_share
from omicsurv.models.screening.gene_models import OddsModel
from omicsurv.models.screening.patients import gather_patients


def each_as_the_gene(call, name, *args, **settings):
    X, y = reference_cohort(name)
    return pd.concat([call(X, y, *args, covariates=X.columns.drop(gene), **settings) for gene in X])


def each_as_the_odds_gene(name):
    X, y = reference_cohort(name)
    models = [OddsModel(gather_patients(check_outcome(y), X.drop(columns=gene).to_numpy())) for gene in X]
    return np.concatenate([model.check(X.to_numpy())([gene]) for gene, model in enumerate(models)])


@pytest.mark.parametrize("name", ["small", "ties"])
def test_coxph_and_cox_zph(name):
    theirs, ours = reference_values("coxph")[name]["efron"], each_as_the_gene(osv.screen, name, "cox")
    assert_allclose(ours["coef"], theirs["coef"], 1e-8)
    assert_allclose(ours["se"], theirs["se"], 1e-5)
    checks = each_as_the_gene(osv.check_models, name, robust=False)
    assert_allclose(checks["p_ph"], theirs["zph"]["km"]["p"][:3], 1e-6)


@pytest.mark.parametrize("name", ["small", "ties"])
def test_concreg(name):
    theirs, (X, y) = reference_values("concreg")[name], reference_cohort(name)
    adjusted, alone = (
        each_as_the_gene(osv.screen, name, "concordance"),
        osv.screen(X[["x1"]], y, "concordance"),
    )
    for ours, key in (adjusted, "multivariable"), (alone, "x1_only"):
        assert_allclose(ours["coef"], theirs[key]["coef"], 1e-6)
        assert_allclose(ours["se"], theirs[key]["robust_se"], 1e-5)


@pytest.mark.parametrize("name", ["small", "genf"])
def test_prop_odds(name):
    theirs, ours = reference_values("prop_odds")[name], each_as_the_odds_gene(name)
    assert_allclose(ours["coef"], theirs["coef"], 1e-5)
    assert_allclose(ours["log_likelihood"], theirs["loglike"], 1e-8)


def test_prop_odds_with_ties_lies_among_the_random_orders():
    by_seed, ours = reference_values("prop_odds")["ties"]["coef_by_seed"], each_as_the_odds_gene("ties")
    assert (np.abs(ours["coef"] - np.mean(by_seed, axis=0)) < np.std(by_seed, axis=0)).all()


def test_bj():
    ours = each_as_the_gene(osv.screen, "ties", "saft")
    assert_allclose(ours["coef"], reference_values("bj")["ties"]["tight"]["coef"][1:], atol=1e-6)


@pytest.mark.parametrize("name", ["small", "ties"])
def test_standard_errors_agree_with_resampling_by_lss(name):
    ours = each_as_the_gene(osv.screen, name, "saft")
    assert_allclose(ours["se"], reference_values("lss")[name]["default"]["ls_se"], 0.2)


def test_qvalue():
    theirs, p = reference_values("qvalue"), pd.read_csv(REFERENCE / "pvalues.csv")["p"].to_numpy()
    assert_allclose(benjamini_hochberg(p), theirs["bh"]["adjusted"], 1e-12)
    assert_allclose(null_share(p) * benjamini_hochberg(p), theirs["default"]["qvalues"], 1e-5)


def test_q_values_skip_missing_p_and_stay_safe_for_short_or_chosen_lists():
    assert_allclose(benjamini_hochberg(np.array([0.04, np.nan, 0.01, 0.03])), [0.04, np.nan, 0.03, 0.04])
    assert null_share(np.linspace(0, 0.5, 200)) == 1
    assert null_share(np.linspace(0, 0.01, 2000)) == pytest.approx(0.1)
