"""Each figure shows the numbers of its table, and those agree with the models and with hand-worked cases."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import omicsurv as osv
from omicsurv import plots

pytestmark = pytest.mark.filterwarnings("ignore::omicsurv.foundations.errors.Notice")


@pytest.fixture
def ax():
    return Figure().subplots()


@pytest.fixture(scope="module")
def cohort():
    return osv.simulate.example_cohort(200, 100, random_state=0)


@pytest.fixture(scope="module")
def factor(cohort):
    model = osv.FactorSurvival(strata="subtype", covariates=["age"], gene_sets=cohort.gene_sets)
    return model.fit(cohort.X, cohort.y)


@pytest.fixture(scope="module")
def acpr(cohort):
    return osv.ACPRAFT(covariates=["age", "subtype"]).fit(cohort.X, cohort.y)


def labels(texts):
    return [text.get_text() for text in texts]


def test_every_plot_has_a_table():
    figures = {name for name in plots.__all__ if not name.endswith("_table")}
    assert {f"{name}_table" for name in figures} == set(plots.__all__) - figures


def test_numbers_at_risk_count_those_who_reach_the_tick(ax):
    y = osv.make_outcome([1, 2, 3], [1, 0, 1])
    assert plots.kaplan_meier(y, ticks=[0, 2, 2.5, 9], ax=ax) is ax
    assert labels(ax.texts) == ["Number at risk", "all", "3", "2", "1"]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0, 1], [1, 2 / 3], [3, 0]])
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[2, 2 / 3]])


def test_risk_groups_go_from_low_to_high_and_keep_ties_together():
    y = osv.make_outcome([6, 5, 4, 3, 2, 1], [1] * 6)
    times = plots.risk_groups_table(y, [0, 1, 2, 3, 4, 5]).groupby("group", sort=False)["time"].agg(list)
    assert list(times.items()) == [("low risk", [5, 6]), ("middle", [3, 4]), ("high risk", [1, 2])]
    assert plots.risk_groups_table(y, [0, 0, 0, 0, 1, 1])["group"].value_counts().tolist() == [4, 2]
    assert set(plots.risk_groups_table(y, np.zeros(6))["group"]) == {"all"}


def test_a_new_figure_is_made_without_axes():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    pyplot.switch_backend("agg")
    ax = plots.risk_groups(osv.make_outcome([1, 2, 3, 4], [1, 1, 0, 1]), [4, 3, 2, 1], 2)
    ax.figure.canvas.draw()
    assert all(text.get_window_extent().y0 >= 0 for text in ax.texts)
    pyplot.close(ax.figure)


def test_names_are_not_formulas(ax):
    names = [r"$\oops$", "_hidden"]
    plots.kaplan_meier(osv.make_outcome([1, 2], [1, 1]), names, ax=ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert len(ax.get_legend().get_texts()) == 2


def test_hazards_are_the_predicted_ones(cohort, factor, ax):
    patient = cohort.X.iloc[[0]]
    table = plots.hazard_by_time_table(factor, factor.transform(patient)[0, 0])
    own = table[table["stratum"] == patient["subtype"].item()]
    expected = factor.predict_cumulative_hazard_function(patient, own["time"], return_array=True)[0]
    np.testing.assert_allclose(own["cumulative_hazard"], expected)
    plots.hazard_by_index(factor, 1000, ax=ax)
    assert labels(ax.get_legend().get_texts()) == ["basal", "luminal", "mesenchymal"]
    assert all(line.get_ydata()[-1] > line.get_ydata()[0] for line in ax.lines)


def test_contours(factor, ax):
    assert (np.diff(plots.hazard_contours_table(factor, "basal"), axis=1) >= 0).all()
    assert plots.hazard_contours(factor, "basal", ax=ax).texts
    with pytest.raises(ValueError, match="one of basal, luminal, mesenchymal"):
        plots.hazard_contours(factor)


def test_heat_map_leads_with_the_active_pathways(factor, ax):
    table = plots.pathway_heatmap_table(factor, "luminal", 4)
    assert set(table.index) == {"proliferation", "immune response", "stroma", "hypoxia"}
    plots.pathway_heatmap(factor, "luminal", 4, ax=ax)
    assert labels(ax.get_yticklabels()) == list(table.index)
    np.testing.assert_array_equal(ax.collections[0].get_array(), table)


def test_coefficients(factor, ax):
    summary = factor.summary(0.9)
    plots.coefficients(factor, 0.9, ax=ax)
    np.testing.assert_allclose(
        np.array(ax.collections[0].get_segments())[:, :, 0], summary[["lower", "upper"]]
    )
    assert labels(ax.get_yticklabels()) == list(summary.index)


def test_a_term_without_an_interval_is_set_apart(ax):
    plots.coefficients(pd.DataFrame({"coef": [1, 9], "lower": [0, np.nan], "upper": [2, np.nan]}), ax=ax)
    assert {line.get_marker(): list(line.get_xdata()) for line in ax.lines[1:]} == {"o": [1], "x": [9]}
    assert labels(ax.get_legend().get_texts()) == ["interval withheld"]


def test_every_search_marks_one_choice(factor):
    assert {"n_factors", "penalty", "pooling", "pathway_weight", "smoothing"} <= factor.tuning_.keys()
    for setting in factor.tuning_:
        assert plots.tuning_table(factor, setting)["chosen"].sum() == 1, setting
        assert len(plots.tuning(factor, setting, ax=Figure().subplots()).lines[1].get_xdata()) == 1


def test_press_rings_the_best_model(cohort, acpr, ax):
    ring = plots.press(acpr, ax=ax).lines[-1].get_xydata()
    assert ring.tolist() == [[acpr.n_components_, acpr.press_.loc[acpr.alpha_, acpr.n_components_]]]
    regression = osv.ContinuumRegression().fit(cohort.X.iloc[:, :30], cohort.X["age"])
    np.testing.assert_array_equal(plots.press_table(regression).loc[0.5], regression.press_)


def test_vip(acpr, ax):
    assert labels(plots.vip(acpr, 5, ax=ax).get_yticklabels()) == list(acpr.rank_features().index[:5])


def test_volcano_names_only_discoveries(ax):
    screen = pd.DataFrame(
        {"coef": [1, -2, 0.1, np.nan], "p": [1e-3, 0, 0.1, np.nan], "q": [0.01, 0, 0.3, np.nan]}, list("abcd")
    )
    assert labels(plots.volcano(screen, ax=ax).texts) == ["b", "a"]
    np.testing.assert_allclose(ax.lines[0].get_xydata(), [[0.1, 1]])
    assert plots.p_values_table(screen)["genes"].tolist()[:3] == [2, 0, 1]


def test_curves_with_and_without_bands(cohort, acpr, ax):
    patients, times = cohort.X.iloc[:2], [0, 500, 1000]
    result = osv.bootstrap(
        acpr, cohort.X, cohort.y, n_resamples=5, curves_for=patients, times=times, random_state=0
    )
    plain = plots.survival_curves_table(acpr, patients, times)
    pd.testing.assert_frame_equal(
        plots.survival_curves_table(result)[plain.columns], plain, check_dtype=False
    )
    assert len(plots.survival_curves(result, ax=ax).collections) == 2


def test_roc_and_calibration_by_hand(ax):
    y = osv.make_outcome([1, 2, 3, 4], [1, 1, 1, 1])
    plots.roc(y, {"right": [4, 3, 2, 1], "mixed": [4, 2, 3, 1]}, 2.5, ax=ax)
    assert labels(ax.get_legend().get_texts()) == ["right: AUC 1.00", "mixed: AUC 0.75"]
    points = plots.calibration(y, [0.2, 0.4, 0.8, 0.9], 1.5, 2, ax=Figure().subplots()).lines[0]
    np.testing.assert_allclose(points.get_xydata(), [[0.3, 0.5], [0.85, 1]])


def test_split_scores(cohort, acpr, ax):
    evaluation = osv.evaluate(acpr, cohort.X, cohort.y, n_splits=2)
    expected = evaluation.scores[["concordance", "clinical_concordance"]]
    np.testing.assert_array_equal(plots.split_scores_table(evaluation), expected)
    assert labels(plots.split_scores(evaluation, ax=ax).get_yticklabels()) == ["ACPRAFT", "clinical alone"]


@pytest.mark.parametrize("plot", [plots.vip, plots.press, plots.hazard_by_time, plots.pathway_heatmap])
def test_a_model_without_the_numbers_is_refused(plot):
    with pytest.raises(ValueError, match="needs a fitted"):
        plot(osv.ACPRAFT())
