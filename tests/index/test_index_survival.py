import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from support import reference_cohort, reference_values

import omicsurv as osv
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.simulate import index_design

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.FitWarning")


def fits(name, count, **settings):
    for seed in range(count):
        cohort = index_design(name, random_state=seed)
        yield cohort, osv.IndexSurvival(**settings).fit(cohort.X, cohort.y)


def stratified_cohort(seed, n=500):
    """x2 has no effect, but differs between strata whose baseline hazards differ too."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n)
    x = rng.standard_normal((n, 3)) + np.outer(group, [0, 1.5, 0])
    time = rng.exponential(size=n) * np.exp(-0.8 * x[:, 0] + 0.5 * x[:, 2] - group)
    limit = rng.exponential(size=n)
    X = pd.DataFrame(x, columns=["x1", "x2", "x3"]).assign(group=np.array(["a", "b", "c"])[group])
    return X, osv.make_outcome(np.minimum(time, limit), time <= limit)


def test_scenario_1_is_recovered_from_the_data_alone():
    angles = [cohort.angle(model.coef_) for cohort, model in fits("scenario 1", 40)]
    assert np.median(angles) <= 8 / 3
    assert max(angles) <= 10


@pytest.mark.parametrize(("name", "most"), [("u shape", 56 / 3), ("spread", 15), ("proportional", 9)])
def test_other_links_are_found_with_one_index(name, most):
    results = list(fits(name, 10))
    assert np.median([cohort.angle(model.coef_) for cohort, model in results]) <= most
    assert sum(model.n_indices_ == 1 for _, model in results) >= 9
    assert all(model.global_p_ < 0.05 for _, model in results)


def test_two_indices_are_chosen_and_tested_jointly():
    for cohort, model in fits("two indices", 4):
        assert model.n_indices_ == 2
        assert cohort.angle(model.coef_) < 20
    assert {"vic", "criterion"} <= set(model.tuning_["n_indices"])
    assert {"coef", "coef_2", "se_2", "p"} <= set(model.summary())
    assert_allclose(np.cov(model.transform(cohort.X).T, bias=True), np.eye(2), atol=1e-8)
    relative = model.summary(reference=["x1", "x2"])
    assert_allclose(relative[["coef", "coef_2"]][:2], np.eye(2))


def test_nothing_is_significant_when_nothing_predicts():
    cohorts = [index_design("null", 100, random_state=seed) for seed in range(300)]
    models = [osv.IndexSurvival(n_indices=1, bandwidth=3).fit(cohort.X, cohort.y) for cohort in cohorts]
    assert np.mean([model.global_p_ < 0.05 for model in models]) <= 0.07
    assert (models[0].summary()["p"] >= models[0].global_p_).all()


def test_intervals_cover_the_truth():
    covered = []
    for cohort, model in fits("proportional", 60, n_indices=1, bandwidth=3):
        table, truth = model.summary(), cohort.coef[:, 0] / np.linalg.norm(cohort.coef)
        covered.append((table["lower"] <= truth) & (truth <= table["upper"]))
    assert 0.9 <= np.mean(covered) <= 0.99


def test_strata_do_not_confound_a_covariate():
    model = osv.IndexSurvival(n_indices=1, bandwidth=3, strata="group")
    assert abs(np.mean([model.fit(*stratified_cohort(seed)).coef_[1, 0] for seed in range(20)])) < 0.04


def test_the_index_has_unit_variance_and_points_to_risk():
    cohort, model = next(fits("proportional", 1))
    index = model.transform(cohort.X)[:, 0]
    assert_allclose([index.mean(), index.std()], [0, 1], atol=1e-9)
    assert np.corrcoef(index, model.predict(cohort.X))[0, 1] > 0.9
    table = model.summary(reference="x1")
    assert_allclose(table["coef"], model.coef_[:, 0] / model.coef_[0, 0])
    assert table.loc["x1", "se"] == 0


@pytest.mark.parametrize("name", ["scenario 1", "u shape", "proportional"])
def test_risks_of_new_patients_are_calibrated(name):
    new, slopes = index_design(name, 5000, random_state=99), []
    horizon = np.median(new.y["time"][new.y["event"]])
    for _, model in fits(name, 5):
        risk = 1 - model.predict_survival_function(new.X, [horizon], return_array=True)[:, 0]
        slopes.append(np.polyfit(risk, new.event_time <= horizon, 1)[0])
    assert 0.8 <= np.mean(slopes) <= 1.25


def test_the_risk_is_minus_the_restricted_mean():
    cohort = index_design("u shape", 200, random_state=0)
    model = osv.IndexSurvival().fit(cohort.X, cohort.y)
    times = (np.arange(20_000) + 0.5) * model.tau_ / 20_000
    curves = model.predict_survival_function(cohort.X[:5], times, return_array=True)
    assert_allclose(model.predict(cohort.X[:5]), -curves.mean(axis=1) * model.tau_, rtol=1e-3)


def test_without_an_effect_the_curves_average_to_kaplan_meier():
    cohort, model = next(fits("null", 1))
    times = np.quantile(cohort.y["time"], [0.2, 0.5, 0.8])
    curves = model.predict_survival_function(cohort.X, times, return_array=True)
    assert_allclose(
        curves.mean(axis=0), risk_table(cohort.y["time"], cohort.y["event"]).survival(times), atol=0.01
    )


def test_a_small_stratum_without_events_borrows_its_hazard():
    X, y = stratified_cohort(0)
    X.loc[np.flatnonzero(~y["event"])[:10], "group"] = "normal-like"
    with pytest.warns(UserWarning, match="normal-like have no event"):
        table = osv.IndexSurvival(strata="group").fit(X, y).hazard_table(indices=[0])
    last = table.groupby("stratum")["cumulative_hazard"].max()
    assert np.isfinite(table[["cumulative_hazard", "hazard"]]).all(axis=None)
    assert 0 < last["normal-like"] < last["c"]
    assert last["a"] < last["b"] < last["c"]


def test_the_published_equations_recover_scenario_1():
    settings = {"n_indices": 1, "bandwidth": 1, "equations": "published"}
    assert np.median([cohort.angle(model.coef_) for cohort, model in fits("scenario 1", 10, **settings)]) <= 4


def test_a_large_cohort_is_fitted_on_the_grid():
    cohort = index_design("scenario 1", 20_000, random_state=0)
    model = osv.IndexSurvival().fit(cohort.X, cohort.y)
    assert model.converged_
    assert cohort.angle(model.coef_) < 1
    assert np.isfinite(model.predict(cohort.X[:10])).all()


@pytest.mark.parametrize("settings", [{"n_indices": 6}, {"bandwidth": 0}, {"equations": "exact"}])
def test_bad_settings_are_refused_by_name(settings):
    cohort = index_design("proportional", 50, random_state=0)
    with pytest.raises(ValueError, match=next(iter(settings))):
        osv.IndexSurvival(**settings).fit(cohort.X, cohort.y)


def cohort_driven_by(x, time, rng):
    limit = rng.uniform(0, 2, len(time))
    return x, osv.make_outcome(np.minimum(time, limit), time <= limit)


@pytest.mark.parametrize("n_terms", [2, 3, 4])
def test_few_terms_do_not_make_a_second_index_free(n_terms):
    rng, chosen = np.random.default_rng(n_terms), []
    for x in rng.standard_normal((20, 300, n_terms)):
        cohort = cohort_driven_by(x, rng.exponential(size=300) * np.exp(-0.7 * x[:, 0]), rng)
        chosen.append(osv.IndexSurvival().fit(*cohort).n_indices_)
    assert chosen.count(1) >= 18


@pytest.mark.parametrize(
    ("hazards", "share", "blur"), [("proportional", 0.15, 0), ("crossing", 0.15, 0), ("crossing", 0.4, 0.1)]
)
def test_noise_stays_insignificant_beside_a_binary_cause(hazards, share, blur):
    rng, tables = np.random.default_rng(0), []
    for x in rng.standard_normal((150, 1000, 5)):
        x[:, 0], noise = rng.random(1000) < share, rng.exponential(size=1000)
        time = (
            noise / (1 + 2.5 * x[:, 0]) if hazards == "proportional" else noise ** (0.6 + 1.4 * x[:, 0]) / 2
        )
        x[:, 0] += blur * rng.standard_normal(1000)
        tables.append(osv.IndexSurvival().fit(*cohort_driven_by(x, time, rng)).summary()[1:])
    noise_terms = pd.concat(tables)
    assert (noise_terms["p"] < 0.05).mean() <= 0.08
    assert noise_terms["coef"].std() < 0.1


def test_a_small_stratum_of_high_risk_keeps_its_own_curve():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((640, 3))).assign(group=np.repeat(["common", "rare"], [600, 40]))
    rare = (X["group"] == "rare").to_numpy()
    time = rng.exponential(size=640) / np.where(rare, 2, 0.08) * np.exp(-0.5 * X[0].to_numpy())
    model = osv.IndexSurvival(strata="group").fit(X, osv.make_outcome(np.minimum(time, 5), time < 5))
    times = np.array([0.5, 1, 2, 4])
    predicted = model.predict_survival_function(X[rare], times, return_array=True).mean(axis=0)
    assert_allclose(predicted, (time[rare, None] > times).mean(axis=0), atol=0.04)


def test_a_level_with_no_event_has_its_error_withheld():
    cohort = index_design("proportional", random_state=0)
    X = cohort.X.assign(rare=np.isin(np.arange(500), np.flatnonzero(~cohort.y["event"])[:5]))
    with pytest.warns(UserWarning, match="do not determine rare"):
        table = osv.IndexSurvival().fit(X, cohort.y).summary()
    assert table[["se", "lower", "upper", "p"]].isna().sum(axis=1).tolist() == [0, 0, 0, 0, 0, 4]


def test_an_infinite_bandwidth_gives_the_direction_of_coxph():
    X, y = reference_cohort("small")
    coef = np.array(reference_values("coxph")["small"]["efron"]["coef"])
    model = osv.IndexSurvival(bandwidth=np.inf).fit(X, y)
    assert_allclose(model.coef_[:, 0], coef / np.std(X @ coef), atol=2e-3)
    with pytest.raises(ValueError, match="one index"):
        osv.IndexSurvival(n_indices=2, bandwidth=np.inf).fit(X, y)


@pytest.mark.parametrize("curve", [np.square, np.exp, np.sign])
def test_a_curved_function_of_the_cause_is_not_taken_for_one(curve):
    rng, p = np.random.default_rng(0), []
    for x in rng.standard_normal((100, 300, 3)):
        x[:, 1] = curve(x[:, 0]) + 0.3 * x[:, 1]
        cohort = cohort_driven_by(x, rng.exponential(size=300) * np.exp(-0.8 * x[:, 0]), rng)
        p.append(osv.IndexSurvival().fit(*cohort).summary()["p"].iloc[1])
    assert np.mean(np.less(p, 0.05)) <= 0.12  # 5%, and three standard errors


def test_the_levels_of_a_stage_keep_their_spacing():
    rng, effects = np.random.default_rng(0), np.array([0, 0.5, 1.1, 2.2])
    stage = rng.choice(4, 4000, p=[0.2, 0.45, 0.25, 0.1])
    X = pd.DataFrame({"stage": pd.Categorical(stage), "noise": rng.standard_normal(4000)})
    model = osv.IndexSurvival().fit(
        *cohort_driven_by(X, rng.exponential(size=4000) / np.exp(effects[stage]), rng)
    )
    assert model.n_indices_ == 1
    assert_allclose(model.coef_[:3, 0], effects[1:] / effects[stage].std(), atol=0.25)
