import numpy as np
import pytest
from scipy.sparse import csr_array
from transcriptions import factors as plain

from omicsurv._kernels import admm, shrinkage


def solve(Z, G, threshold, weight, ridge=plain.RIDGE, elastic=0.0, tolerance=1e-12):
    G, (p, q) = csr_array(G), Z.shape
    solver = admm.Solver(admm.SparseRows(G), admm.SparseRows(G.T.tocsr()), np.arange(p), q, p)
    out, ones = np.empty((q, p)), np.ones(p)
    value, converged = solver.solve(
        Z.T.copy(), threshold * ones, ones / (1 + elastic), weight, ridge, tolerance, 5000, out
    )
    assert converged
    return out.T, solver.pathway_loadings().T, value


def problem(q, p=90, sets=14):
    rng = np.random.default_rng(q)
    G = rng.choice([-1.0, 0.0, 1.0], (p, sets), p=[0.05, 0.75, 0.2])
    G[:, -1] = G[:, -2]  # as in real collections, GᵀG is singular
    G[:, 0] += ~G.any(axis=1)
    return G @ rng.normal(0, 0.3, (sets, q)) + rng.normal(0, 0.2, (p, q)), G


def test_a_case_worked_by_hand(variant):
    # Two genes in one set, w = 1/2, ridge 4: 2b = z − t + v for each gene, and 4v = b₁ + b₂.
    B, V, value = solve(np.array([[3.0], [2.0]]), [[1.0], [1.0]], threshold=1.0, weight=0.5, ridge=4.0)
    np.testing.assert_allclose(B[:, 0], [1.25, 0.75])
    np.testing.assert_allclose(V, [[0.5]])
    assert value == pytest.approx(1.625)


@pytest.mark.parametrize("weight", [0.0, 0.1, 0.9, 1.0])
@pytest.mark.parametrize(("q", "elastic"), [(1, 0.0), (8, 0.3), (11, 0.0)])
def test_it_equals_the_transcription(variant, weight, q, elastic):
    Z, G = problem(q)
    B, V, _ = solve(Z, G, 0.15, weight, elastic=elastic)
    expected_B, expected_V = plain.admm(
        Z, G, 0.15, weight, elastic=elastic, iterations=400 + 1600 * (weight == 1)
    )
    np.testing.assert_allclose(B, expected_B, atol=1e-7)
    np.testing.assert_allclose(V, expected_V, atol=1e-7)
    if weight < 1:
        assert (B == 0).any()
        assert max(plain.optimality_gaps(Z, B, V, G, 0.15, weight, elastic)) < 1e-9


def test_a_target_of_zero_gives_zero(variant):
    B, V, value = solve(np.zeros((90, 3)), problem(3)[1], 0.1, 0.5)
    assert (np.count_nonzero(B), np.count_nonzero(V), value) == (0, 0, 0)


def test_threads_change_no_bit(monkeypatch):
    Z, G = problem(8, p=3000, sets=400)
    results = []
    for count in (1, 3):
        monkeypatch.setattr(admm, "thread_count", lambda count=count: count)
        results.append(solve(Z, G, 0.1, 0.2, tolerance=1e-4))
    for one, many in zip(*results, strict=True):
        np.testing.assert_array_equal(one, many)


def test_indices_out_of_range_are_refused():
    G = csr_array(np.ones((3, 2)))
    with pytest.raises(ValueError, match="out of range"):
        admm.Solver(admm.SparseRows(G), admm.SparseRows(G.T.tocsr()), [0, 1, 3], 2, 3)
    G.indices[0] = 2
    with pytest.raises(ValueError, match="ind"):
        admm.SparseRows(G)


@pytest.mark.parametrize(("q", "p", "anchored"), [(1, 7, False), (3, 300, True), (16, 4500, True)])
def test_the_rotated_objective(variant, q, p, anchored, monkeypatch):
    rng = np.random.default_rng(0)
    moving, fixed = rng.standard_normal((2, q, p))
    rotation, (threshold, gain) = np.linalg.qr(rng.standard_normal((q, q)))[0], rng.random((2, p))
    excess = plain.soft(rotation.T @ moving + anchored * fixed, threshold)
    expected = (gain * excess**2).sum() / 2, moving @ (gain * excess).T, moving**2 @ (gain * (excess != 0)).T
    results = []
    for count in (1, 3):
        monkeypatch.setattr(shrinkage, "thread_count", lambda count=count: count)
        results.append(
            shrinkage.rotated_objective(moving, fixed if anchored else None, rotation, threshold, gain)
        )
    for one, many, wanted in zip(*results, expected, strict=True):
        np.testing.assert_allclose(one, wanted, atol=1e-9)
        np.testing.assert_array_equal(one, many)
