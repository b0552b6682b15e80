import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import omicsurv as osv
from omicsurv.foundations.kaplan_meier import risk_table
from omicsurv.foundations.outcome import check_outcome


@pytest.mark.parametrize(
    "status",
    [[1, 0], [1.0, 0.0], [True, False], ["TRUE", "false"], ["Dead", " alive "], ["1:DECEASED", "0:LIVING"]],
)
def test_spellings_of_the_status(status):
    assert osv.make_outcome([3, 4], status).tolist() == [(True, 3.0), (False, 4.0)]


def test_an_ambiguous_status_is_refused_until_the_event_is_named():
    with pytest.raises(ValueError, match=r"2, 1.*event_value"):
        osv.make_outcome([3, 4], [2, 1])
    assert_array_equal(osv.make_outcome([3, 4], [2, 1], event_value=2)["event"], [True, False])


@pytest.mark.parametrize(
    ("time", "status", "message"),
    [
        ([1, -1], [1, 1], "negative"),
        ([1, np.nan], [1, 1], "missing"),
        ([1, 2], [1, None], "status is missing"),
    ],
)
def test_a_refusal_names_the_patient(time, status, message):
    with pytest.raises(ValueError, match=f"{message}.*second"):
        osv.make_outcome(*(pd.Series(values, index=["first", "second"]) for values in (time, status)))


@pytest.mark.parametrize(
    ("status", "event_value", "message"),
    [
        (["DOD", "DOC"], ["DOD", "DCO"], "never equals 'DCO'"),
        *(
            (["Dead", word], "Dead", "status is missing")
            for word in ("", "n.a.", "[Not Available]", "Unknown")
        ),
        (["1:Alive", "0:Dead"], None, "event_value"),
    ],
)
def test_no_status_is_censored_by_mistake(status, event_value, message):
    with pytest.raises(ValueError, match=message):
        osv.make_outcome([3, 4], status, event_value=event_value)


def test_a_contradictory_status_can_be_named():
    assert osv.make_outcome([3, 4], ["1:Alive", "0:Dead"], event_value="0:Dead")["event"].tolist() == [
        False,
        True,
    ]


def test_columns_in_two_orders_are_refused():
    with pytest.raises(ValueError, match="order"):
        osv.make_outcome(pd.Series({"a": 1, "b": 2}), pd.Series({"b": 1, "a": 0}))


def test_a_plain_array_is_refused_with_advice():
    with pytest.raises(ValueError, match="make_outcome"):
        check_outcome(np.ones((3, 2)))


def test_time_zero_is_placed_at_half_the_smallest_time():
    outcome = check_outcome(osv.make_outcome([0, 0, 4, 6], [1, 0, 1, 0]))
    assert_allclose(np.exp(outcome.log_time()), [2, 2, 4, 6])
    assert_array_equal(outcome.informative, [True, False, True, True])


def test_kaplan_meier_worked_by_hand():
    time, event = np.array([1.0, 2, 2, 3, 4]), np.array([True, True, False, False, True])
    table = risk_table(time, event)
    assert_allclose(table.survival([0.5, 1, 2.5, 4]), [1, 4 / 5, 3 / 5, 0])
    assert_allclose(table.cumulative_hazard([2]), [1 / 5 + 1 / 4])
    assert_allclose(table.censoring_survival([2, 3]), [2 / 3, 1 / 3])
    assert_array_equal(table.number_at_risk([0, 2, 5]), [5, 4, 0])
    counts = np.array([2, 1, 3, 0, 1])
    repeated = risk_table(time.repeat(counts), event.repeat(counts))
    assert_allclose(risk_table(time, event, counts * 1.0).survival(time), repeated.survival(time))
