"""Products of standardised genes with a few factors. Each sum runs in one order, whatever the threads."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "products.h" nogil:
    struct products_loops:
        void (*pack)(const double*, int64_t, int64_t, const double*, const double*, float*) noexcept nogil
        double (*sum_squares)(const float*, int64_t) noexcept nogil
        void (*add_moments)(const float*, int64_t, double, double*, double*) noexcept nogil
        void (*add_scores)(
            const float*, const int64_t*, int64_t, int64_t, const double*, int64_t, int64_t, double*
        ) noexcept nogil
        void (*add_loadings)(
            const float*, const int64_t*, int64_t, int64_t, const double*, int64_t, double*, int64_t
        ) noexcept nogil
    const products_loops* products_loops_for(int variant)

cdef enum:
    GENES_PER_BLOCK = 2048
    GENES_PER_TRANSPOSE = 64
    PATIENTS_PER_BLOCK = 24


cdef int threads_for(int64_t values):
    return thread_count() if values > 400_000 else 1


cdef const int64_t[::1] row_starts(const float[:, ::1] x, rows):
    rows = np.asarray(rows, dtype=np.int64)
    if len(rows) and not 0 <= rows.min() <= rows.max() < x.shape[0]:
        raise ValueError("a row is out of range")
    return rows * x.shape[1]


def pack(const double[:, :] values, const double[::1] mean, const double[::1] scale):
    """(values - mean) * scale in single precision, patient by patient, from either memory order."""
    cdef int64_t n = values.shape[0], p = values.shape[1], i, block
    cdef int64_t step = values.strides[1] // <int64_t>sizeof(double)
    if not mean.shape[0] == scale.shape[0] == p or values.strides[1] % <int64_t>sizeof(double):
        raise ValueError("each gene needs a mean and a scale, and values must be aligned")
    packed = np.empty((n, p), dtype=np.float32)
    cdef float[:, ::1] out = packed
    cdef int64_t width = GENES_PER_BLOCK if step == 1 else GENES_PER_TRANSPOSE
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)  # no-cython-lint
    for block in prange((p + width - 1) // width, nogil=True, num_threads=threads, schedule="static"):
        for i in range(n):
            loops.pack(
                &values[i, block * width], step, min(width, p - block * width), &mean[block * width],
                &scale[block * width], &out[i, block * width],
            )
    return packed


def reorder_genes(float[:, ::1] x, order):
    """x[:] = x[:, order], without a second copy."""
    order = np.ascontiguousarray(order, dtype=np.int64)
    cdef const int64_t[::1] source = order
    cdef int64_t n = x.shape[0], p = x.shape[1], part, i, j
    if len(order) != p or not 0 <= order.min() <= order.max() < p:
        raise ValueError("a gene is out of range")
    cdef int threads = threads_for(n * p)
    cdef float[:, ::1] spare = np.empty((threads, p), dtype=np.float32)
    for part in prange(threads, nogil=True, num_threads=threads):
        for i in range(part * n // threads, (part + 1) * n // threads):
            memcpy(&spare[part, 0], &x[i, 0], p * sizeof(float))
            for j in range(p):
                x[i, j] = spare[part, source[j]]


def row_squares(const float[:, ::1] x):
    result = np.zeros(x.shape[0])
    cdef double[::1] out = result
    cdef int64_t i
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(x.shape[0] * x.shape[1])  # no-cython-lint
    for i in prange(x.shape[0], nogil=True, num_threads=threads):
        out[i] = loops.sum_squares(&x[i, 0], x.shape[1])
    return result


def weighted_moments(const float[:, ::1] x, rows, const double[::1] weights):
    """Each gene's weighted sum, and its weighted sum of squares, over the listed patients."""
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef int64_t n = starts.shape[0], p = x.shape[1], i, first
    if weights.shape[0] != n:
        raise ValueError("each row needs a weight")
    result = np.zeros((2, p))
    cdef double[:, ::1] out = result
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)  # no-cython-lint
    for first in prange(0, p, GENES_PER_BLOCK, nogil=True, num_threads=threads):
        for i in range(n):
            loops.add_moments(
                &x[0, first] + starts[i], min(GENES_PER_BLOCK, p - first), weights[i], &out[0, first],
                &out[1, first],
            )
    return result


def patient_scores(const float[:, ::1] x, rows, const double[:, ::1] loadings):
    """x[rows] @ loadings.T. A patient's scores do not depend on the other rows."""
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef int64_t n = starts.shape[0], p = x.shape[1], q = loadings.shape[0], i, block, first
    if loadings.shape[1] != p or q == 0:
        raise ValueError("loadings must be factors × genes")
    result = np.zeros((n, q))
    cdef double[:, ::1] out = result
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)
    cdef int64_t share = PATIENTS_PER_BLOCK * (1 + n // (PATIENTS_PER_BLOCK * threads)), part
    for part in prange((n + share - 1) // share, nogil=True, num_threads=threads):
        i = part * share
        for block in range((p + GENES_PER_BLOCK - 1) // GENES_PER_BLOCK):
            first = block * GENES_PER_BLOCK
            loops.add_scores(
                &x[0, first], &starts[i], min(share, n - i), min(GENES_PER_BLOCK, p - first),
                &loadings[0, first], p, q, &out[i, 0],
            )
    return result


def gene_loadings(const float[:, ::1] x, rows, const double[:, ::1] scores, const double[::1] scale):
    """(scores.T @ x[rows]) * scale. Case weights go into the scores."""
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef int64_t n = starts.shape[0], p = x.shape[1], q = scores.shape[1], first, last, factor, j
    if scores.shape[0] != n or scale.shape[0] != p or n == 0 or q == 0:
        raise ValueError("scores must be rows × factors, and each gene needs a scale")
    result = np.empty((q, p))
    cdef double[:, ::1] out = result
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)  # no-cython-lint
    for first in prange(0, p, GENES_PER_BLOCK, nogil=True, num_threads=threads):
        last = min(first + GENES_PER_BLOCK, p)
        for factor in range(q):
            for j in range(first, last):
                out[factor, j] = 0.0
        loops.add_loadings(&x[0, first], &starts[0], n, last - first, &scores[0, 0], q, &out[0, first], p)
        for factor in range(q):
            for j in range(first, last):
                out[factor, j] *= scale[j]
    return result
