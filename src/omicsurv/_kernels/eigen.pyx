"""Symmetric eigenproblems without the GIL, which SciPy's wrappers hold while LAPACK runs."""

from cython cimport floating
from scipy.linalg.cython_lapack cimport dsyevr, ssyevr

import numpy as np


def largest_eigenpairs(matrix, int count, bint with_vectors=True):
    """Rising values, and vectors in columns, in the precision of the matrix."""
    copy = np.array(matrix, order="C")
    if copy.ndim != 2 or not 0 < count <= copy.shape[0] == copy.shape[1] <= 46_000:
        raise ValueError("the matrix must be square, with from count to 46,000 rows")
    values = np.empty(len(copy), copy.dtype)
    vectors = np.empty((count if with_vectors else 1, len(copy)), copy.dtype)
    if _solve(copy, count, with_vectors, values, vectors, np.empty(70 * len(copy), copy.dtype)):
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return values[:count], vectors.T if with_vectors else None


def _solve(
    floating[:, ::1] matrix, int count, bint with_vectors, floating[::1] values, floating[:, ::1] vectors,
    floating[::1] work,
):
    cdef int n = matrix.shape[0], first = n - count + 1, size = work.shape[0], found, info
    cdef int index_size = 10 * n
    cdef int[::1] indices = np.empty(12 * n, dtype=np.intc)
    cdef char* job = "V" if with_vectors else "N"
    cdef floating zero = 0
    with nogil:
        if floating is float:
            ssyevr(
                job, "I", "L", &n, &matrix[0, 0], &n, &zero, &zero, &first, &n, &zero, &found, &values[0],
                &vectors[0, 0], &n, &indices[index_size], &work[0], &size, &indices[0], &index_size, &info,
            )
        else:
            dsyevr(
                job, "I", "L", &n, &matrix[0, 0], &n, &zero, &zero, &first, &n, &zero, &found, &values[0],
                &vectors[0, 0], &n, &indices[index_size], &work[0], &size, &indices[0], &index_size, &info,
            )
    return info or found != count
