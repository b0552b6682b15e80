import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omicsurv._kernels.smoothing import kernel_sums
from transcriptions.index import compiled, event_terms, gaussian, random_problem

from omicsurv._kernels.threads import computing


def terms(problem, **options):
    return compiled(**problem, **options).terms(problem["directions"])[1:3]


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("d", [1, 2, 3])
def test_terms_equal_the_formulas(variant, d, ties, published):
    problem = random_problem(101, 9, d, n_strata=3, ties=ties)
    problem["weights"] = np.random.default_rng(1).poisson(1.0, 101) * 0.75
    expected = event_terms(**problem, published=published)
    for ours, plain in zip(terms(problem, published=published), expected, strict=True):
        assert_allclose(ours, plain, atol=1e-10)


def test_two_patients_worked_by_hand(variant):
    # The later patient is censored at index 1; the other has the event at index 0. With k = exp(-1/2),
    # the hazard at u is K(u)/(K(u) + K(u - 1)), whose log has the slope -k/(1 + k) at 0.
    problem = {
        "x": np.array([[1.0, 4.0], [0.0, 2.0]]),
        "time": np.array([2.0, 1.0]),
        "event": np.array([False, True]),
        "strata": np.zeros(2, dtype=np.int64),
        "rank": np.array([1.0, 0.5]),
        "weights": np.ones(2),
        "directions": np.array([[1.0, 0.0]]),
        "widths": (1.0, 1.0, 1.0),
    }
    share = np.exp(-0.5) / (1 + np.exp(-0.5))
    slopes, residuals = terms(problem, published=True)
    assert_allclose(slopes, [[-share]])
    assert_allclose(residuals, [[-share, -2 * share]])


def test_the_published_weight_is_the_derivative_of_the_log_hazard():
    problem = random_problem(40, 3, 1, ties=True)
    index, time, event = problem["x"] @ problem["directions"].T, problem["time"], problem["event"]

    def log_hazard(u, t):
        kernel = gaussian((index - u) / 0.7)
        jumps = kernel[event] / ((time >= time[event, None]) @ kernel)
        return np.log(jumps @ np.exp(-0.5 * ((time[event] - t) / 0.2) ** 2))

    pairs = zip(index[event], time[event], strict=True)
    numerical = [(log_hazard(u + 1e-6, t) - log_hazard(u - 1e-6, t)) / 2e-6 for u, t in pairs]
    assert_allclose(terms(problem, published=True)[0][:, 0], numerical, atol=1e-7)


@pytest.mark.parametrize("d", [1, 2])
def test_a_whole_weight_equals_repeating_the_row(variant, d):
    problem = random_problem(80, 4, d, n_strata=2, ties=True)
    counts = np.random.default_rng(2).integers(0, 4, 80)
    repeated = {name: np.repeat(problem[name], counts, axis=0) for name in list(problem)[:6]}
    weighted = compiled(**problem | {"weights": counts * 1.0}).score(problem["directions"])[0]
    assert_allclose(weighted, compiled(**problem | repeated).score(problem["directions"])[0], atol=1e-10)


def test_the_grid_agrees_with_the_exact_sums(variant):
    problem = random_problem(3000, 5, 1, n_strata=2)
    (slopes, residuals), (exact_slopes, exact_residuals) = terms(problem, exact=False), terms(problem)
    assert np.sqrt(np.mean((slopes - exact_slopes) ** 2)) < 0.02 * exact_slopes.std()
    assert_allclose(residuals, exact_residuals, atol=1e-4)


@pytest.mark.parametrize(("d", "exact"), [(1, False), (1, True), (2, True)])
def test_threads_do_not_change_a_bit(d, exact):
    problem = random_problem(2500, 4, d)
    with computing(1):
        serial = terms(problem, exact=exact)
    for one, many in zip(serial, terms(problem, exact=exact), strict=True):
        assert_array_equal(one, many)


@pytest.mark.parametrize(("d", "exact", "tolerance"), [(1, True, 1e-11), (1, False, 1e-3), (3, False, 1e-11)])
def test_kernel_sums_over_ranges(variant, d, exact, tolerance):
    rng = np.random.default_rng(3)
    points, values, targets = rng.normal(size=(400, d)), rng.normal(size=(400, 11)), rng.normal(size=(30, d))
    starts, stops = np.sort(rng.integers(0, 401, (2, 30)), axis=0)
    inside = (np.arange(400) >= starts[:, None]) & (np.arange(400) < stops[:, None])
    expected = (gaussian(points - targets[:, None]) * inside) @ values
    assert_allclose(kernel_sums(points, values, targets, starts, stops, exact), expected, atol=tolerance)


def test_unsorted_patients_are_refused():
    problem = random_problem(10, 2, 1)
    with pytest.raises(ValueError, match="sorted"):
        compiled(**problem | {"time": problem["time"][::-1].copy()})
