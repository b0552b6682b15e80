import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from omicsurv._kernels.buckley_james import impute_residuals
from omicsurv._kernels.residual_sets import RiskSets
from transcriptions import aft

from omicsurv._kernels import buckley_james
from omicsurv._kernels.threads import computing
from omicsurv.models.aft.sample import make_sample

pytestmark = pytest.mark.usefixtures("variant")

# Each shape takes another path through the sort.
SHAPES = {
    "smooth": lambda z: z,
    "tied": lambda z: np.round(3 * z),
    "all tied": np.zeros_like,
    "rising": np.sort,
    "falling": lambda z: -np.sort(z),
    "outlier": lambda z: np.append(z[1:], 1e6),
}


def patients(n, shape="smooth"):
    generator = np.random.default_rng(n)
    event = np.append(True, generator.random(n - 1) < 0.6)
    return SHAPES[shape](generator.standard_normal(n)), event, generator.integers(1, 4, n).astype(float)


def test_imputation_by_hand():
    # Kaplan-Meier puts 1/6 on each of 1 and 2, 2/9 on 3 and the remaining 4/9 on the largest, 6.
    imputed = impute_residuals([1, 2, 2, 3, 4, 6], [True, False, True, True, False, False])
    assert_allclose(imputed, [1, 5, 2, 3, 6, 6])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 2, 17, 1500])
def test_imputation_matches_its_formula(n, shape):
    residual, event, weights = patients(n, shape)
    weights *= np.linspace(0.1, 2, n)
    expected = aft.impute_residuals(residual, event, weights)
    assert_allclose(impute_residuals(residual, event, weights), expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("shape", ["smooth", "tied"])
def test_a_whole_weight_equals_repeating_the_row(shape):
    residual, event, weights = patients(200, shape)
    counts = weights.astype(int) - 1
    counts[residual.argmax()] = 0
    repeated = impute_residuals(residual.repeat(counts), event.repeat(counts))
    assert_allclose(impute_residuals(residual, event, counts).repeat(counts), repeated, atol=1e-12)


@pytest.mark.parametrize("n", [60, 120, 3000])
def test_the_fit_is_a_fixed_point_or_the_mean_of_a_cycle(n):
    noise, event, weights = patients(n)
    x = np.random.default_rng(1).standard_normal((n, 3))
    sample = make_sample(x, x[:, 0] + noise, event, weights)
    arguments = sample.columns, sample.log_time, event, weights, sample.least_squares(), 1e-11
    coef, end = buckley_james.fit(*arguments)
    path = [sample.least_squares()]
    for _ in range(300):
        imputed = aft.impute_residuals(sample.residuals(path[-1]), event, weights)
        path.append(path[-1] + sample.columns @ (weights * imputed))
    assert end["settled"]
    assert_allclose(coef, np.mean(path[-end["period"] :], axis=0), atol=1e-8)
    with computing(1):
        assert_array_equal(buckley_james.fit(*arguments)[0], coef)


@pytest.mark.parametrize("shape", ["smooth", "tied", "all tied"])
def test_sums_over_risk_sets_match_their_formulas(shape):
    residual, event, weights = patients(300, shape)
    columns = np.random.default_rng(0).standard_normal((3, 300))
    sets = RiskSets(residual, event, weights)
    at_risk, fails, deviations = aft.risk_sets(columns, residual, event, weights)
    assert_allclose(sets.at_risk, at_risk @ weights)
    assert_allclose(sets.events, fails @ weights)
    assert_array_equal(sets.passed, at_risk.sum(axis=0))
    imputed = aft.impute_residuals(residual, event, weights)
    assert_allclose(sets.beyond[sets.passed][~event], imputed[~event], atol=1e-9)
    above, below = (sets.beyond[np.searchsorted(sets.at, residual + step)] for step in (0.3, -0.3))
    assert_allclose(sets.imputation_slopes(0.3), np.where(event, 1, (above - below) / 0.6))

    emphasis, hazard = np.linspace(1, 2, len(fails)), sets.events / sets.at_risk
    scatter = np.einsum("k,ki,kia,kib->ab", emphasis, at_risk * weights, deviations, deviations)
    assert_allclose(sets.scatter(columns, emphasis @ at_risk), scatter)
    terms = np.einsum("k,ki,kia->ia", emphasis, fails - at_risk * hazard[:, None], deviations)
    assert_allclose(sets.score_scatter(columns, emphasis, hazard), (terms.T * weights) @ terms)


@pytest.mark.parametrize(
    "call",
    [
        lambda: impute_residuals([], []),
        lambda: impute_residuals([1.0, 2.0], [True]),
        lambda: impute_residuals([np.nan], [True]),
        lambda: impute_residuals([1.0], [True], [-1.0]),
        lambda: buckley_james.fit(np.ones((1, 3)), [1.0, 2.0], [True, True], None, [0.0], 1e-8),
        lambda: RiskSets([1.0, np.inf], [True, True], [1.0, 1.0]),
        lambda: RiskSets([1.0], [True], [1.0]).scatter(np.ones((1, 2)), np.ones(2)),
        lambda: RiskSets([1.0], [True], [1.0]).score_scatter(np.ones((1, 1)), np.ones(2), np.ones(2)),
    ],
)
def test_arrays_that_do_not_fit_are_refused(call):
    with pytest.raises(ValueError, match="must"):
        call()
