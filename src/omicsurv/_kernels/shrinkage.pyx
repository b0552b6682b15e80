"""Soft-thresholding of loadings (factors × genes), and its objective as a function of their rotation."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef enum:
    GENES_PER_PART = 4096


def soft_threshold(
    const double[:, ::1] target, const double[::1] threshold, const double[::1] gain,
    const double[::1] counted,
):
    """B = gain * soft(target, threshold), and the sum of B² / (2 gain) over the genes `counted`."""
    cdef int64_t q = target.shape[0], p = target.shape[1], factor
    if not threshold.shape[0] == gain.shape[0] == counted.shape[0] == p or p == 0:
        raise ValueError("each gene needs a threshold and a gain")
    loadings = np.empty((q, p))
    cdef double[:, ::1] out = loadings
    cdef double value = 0.0
    cdef const shrinkage_loops* loops = shrinkage_loops_for(active_variant())
    with nogil:
        for factor in range(q):
            value += loops.threshold(
                &target[factor, 0], &threshold[0], &gain[0], &counted[0], p, &out[factor, 0]
            )
    return loadings, value


def rotated_objective(
    const double[:, ::1] moving, const double[:, ::1] fixed, const double[:, ::1] rotation,
    const double[::1] threshold, const double[::1] gain,
):
    """For B = gain * soft(rotation.T @ moving + fixed): the sum of B² / (2 gain), its derivative
    moving @ B.T, and moving² @ (gain where B is not cut to 0).T. `fixed` may be None."""
    cdef int64_t q = moving.shape[0], p = moving.shape[1], part, block, first
    cdef bint anchored = fixed is not None
    if not (
        threshold.shape[0] == gain.shape[0] == p and rotation.shape[0] == rotation.shape[1] == q > 0
        and (not anchored or (fixed.shape[0] == q and fixed.shape[1] == p))
    ):
        raise ValueError("the shapes do not match")
    cdef int64_t parts = (p + GENES_PER_PART - 1) // GENES_PER_PART
    value_array, sum_array = np.zeros(parts), np.zeros((parts, 2, q, q))
    cdef double[::1] values = value_array
    cdef double[:, :, :, ::1] sums = sum_array
    cdef const shrinkage_loops* loops = shrinkage_loops_for(active_variant())
    cdef int threads = thread_count() if p * q * q > 1_000_000 else 1  # no-cython-lint
    for part in prange(parts, nogil=True, num_threads=threads):
        for block in range(GENES_PER_PART // ROTATION_BLOCK):
            first = part * GENES_PER_PART + block * ROTATION_BLOCK
            if first < p:
                values[part] += loops.rotated(
                    &moving[0, first], &fixed[0, first] if anchored else NULL, p,
                    min(ROTATION_BLOCK, p - first), q, &rotation[0, 0], &threshold[first], &gain[first],
                    &sums[part, 0, 0, 0], &sums[part, 1, 0, 0],
                )
    slope, bend = sum_array.sum(axis=0)
    return value_array.sum(), slope, bend
