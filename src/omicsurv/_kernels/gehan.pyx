"""The smoothed Gehan loss and its derivatives, in memory that grows with the patients and not the pairs."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "gehan.h" nogil:
    const double OSV_GEHAN_REACH
    struct gehan_sample:
        const double* columns
        const double* residual
        const double* weight
        int64_t n, d
    struct gehan_loops:
        double (*add_pairs)(
            const gehan_sample*, int64_t, int64_t, int64_t, double*, double*, double*
        ) noexcept nogil
    const gehan_loops* gehan_loops_for(int variant)

cdef enum:
    SHARES = 8


def smoothed_loss(columns, residual, event, weights):
    """The loss, gradient and Hessian in the coefficients of `columns` (terms × patients).

    A pair's smoothing width is the distance between its two patients' columns.
    """
    if np.ndim(columns) != 2 or not columns.size or not (
        columns.shape[1] == len(residual) == len(event) == len(weights)
    ):
        raise ValueError("columns, residual, event and weights must describe the same patients")
    order = np.argsort(residual)
    x, e, w = np.take(columns, order, axis=1), residual[order], weights[order]
    failed = np.flatnonzero(event[order])
    # Only the pairs within reach of each other need smoothing.
    length = np.linalg.norm(x, axis=0)
    reach = OSV_GEHAN_REACH * (length[failed] + length.max())
    ends = np.searchsorted(e, e[failed] + reach, "right")

    cdef const double[:, ::1] values = x
    cdef const double[::1] residuals = e, weight = w
    cdef const int64_t[::1] events = failed, first = np.searchsorted(e, e[failed] - reach), end = ends
    cdef int64_t d = values.shape[0], n = values.shape[1], count = events.shape[0], share, turn, k
    sums_array, pull_array, loss_array = np.zeros((SHARES, 2, n)), np.zeros((count, d)), np.zeros(count)
    cdef double[:, :, ::1] sums = sums_array
    cdef double[:, ::1] pull = pull_array
    cdef double[::1] losses = loss_array
    cdef gehan_sample sample = gehan_sample(&values[0, 0], &residuals[0], &weight[0], n, d)
    cdef const gehan_loops* loops = gehan_loops_for(active_variant())
    cdef int threads = thread_count() if n * count > 100_000 else 1  # no-cython-lint
    for share in prange(SHARES, nogil=True, num_threads=threads, schedule="dynamic"):
        for turn in range((count - share + SHARES - 1) // SHARES):
            k = share + turn * SHARES
            losses[k] = loops.add_pairs(
                &sample, events[k], first[k], end[k], &sums[share, 0, 0], &sums[share, 1, 0], &pull[k, 0]
            )

    slope, curvature = sums_array.sum(axis=0)
    slope += w * np.cumsum(np.bincount(ends, w[failed], n + 1))[:n]
    slope[failed] -= w[failed] * _sums_from(w)[ends]
    distant_loss = w[failed] @ (_sums_from(w * e)[ends] - e[failed] * _sums_from(w)[ends])
    cross = x[:, failed] @ pull_array
    return loss_array.sum() + distant_loss, -(x @ slope), (x * curvature) @ x.T - cross - cross.T


def _sums_from(values):
    return np.append(np.cumsum(np.flip(values))[::-1], 0.0)
