import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard
from transcriptions import continuum as plain

from omicsurv._kernels import continuum, standardised
from omicsurv._kernels.threads import computing
from omicsurv.models.continuum.genes import Genes, Scaling
from omicsurv.models.continuum.spectrum import Sample, Spectrum
from omicsurv.models.continuum.validation import LeaveOneOut

ALPHAS = np.array([0, 0.01, 0.25, 0.5, 0.75, 0.95, 0.99, 1])


def cases():
    rng = np.random.default_rng(0)
    n = 16
    wide = rng.normal(size=(n, 3)) @ rng.normal(size=(3, 40)) + rng.normal(size=(n, 40))
    graded = rng.normal(size=(n, 7)) * 10.0 ** np.linspace(0, -3, 7)
    blocks = np.kron(np.eye(2), np.ones((8, 3))) * rng.normal(size=(n, 6))
    covariates, weights = rng.normal(size=(n, 2)), rng.integers(0, 4, n).astype(float)
    return {
        "wide": (wide, None, None),
        "tall": (wide[:, :5], None, None),
        "one gene": (wide[:, :1], None, None),
        "square": (wide[:, : n - 1], None, None),
        "graded": (graded, None, None),
        "tied": (hadamard(n)[:, 1:10] * np.repeat([3.0, 2.0, 1.0], 3), None, None),
        "all tied": (np.eye(n), None, None),
        "duplicates": (wide[np.r_[:12, :3, 0]], None, None),
        "patient at the mean": (np.vstack([wide[1:], wide[1:].mean(axis=0)]), None, None),
        "blocks": (blocks, np.repeat([0.0, 1.0], 8)[:, None], None),
        "covariates": (wide, covariates, None),
        "weights": (wide, covariates, weights),
        "tall with weights": (wide[:, :5], covariates, weights),
    }


def leave_one_out_press(Z, y, alphas, count, covariates=None, weights=None):
    n, p = Z.shape
    weights = np.ones(n) if weights is None else weights
    genes = Genes(Z, Scaling.of(Z.mean(axis=0), np.ones(p)))
    sample = Sample.of(genes, np.empty((n, 0)) if covariates is None else covariates, weights)
    return LeaveOneOut(Spectrum(sample)).predict(y, alphas, count).press(weights)


@pytest.fixture(scope="module", params=cases())
def refitted(request):
    Z, covariates, weights = cases()[request.param]
    y = np.random.default_rng(1).normal(size=len(Z)) + Z[:, 0]
    return Z, y, covariates, weights, [plain.press(Z, y, alpha, 6, covariates, weights) for alpha in ALPHAS]


def test_press_equals_refitting(variant, refitted):
    Z, y, covariates, weights, expected = refitted
    assert_allclose(leave_one_out_press(Z, y, ALPHAS, 6, covariates, weights), expected, rtol=1e-8)


def test_press_by_hand(variant):
    # The lines through each two of (0, 0), (1, 1) and (2, 4) miss the third by 2, 1 and 2.
    press = leave_one_out_press(np.array([[0.0], [1.0], [2.0]]), np.array([0.0, 1.0, 4.0]), ALPHAS, 2)
    assert_allclose(press, 9.0)


@pytest.mark.parametrize("alpha", [0.25, 0.5, 0.75, 0.95, 0.995])
def test_components_stay_exact_over_a_steep_spectrum(variant, alpha):
    eigenvalues, response = np.geomspace(1, 1e-8, 41), np.random.default_rng(2).normal(size=41)
    rows, coefficients = continuum.components(eigenvalues, response, np.array([alpha / (1 - alpha)]), 15)
    assert_allclose(rows[0], plain.components(eigenvalues, response, alpha, 15), atol=1e-9)
    assert_allclose(coefficients[0], rows[0] @ response, atol=1e-13)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(70, 1100), (1, 9), (9, 1)])
@pytest.mark.parametrize("step", [1, 2])
def test_standardised_products(variant, order, shape, step):
    rng = np.random.default_rng(3)
    values = np.asarray(rng.normal(5, 2, shape), order=order)
    columns = np.arange(0, shape[1], step)
    genes = Genes(values, Scaling(columns, rng.normal(5, 1, len(columns)), rng.random(len(columns))))
    Z = (values[:, columns] - genes.scaling.mean) * genes.scaling.scale
    right, left = rng.normal(size=(len(columns), 30)), rng.normal(size=(shape[0], 3))
    assert_allclose(genes.dense(), Z)
    assert_allclose(genes.gram(), Z @ Z.T, atol=1e-10)
    assert_allclose(genes.times(right), Z @ right, atol=1e-10)
    assert_allclose(genes.transposed_times(left), Z.T @ left, atol=1e-10)


def test_threads_do_not_change_a_bit():
    rng = np.random.default_rng(4)
    Z, y = rng.normal(size=(90, 2100)), rng.normal(size=90)
    with computing(1):
        serial = leave_one_out_press(Z, y, ALPHAS, 5)
    with computing():
        assert_array_equal(leave_one_out_press(Z, y, ALPHAS, 5), serial)


def test_kernels_check_their_arguments():
    values, two = np.ones((3, 2)), np.ones(2)
    with pytest.raises(ValueError, match="columns must ascend"):
        standardised.gram(values, np.array([0, 2]), two, two)
    with pytest.raises(ValueError, match="a row for each"):
        standardised.times(values, np.arange(2), two, two, values)
    with pytest.raises(ValueError, match="descending"):
        continuum.components(np.array([1.0, 2.0]), two, two, 1)
    with pytest.raises(ValueError, match="a column for each"):
        continuum.Downdates(two, values, two)
    with pytest.raises(ValueError, match="does not match"):
        continuum.Downdates(two, values / 3, np.ones(3)).predict(two, two, two, 1)
