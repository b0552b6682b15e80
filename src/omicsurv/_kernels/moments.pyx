"""Means and sums of squares of every column, in one pass over either memory order."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "moments.h" nogil:
    struct moments_loops:
        void (*sum_gene)(const double*, int64_t, double, double*, double*) noexcept nogil
        void (*add_patient)(const double*, int64_t, const double*, double*, double*) noexcept nogil
    const moments_loops* moments_loops_for(int variant)

cdef enum:
    GENES_PER_BLOCK = 1024


def column_moments(const double[:, :] values):
    """Each column's mean and centred sum of squares; NaN or infinite where one of its values is."""
    cdef int64_t n = values.shape[0], p = values.shape[1], i, j, block
    cdef bint by_patient = values.strides[1] == sizeof(double)
    if n == 0 or (p > 1 and n > 1 and not by_patient and values.strides[0] != sizeof(double)):
        raise ValueError("values must have rows, and be contiguous along one axis")
    by_patient = by_patient or p == 1
    shift_array, sum_array, squares_array = np.array(values[0]), np.zeros(p), np.zeros(p)
    cdef double[::1] shift = shift_array, total = sum_array, squares = squares_array
    cdef const moments_loops* loops = moments_loops_for(active_variant())
    cdef int threads = thread_count() if n * p > 200_000 else 1  # no-cython-lint

    for block in prange(0, p, GENES_PER_BLOCK, nogil=True, num_threads=threads):
        if by_patient:
            for i in range(n):
                loops.add_patient(
                    &values[i, block], min(GENES_PER_BLOCK, p - block), &shift[block], &total[block],
                    &squares[block],
                )
        else:
            for j in range(block, min(block + GENES_PER_BLOCK, p)):
                loops.sum_gene(&values[0, j], n, shift[j], &total[j], &squares[j])

    with np.errstate(invalid="ignore", over="ignore"):
        return shift_array + sum_array / n, np.maximum(squares_array - sum_array * (sum_array / n), 0.0)
