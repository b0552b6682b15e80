"""What a fitted model reports, and what it predicts."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omicsurv as osv
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.replicates import CurveRequest
from omicsurv.models.aft.fitting import ERRORS


@pytest.fixture(scope="module")
def fitted(cohort):
    X, y = cohort(3200)
    return osv.ACPRAFT(covariates=["age"]).fit(X[:200], y[:200]), X, y


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("error", ERRORS)
@pytest.mark.parametrize("imputation", ["cross-fitted", "in-sample"])
def test_every_family_predicts(cohort, error, imputation):
    X, y = cohort(400, 60)
    model = osv.ACPRAFT(0.5, error=error, imputation=imputation, covariates=["age"]).fit(X[:100], y[:100])
    assert model.score(X[100:], y[100:]) > 0.75
    assert model.global_p_ < 1e-3
    curves = model.predict_survival_function(X[:20], np.linspace(0, 9, 30), return_array=True)
    assert (curves[:, 0] == 1).all()
    assert (np.diff(curves) <= 1e-12).all()


def test_summary_is_the_aft_model_of_the_held_out_index(fitted):
    model, X, y = fitted
    terms = X[:200][["age"]].assign(index=model.held_out_["index"])
    expected, table = osv.SemiparametricAFT().fit(terms, y[:200]).summary(), model.summary()
    assert table.index.tolist() == ["age", "gene index"]
    assert_allclose(table["coef"], expected["coef"])
    assert_allclose(table["se"].iloc[-1], np.sqrt(2) * expected["se"].iloc[-1])
    assert expected.loc["age", "se"] < table.loc["age", "se"] < 1.5 * expected.loc["age", "se"]
    assert table.loc["age", "lower"] < -0.04 < table.loc["age", "upper"]
    assert table.loc["gene index", "p"] == model.global_p_ < 1e-6


def test_curves_are_calibrated_in_new_patients(fitted):
    model, X, y = fitted
    X, y = X[200:], y[200:]
    predicted = model.predict_survival_function(X, [1.0], return_array=True)[:, 0]
    groups = model.risk_groups(X, 3)
    assert_allclose(np.bincount(groups) / len(X), 1 / 3, atol=0.07)
    observed = [risk_table(y["time"][groups == k], y["event"][groups == k]).survival(1.0) for k in range(3)]
    assert_allclose([predicted[groups == k].mean() for k in range(3)], observed, atol=0.07)
    assert observed[0] > observed[1] > observed[2]


def test_predictions_agree_with_each_other(fitted):
    model, X, _ = fitted
    X = X[:50]
    assert np.ptp(model.predict(X) + model.predict_log_time(X)) < 1e-10
    linear = model.slope_ * X.drop(columns="age") @ model.coef_ + X["age"] * model.covariate_coef_[0]
    assert np.ptp(model.predict_log_time(X) - linear) < 1e-10
    median = model.predict_time(X)
    assert np.ptp((np.log(median) - model.predict_log_time(X))[np.isfinite(median)]) < 1e-10
    assert_array_equal(np.bincount(model.risk_groups()), [100, 100])


def test_a_wild_value_does_not_decide_a_prediction(fitted):
    model, X, _ = fitted
    edge = X["g0"][:200].mean() + np.sqrt(200) * X["g0"][:200].std()
    with pytest.warns(UserWarning, match="g0"):
        risk = model.predict(X[:5].assign(g0=1e12))
    assert_allclose(risk, model.predict(X[:5].assign(g0=edge - 1e-9)))


def test_a_group_without_events_has_no_standard_error(cohort):
    X, y = cohort()
    X["stage"] = np.where(~y["event"] & (np.arange(len(y)) < 20), "low", "high")
    with pytest.warns(UserWarning, match="do not determine stage=low"):
        model = osv.ACPRAFT(covariates=["age", "stage"]).fit(X, y)
    assert model.summary()["se"].isna().tolist() == [False, True, False]


def test_a_boundary_fit_keeps_its_global_test(cohort):
    X, y = cohort(100, 60, censoring=0)
    # Errors with a hard edge, which the generalized gamma reaches only in the limit.
    y["time"] = np.exp(X["age"] - np.random.default_rng(0).exponential(1, 100) ** 3)
    with pytest.warns(UserWarning, match="boundary"):
        model = osv.ACPRAFT(error="gengamma", covariates=["age"]).fit(X, y)
    assert model.summary()["se"].isna().all()
    assert 0 < model.global_p_ < 1


def test_tables(fitted):
    model = fitted[0]
    assert model.press_.shape == model.weights_.shape == model.r_squared_.shape == (4, 8)
    assert model.press_.loc[model.alpha_, model.n_components_] == model.press_.min(axis=None)
    assert model.weights_.to_numpy().sum() == pytest.approx(1)
    assert np.mean(model.vip_**2) == pytest.approx(1)
    checks = model.check_index()
    assert checks.between(0, 1).all()
    assert checks["p_aft"] > 0.01


@pytest.mark.parametrize("by", ["vip", "coef"])
def test_ranking_finds_the_real_genes(by):
    sample = osv.simulate.scheme(n_patients=150, n_genes=400, random_state=0)
    ranking = osv.ACPRAFT().fit(sample.X, sample.y).rank_features(by)
    assert (sample.effects[ranking.index[:32]] != 0).mean() > 0.8
    assert ranking["rank"].tolist() == list(range(1, 401))


@pytest.mark.parametrize("screen", [None, "saft"])
def test_noise_is_not_found_significant(cohort, screen):
    """The genes are independent of survival; age is not."""
    models = [
        osv.ACPRAFT(screen=screen, covariates=["age"]).fit(*cohort(60, 150, signal=0, seed=seed))
        for seed in range(30)
    ]
    assert sum(model.global_p_ < 0.05 for model in models) <= 3
    assert min(model.slope_ for model in models) == 0
    assert np.median([model.summary().loc["age", "p"] for model in models]) < 0.01


def test_a_useless_index_gives_everyone_one_curve_but_still_ranks(cohort):
    samples = (cohort(60, 150, signal=0, seed=seed) for seed in range(30))
    fits = ((osv.ACPRAFT().fit(X.iloc[:, :-1], y), X) for X, y in samples)
    model, X = next(fit for fit in fits if fit[0].slope_ == 0)
    assert np.ptp(model.predict_survival_function(X, return_array=True), axis=0).max() == 0
    assert_array_equal(np.argsort(model.predict(X)), np.argsort(-model.prognostic_index(X)))


@pytest.mark.parametrize(
    "settings", [{}, {"imputation": "in-sample"}, {"screen": "cox"}, {"average": False, "error": "weibull"}]
)
@pytest.mark.parametrize("refit", ["all", "survival"])
def test_a_replicate_of_unit_weights_is_the_fit(cohort, settings, refit):
    X, y = cohort()
    model, times = osv.ACPRAFT(covariates=["age"], **settings).fit(X, y), np.array([0.5, 1.5])
    plan = model._bootstrap_plan(X, y, refit, CurveRequest(X[:3], times))
    replicate = pickle.loads(pickle.dumps(plan.refit))(np.ones(len(y)))
    assert_allclose(replicate.estimates, model.summary()["coef"])
    assert_allclose(replicate.survival, model.predict_survival_function(X[:3], times, return_array=True))
    if refit == "all":
        assert_allclose(replicate.shrunken["coef"][:, 0], model.coef_)


def test_bootstrap(fitted):
    model, X, y = fitted
    result = osv.bootstrap(model, X[:200], y[:200], n_resamples=60, random_state=0)
    assert_allclose(result.summary()["se"], model.summary()["se"], rtol=0.35)
    assert len(result.stability("vip")) == len(model.vip_)


def test_saved_model_predicts_the_same(fitted, tmp_path):
    model, X, _ = fitted
    osv.save(model, tmp_path / "model.npz")
    loaded = osv.load(tmp_path / "model.npz")
    assert_array_equal(loaded.predict_time(X[:9]), model.predict_time(X[:9]))
    assert loaded.summary().equals(model.summary())


def test_copies_of_a_patient_share_a_fold(cohort):
    X, y = cohort(100)
    rows = np.r_[:100, :20]
    folds = osv.ACPRAFT(covariates=["age"]).fit(X.iloc[rows], y[rows]).held_out_["fold"].to_numpy()
    assert_array_equal(folds[100:], folds[:20])
    assert np.bincount(folds[:100]).tolist() == [20] * 5


def test_the_bootstrap_of_a_useless_index_agrees_with_the_summary():
    rng = np.random.default_rng(0)
    cohorts = (
        (rng.standard_normal((150, 50)), osv.make_outcome(rng.random(150), [1] * 150)) for _ in range(9)
    )
    model, X, y = next((fit, X, y) for X, y in cohorts if (fit := osv.ACPRAFT().fit(X, y)).slope_ == 0)
    row = osv.bootstrap(model, X, y, n_resamples=300, refit="survival", random_state=0).summary().iloc[-1]
    assert (row["lower"], row["p"]) == (0, 1)
    assert row["upper"] == pytest.approx(model.summary()["upper"].iloc[-1], rel=0.3)


def test_a_site_that_shifts_the_genes_but_not_survival_is_seldom_significant():
    rng, p = np.random.default_rng(0), []
    for _ in range(400):
        signal, site, (loadings, shift) = (
            rng.normal(size=100),
            rng.integers(2, size=100),
            rng.normal(size=(2, 200)),
        )
        shift -= loadings * (shift @ loadings) / (loadings @ loadings)
        genes = np.outer(signal, loadings / 2) + np.outer(site, 2 * shift) + rng.normal(size=(100, 200))
        y = osv.make_outcome(np.exp(-0.7 * signal) * rng.weibull(1.4, 100), [1] * 100)
        p.append(osv.ACPRAFT(covariates=[0]).fit(np.column_stack([site, genes]), y).summary()["p"].iloc[0])
    assert np.mean(np.less(p, 0.05)) <= 0.08
