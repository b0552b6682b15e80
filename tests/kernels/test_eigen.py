import numpy as np
import pytest
from numpy.testing import assert_allclose
from omicsurv._kernels.eigen import largest_eigenpairs


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-4)])
@pytest.mark.parametrize(("n", "count"), [(1, 1), (60, 5), (60, 60)])
def test_eigenpairs_match_numpy(n, count, dtype, tolerance):
    rows = np.random.default_rng(0).standard_normal((n, 40)).astype(dtype)
    gram = rows @ rows.T / 40
    values, vectors = largest_eigenpairs(gram, count)
    assert values.dtype == dtype
    assert_allclose(values, np.linalg.eigvalsh(gram)[-count:], atol=tolerance)
    assert_allclose(gram @ vectors, vectors * values, atol=tolerance)
    assert_allclose(vectors.T @ vectors, np.eye(count), atol=tolerance)
    assert_allclose(largest_eigenpairs(gram, count, with_vectors=False)[0], values, atol=tolerance)


def test_a_count_beyond_the_size_is_refused():
    with pytest.raises(ValueError, match="square"):
        largest_eigenpairs(np.eye(3), 4)
