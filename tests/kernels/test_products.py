import numpy as np
import pytest

from omicsurv._kernels import products
from omicsurv.models.factors.sample import Cohort, Sample


def everything(x, rows, loadings, scores, scale):
    return [
        products.patient_scores(x, rows, loadings, scale),
        products.exact_scores(x, rows, loadings, scale),
        products.gene_loadings(x, rows, scores, scale),
        products.weighted_moments(x, rows, scores[:, 0].copy()),
        products.row_squares(x),
    ]


def inputs(n, p, q):
    rng = np.random.default_rng(0)
    x, rows = rng.standard_normal((n, p), dtype=np.float32), rng.integers(n, size=n + 2)
    return x, rows, rng.standard_normal((q, p)), rng.standard_normal((n + 2, q)), rng.random(p)


def test_a_case_worked_by_hand(variant):
    x, scale = np.float32([[1, 2], [3, 4]]), np.array([1.0, 0.5])
    assert products.patient_scores(x, [1, 0], np.array([[1.0, -1.0]]), scale).tolist() == [[1.0], [0.0]]
    assert products.gene_loadings(x, [1, 0], np.array([[1.0], [2.0]]), scale).tolist() == [[5.0, 4.0]]


@pytest.mark.parametrize("shape", [(1, 1, 1), (5, 33, 3), (21, 8300, 9), (1100, 70, 13), (30, 512, 8)])
def test_they_equal_numpy(variant, shape):
    x, rows, loadings, scores, scale = arguments = inputs(*shape)
    some = x[rows].astype(float)
    wanted = [some @ (loadings * scale).T] * 2 + [scores.T @ some * scale]
    wanted += [np.array([scores[:, 0] @ some, scores[:, 0] @ some**2]), (x.astype(float) ** 2).sum(axis=1)]
    tolerances = (3e-6, 1e-13, 3e-6, 1e-13, 1e-13)
    for found, expected, tolerance in zip(everything(*arguments), wanted, tolerances, strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * np.abs(expected).max())


def test_threads_change_no_bit(variant, monkeypatch):
    results = []
    for count in (1, 3):
        monkeypatch.setattr(products, "thread_count", lambda count=count: count)
        results.append(everything(*inputs(101, 9001, 5)))
    for one, many in zip(*results, strict=True):
        np.testing.assert_array_equal(one, many)


@pytest.mark.parametrize(
    "layout", [np.ascontiguousarray, np.asfortranarray, lambda values: values[::-1, ::-2]]
)
def test_packing_and_reordering(variant, layout):
    values = layout(np.random.default_rng(0).normal(1e6, 1, (7, 2500)))
    mean, scale = values.mean(axis=0), 1 / values.std(axis=0)
    packed = products.pack(values, mean, scale)
    np.testing.assert_allclose(packed, (values - mean) * scale, rtol=0, atol=2.0**-22 * 1.001)
    order = np.random.default_rng(1).permutation(len(mean))
    expected = packed[:, order]
    np.testing.assert_array_equal(products.take(packed, [3, 1], order[:9]), expected[[3, 1], :9])
    products.reorder_genes(packed, order)
    np.testing.assert_array_equal(packed, expected)


def test_an_integer_weight_is_a_repeated_row(variant):
    x, _, loadings, _, _ = inputs(20, 40, 3)
    strata, weights = np.arange(20) // 8, np.arange(20) % 4
    rows = np.repeat(np.arange(20), weights)
    weighted = Sample(Cohort(x, strata, np.arange(20), np.arange(40)), weights).pooled
    repeated = Sample(Cohort(x[rows], strata[rows], np.arange(len(rows)), np.arange(40))).pooled
    one, other = (group.loadings(group.scores(loadings)) for group in (weighted, repeated))
    np.testing.assert_allclose(one, other, atol=2e-5)


def test_rows_out_of_range_are_refused():
    x, _, loadings, _, scale = inputs(4, 5, 2)
    for rows in ([4], [-1]):
        with pytest.raises(ValueError, match="out of range"):
            products.patient_scores(x, rows, loadings, scale)
