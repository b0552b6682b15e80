import _thread
import signal
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import omicsurv as osv
from omicsurv.foundations.outcome import check_outcome
from omicsurv.models.screening import METHODS, screen_genes
from omicsurv.models.screening.gene_models import OddsModel
from omicsurv.models.screening.patients import gather_patients, run_loop
from omicsurv.models.screening.score_test import pearson_p

COVARIATES = ["age", "stage"]


@pytest.mark.parametrize("method", METHODS)
def test_finds_the_gene_with_an_effect(cohort, method):
    table = osv.screen(*cohort, method, COVARIATES)
    assert list(table) == ["coef", "se", "p", "q", "q_bh", "status"]
    assert list(table.index[table["q"] < 0.01]) == ["g0"]
    assert table.loc["g0", "coef"] == pytest.approx(-1 if method == "saft" else 1, abs=0.3)
    wald = osv.screen(*cohort, method, COVARIATES, test="wald")
    assert_allclose(wald["p"], 2 * stats.norm.sf(abs(table["coef"] / table["se"])))
    assert stats.spearmanr(table["p"], wald["p"]).statistic > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_repeats_or_drops_its_patient(cohort, method):
    X, y = cohort
    genes, age, outcome = X.iloc[:, :40].to_numpy(), X[["age"]].to_numpy(), check_outcome(y)
    weights = np.random.default_rng(0).integers(0, 3, len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    weighted = screen_genes(genes, outcome, age, method, weights)
    repeated = osv.screen(X.drop(columns="stage").iloc[rows], y[rows], method, "age")
    assert_allclose(weighted.p, repeated["p"], 1e-9)
    assert np.sign(weighted.statistic[0]) == np.sign(repeated["coef"].iloc[0])
    with pytest.raises(ValueError, match="whole number"):
        screen_genes(genes, outcome, age, method, weights / 2)


@pytest.mark.parametrize("method", METHODS)
def test_a_gene_that_fails_stops_nothing(cohort, method):
    X, y = cohort
    broken = X.assign(
        g1=3.0, g2=2 * X["age"] + 1, g3=(~y["event"] & (y["time"] > np.median(y["time"]))) * 1.0
    )
    with pytest.warns(UserWarning, match="constant|could not be fitted"):
        table = osv.screen(broken, y, method, COVARIATES)
    assert list(table["status"][1:3]) == ["constant", "collinear"]
    assert table.iloc[1:3, :5].isna().all(axis=None)
    # No carrier of g3 dies, so its hazard ratio is 0. The score test needs no estimate.
    assert table.loc["g3", "status"] == "infinite"
    assert np.isnan(table.loc["g3", "coef"])
    assert table.loc["g3", "p"] < 1e-3
    assert_allclose(table.iloc[4:, :3], osv.screen(X, y, method, COVARIATES).iloc[4:, :3], 1e-9)


def test_require_fit_withholds_the_genes_that_fail_the_check(cohort):
    X, y = cohort
    y = osv.make_outcome(y["time"] * np.exp(X["g1"].to_numpy() ** 2), y["event"])
    table, plain = (
        osv.screen(X, y, "saft", COVARIATES, require_fit=True),
        osv.screen(X, y, "saft", COVARIATES),
    )
    assert_allclose(table["p_fit"], osv.check_models(X, y, COVARIATES, models="aft")["p_aft"])
    kept = table["p_fit"] >= 0.05
    assert kept.mean() > 0.8
    assert not kept["g1"]
    assert (table["status"] == np.where(kept, "ok", "misfit")).all()
    assert_allclose(table["p"], plain["p"].where(kept))


def test_one_time_for_everyone_still_compares_events_with_survivors(cohort):
    X, y = cohort
    y = osv.make_outcome(np.ones(len(y)), y["event"])
    assert osv.screen(X, y, "cox", COVARIATES)["p"].idxmin() == "g0"
    with pytest.raises(ValueError, match="same time"):
        osv.screen(X, y, "saft", COVARIATES)


def test_gene_transform(cohort):
    X, y = cohort
    logged = X.iloc[:, :40] + 8
    assert_allclose(
        osv.screen(2**logged - 1, y, gene_transform="log2")["se"], osv.screen(logged, y)["se"], 1e-6
    )


@pytest.mark.parametrize(
    "settings", [{"method": "lasso"}, {"test": "t"}, {"n_jobs": 0}, {"method": "cox", "require_fit": True}]
)
def test_bad_settings_are_refused(cohort, settings):
    with pytest.raises(ValueError, match=list(settings)[-1]):
        osv.screen(*cohort, covariates=COVARIATES, **settings)


@pytest.mark.parametrize("law", [stats.norm(), stats.t(12), stats.gamma(9), stats.beta(20, 30)])
def test_pearson_tails_match_known_laws(law):
    tails = np.array([0.4, 0.025, 1e-3, 1e-6])
    skewness, kurtosis = (np.full(4, value) for value in law.stats("sk"))
    assert_allclose(pearson_p((law.isf(tails) - law.mean()) / law.std(), skewness, kurtosis), 2 * tails, 0.03)


def test_ctrl_c_stops_a_long_screen(request):
    # A test run in the background starts with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    rng = np.random.default_rng(0)
    y = osv.make_outcome(rng.exponential(size=1000), rng.random(1000) < 0.7)
    endless = np.broadcast_to(rng.standard_normal((1000, 1)), (1000, 400_000))
    model = OddsModel(gather_patients(check_outcome(y), None))
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        run_loop(model.check(endless), endless.shape[1])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", METHODS)
def test_a_real_cohort_with_extreme_outliers(data, method):
    folder = data / "tcga_hnsc"
    files = folder / "expression.tsv.gz", folder / "clinical.tsv"
    X, y = osv.read_cohort(*files, time="time", event="event", columns=["age"])
    table = osv.screen(X.drop(columns=X.columns.drop("age")[300:]), y, method, "age")
    assert table["p"].between(0, 1).all()
    assert (table["status"] == "ok").mean() > 0.95
