"""The fit against refitting, and the separation of its folds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import rankdata
from transcriptions import continuum
from transcriptions import cpr_aft as plain

import omicsurv as osv
from omicsurv.foundations.outcome import check_outcome
from omicsurv.foundations.redundancy import independent_columns
from omicsurv.models.aft.fitting import fit_aft
from omicsurv.models.cpr_aft import training
from omicsurv.models.cpr_aft.response import RankScores
from omicsurv.models.screening import screen_genes


def standardised(X):
    return ((X - X.mean()) / X.std()).to_numpy()


def test_cpraft_is_continuum_regression_of_log_time(cohort):
    X, y = cohort()
    model = osv.CPRAFT(0.75, covariates=["age"]).fit(X, y)
    regression = osv.ContinuumRegression(0.75, max_components=8, covariates=["age"]).fit(X, np.log(y["time"]))
    assert model.n_components_ == regression.n_components_
    assert_allclose(model.press_.loc[0.75], regression.press_)
    assert_allclose(model.coef_, regression.coef_)
    assert_allclose(model.vip_, regression.vip_)
    assert_allclose(model.prognostic_index(X), regression.predict(X))
    assert_allclose(model.r_squared_.loc[0.75, model.n_components_], regression.score(X, np.log(y["time"])))


def test_the_published_algorithm(cohort):
    X, y = cohort(30, 40)
    model = osv.ACPRAFT([0.25, 0.5, 0.75], max_components=4, error="lognormal")
    model.set_params(imputation="in-sample", average=False).fit(X, y)
    press, omega = plain.in_sample(standardised(X), y, [0.25, 0.5, 0.75], 4)
    assert_allclose(model.press_, press, rtol=1e-6)
    assert_allclose(model.coef_ * X.std(), omega, atol=1e-7)
    assert model.weights_.loc[model.alpha_, model.n_components_] == 1


def test_cross_fitted_imputation(cohort):
    X, y = cohort(40, 60)
    model = osv.ACPRAFT(0.5, 2, error="lognormal", average=False, covariates=["age"]).fit(X, y)
    genes = X.drop(columns="age")
    omega = plain.cross_fitted(standardised(genes), X[["age"]].to_numpy(), y, 0.5, 2)
    assert_allclose(model.coef_ * genes.std(), omega, atol=1e-7)
    assert model.press_ is None


def test_without_censoring_there_is_nothing_to_adjust(cohort):
    X, y = cohort(censoring=0)
    assert_allclose(osv.ACPRAFT(average=False).fit(X, y).coef_, osv.CPRAFT().fit(X, y).coef_)


def test_the_default_averages_the_grid_on_rank_scores_and_unique_scales(cohort):
    X, y = cohort(31, 50, censoring=0)
    model, Z = osv.ACPRAFT([0.4, 0.6], max_components=3).fit(X, y), standardised(X)
    shared = ((np.linalg.svd(Z)[0][:, :3].T @ Z) ** 2).sum(axis=0) / 30
    Z = Z / np.sqrt(1.05 - shared)
    scores = rankdata(y["time"]) * np.log(y["time"]).std() / np.arange(31).std()

    def omegas(rows):
        return np.hstack([continuum.fit(Z[rows], scores[rows], alpha, 3)[0] for alpha in (0.4, 0.6)])

    others = ~np.eye(31, dtype=bool)
    index = np.array([(Z[i] - Z[rest].mean(axis=0)) @ omegas(rest) for i, rest in enumerate(others)])
    size, centred = np.linalg.norm(index, axis=0), scores - scores.mean()
    correlation = np.maximum(centred @ index, 0) / size / np.linalg.norm(centred)
    shares = (1 - correlation**2) ** (-31 / 16) / [1, 2, 3, 1, 2, 3]
    shares /= shares.sum()
    assert_allclose(model.weights_.to_numpy().ravel(), shares)
    omega = omegas(slice(None)) @ (shares / size) * (shares @ size)
    assert_allclose(model.coef_ * X.std() * np.sqrt(1.05 - shared), omega, atol=1e-10)


def test_rank_scores_by_hand():
    # Kaplan-Meier puts 1/4 at 0, 3/8 at 2 and 3/8 beyond: mid-ranks of 2, 7 and 13 sixteenths.
    log_time, event, nothing = np.arange(4.0), np.array([True, False, True, False]), np.empty((4, 0))
    scores = RankScores(log_time, event, np.ones(4)).imputed(fit_aft(nothing, log_time, event), nothing)
    assert_allclose((scores - scores[0]) / (scores[3] - scores[0]), (np.array([2, 10, 7, 13]) - 2) / 11)
    assert scores.mean() == pytest.approx(15 / 8)


def test_many_events_are_summed_in_steps(cohort, monkeypatch):
    y, nothing = cohort(1000, 1)[1], np.empty((1000, 0))
    outcome = np.log(y["time"]), y["event"]
    fit = fit_aft(nothing, *outcome)
    coarse = RankScores(*outcome, np.ones(1000)).imputed(fit, nothing)
    monkeypatch.setattr("omicsurv.models.cpr_aft.response.LEVELS", 100_000)
    assert_allclose(coarse, RankScores(*outcome, np.ones(1000)).imputed(fit, nothing), atol=0.05)


@pytest.mark.parametrize("screen", [None, "cox"])
@pytest.mark.parametrize("imputation", ["cross-fitted", "in-sample"])
def test_a_fold_does_not_see_its_own_outcomes(cohort, screen, imputation):
    X, y = cohort()
    model = osv.ACPRAFT(screen=screen, imputation=imputation)
    before = model.fit(X, y).held_out_
    # Folds are dealt by rank, so a change that keeps the ranks keeps the folds.
    last = np.argmax(np.where(y["event"], 0, y["time"]))
    y["time"][last] *= 50
    after, own = model.fit(X, y).held_out_, before["fold"] == before["fold"][last]
    assert_allclose(after["index"][own], before["index"][own], atol=1e-12)
    assert not np.allclose(after["index"][~own], before["index"][~own], atol=1e-4)


@pytest.mark.parametrize("method", ["saft", "concordance", "cox"])
def test_screening_is_redone_in_the_inner_folds(cohort, method):
    X, y = cohort(60, 150)
    model, Z = osv.CPRAFT(0.5, max_components=3, screen=method).fit(X, y), standardised(X)

    def kept(rows):
        p = screen_genes(Z[rows], check_outcome(y[rows]), None, method).p
        return (p < 0.05) | (rankdata(p) <= 20)

    press, log_time = np.zeros(3), np.log(y["time"])
    for fold in range(5):
        out = (model.held_out_["fold"] == fold).to_numpy()
        genes = Z[:, kept(~out)]
        coef, intercept, _ = continuum.fit(genes[~out], log_time[~out], 0.5, 3)
        press += ((log_time[out, None] - genes[out] @ coef - intercept) ** 2).sum(axis=0)
    assert_allclose(model.press_.loc[0.5], press)
    assert (model.selected_ == kept(slice(None))).all()
    assert ((model.coef_ != 0) == model.selected_).all()


def test_large_cohorts_tune_on_folds(cohort, monkeypatch):
    X, y = cohort(150, 30)
    exact = osv.ACPRAFT().fit(X, y)
    monkeypatch.setattr(training, "MAX_LEAVE_ONE_OUT", 50)
    model = osv.CPRAFT(0.5, max_components=3).fit(X, y)
    folds = model.held_out_["fold"].to_numpy()
    assert_allclose(
        model.press_.loc[0.5], continuum.press(standardised(X), np.log(y["time"]), 0.5, 3, folds=folds)
    )
    assert np.corrcoef(osv.ACPRAFT().fit(X, y).predict(X), exact.predict(X))[0, 1] > 0.99


def test_redundant_columns_are_dropped_for_the_weighted_patients():
    values = np.array([[1.0, 2, 0, 5], [2, 4, 0, 1], [3, 6, 0, 4], [9, 0, 1, 0]])
    assert independent_columns(values, np.array([1.0, 1, 1, 0])).shape == (4, 2)
