import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import reference_cohort, reference_values

import omicsurv as osv
from omicsurv import metrics
from omicsurv.foundations.kaplan_meier import risk_table

# The law of censoring is 1 until time 2, 3/4 until time 4, and 3/8 until time 5.
Y = osv.make_outcome([1, 2, 3, 4, 5], [1, 0, 1, 0, 1])
RISK = [3.0, 0.0, 1.0, 2.0, 1.0]


def test_measures_by_hand():
    assert metrics.concordance_index(Y, RISK) == pytest.approx((4 + 0.5) / 6)
    assert metrics.uno_concordance(Y, RISK) == pytest.approx((4 + 0.5 * 16 / 9) / (4 + 2 * 16 / 9))
    assert metrics.uno_concordance(Y, RISK, horizon=3) == 1
    assert metrics.time_dependent_auc(Y, RISK, 3) == pytest.approx([(2 + 0.5 * 4 / 3) / (2 + 2 * 4 / 3)])
    brier = (0.1**2 + 4 / 3 * (0.5**2 + 0.4**2 + 0.2**2)) / 5
    assert metrics.brier_score(Y, [0.1, 0.9, 0.5, 0.6, 0.8], 3) == pytest.approx([brier])
    assert metrics.log_time_mse(Y, np.log([1, 9, 3, 9, 5]) + np.array([1, 0, 2, 0, 0])) == pytest.approx(
        5 / 3
    )


@pytest.mark.parametrize("cohort", ["small", "ties", "genf"])
def test_measures_match_scikit_survival(cohort):
    peer = pytest.importorskip("sksurv.metrics")
    X, everyone = reference_cohort(cohort)
    y, risk = everyone[::2], (0.5 * X["x2"] - X["x1"]).round(1).to_numpy()[::2]
    times = np.unique(np.quantile(y["time"], [0.2, 0.4, 0.6, 0.8]))
    survival = np.exp(-np.outer(np.exp(risk), times / times[-1]))
    close = pytest.approx
    assert metrics.concordance_index(y, risk) == close(
        peer.concordance_index_censored(y["event"], y["time"], risk)[0], abs=1e-13
    )
    for train in (y, everyone):
        assert metrics.uno_concordance(y, risk, times[-1], y_train=train) == close(
            peer.concordance_index_ipcw(train, y, risk, times[-1])[0], abs=1e-13
        )
        assert metrics.integrated_brier_score(y, survival, times, y_train=train) == close(
            peer.integrated_brier_score(train, y, survival, times), abs=1e-13
        )
        assert metrics.brier_score(y, survival, times, y_train=train) == close(
            peer.brier_score(train, y, survival, times)[1], abs=1e-13
        )
        for marker in (risk, 1 - survival):
            assert metrics.time_dependent_auc(y, marker, times, y_train=train) == close(
                peer.cumulative_dynamic_auc(train, y, marker, times)[0], abs=1e-13
            )


@pytest.mark.parametrize("cohort", ["small", "ties"])
def test_roc_curves_match_survivalroc(cohort):
    X, y = reference_cohort(cohort)
    for expected in reference_values("survivalROC")[cohort]:
        time, method = expected["predict_time"], expected["method"].lower()
        curve = metrics.roc_curve(y, -X["x1"], time, method=method)[::-1]
        assert_allclose(curve["threshold"], np.array(expected["cut_values"], dtype=float))
        assert_allclose(curve["true_positive_rate"], expected["tp"], atol=1e-12)
        assert_allclose(curve["false_positive_rate"], expected["fp"], atol=1e-12)
        assert_allclose(metrics.time_dependent_auc(y, -X["x1"], time, method=method), expected["auc"])


def test_weights_from_just_before_reproduce_kaplan_meier_under_ties():
    _, y = reference_cohort("ties")
    times = np.array([3.0, 7.0, 12.0])
    survival = risk_table(y["time"], y["event"]).survival(times)
    scores = metrics.brier_score(y, np.tile(survival, (len(y), 1)), times, just_before=True)
    assert_allclose(scores, survival * (1 - survival))


def test_unos_concordance_does_not_move_with_censoring_and_harrells_does():
    generator = np.random.default_rng(0)
    risk = generator.standard_normal(40_000)
    time, censoring = np.exp(generator.standard_normal(40_000) - risk), generator.exponential(0.8, 40_000)
    complete = osv.make_outcome(np.minimum(time, 2), time < 2)
    censored = osv.make_outcome(np.minimum(time, censoring), time < censoring)
    truth = metrics.concordance_index(complete, risk)
    assert metrics.uno_concordance(censored, risk, 2) == pytest.approx(truth, abs=0.005)
    assert metrics.concordance_index(censored, risk) > truth + 0.015


def test_true_probabilities_are_calibrated():
    generator = np.random.default_rng(0)
    rate = np.exp(generator.standard_normal(20_000))
    time, censoring = generator.exponential(1 / rate), generator.exponential(2, 20_000)
    y = osv.make_outcome(np.minimum(time, censoring), time < censoring)
    table = metrics.calibration_table(y, np.exp(-rate * 0.5), 0.5, level=0.999)
    assert table["patients"].tolist() == [4000] * 5
    assert table["predicted"].between(table["lower"], table["upper"]).all()
    assert (table["upper"] - table["lower"] < 0.06).all()


def test_calibration_limits_match_scikit_survival():
    peer = pytest.importorskip("sksurv.nonparametric")
    _, y = reference_cohort("ties")
    times, survival, limits = peer.kaplan_meier_estimator(y["event"], y["time"], conf_type="log-log")
    table = metrics.calibration_table(y, np.full(len(y), 0.5), times[5])
    assert_allclose(table[["observed", "lower", "upper"]], [[survival[5], *limits[:, 5]]])


def test_calibration_of_groups_with_no_survivor_no_follow_up_or_no_event():
    y = osv.make_outcome([1, 2, 1, 2, 5, 6], [1, 1, 1, 0, 0, 1])
    table = metrics.calibration_table(y, [0.1, 0.1, 0.5, 0.5, 0.9, 0.9], 3, n_groups=3)
    limit = 0.025**0.5
    assert_allclose(table[["observed", "lower", "upper"]], [[0, 0, 1 - limit], [np.nan] * 3, [1, limit, 1]])


@pytest.mark.parametrize(
    ("measure", "arguments", "message"),
    [
        (metrics.concordance_index, (Y, [1, 2]), "5 finite numbers"),
        (metrics.concordance_index, (Y, [1, 2, np.nan, 4, 5]), "5 finite numbers"),
        (metrics.concordance_index, (osv.make_outcome([1, 1], [1, 1]), [1, 2]), "No event comes before"),
        (metrics.uno_concordance, (Y, RISK, 0.5), "No event comes before"),
        (metrics.time_dependent_auc, (Y, RISK, [0.5]), "needs an event by then"),
        (metrics.time_dependent_auc, (Y, np.ones((5, 3)), [2, 3]), "3 columns"),
        (metrics.roc_curve, (Y, RISK, 5), "follow-up beyond"),
        (metrics.brier_score, (Y, RISK, 3), "probabilities"),
        (metrics.brier_score, (Y, np.ones((2, 5)), [2, 3]), "5 patients by 2"),
        (metrics.brier_score, (Y[:4], np.ones(4), 4), "Follow-up ends at 4"),
        (metrics.integrated_brier_score, (Y, np.ones(5), 3), "two different times"),
        (metrics.log_time_mse, (Y[[1, 3]], [0, 0]), "0 event"),
    ],
)
def test_undefined_measures_are_refused(measure, arguments, message):
    with pytest.raises(ValueError, match=message):
        measure(*arguments)
