"""Products of standardised genes with a few factors. Each sum runs in one order, whatever the threads."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.memory import aligned_zeros
from omicsurv._kernels.threads import thread_count

cdef extern from "products.h" nogil:
    struct products_loops:
        void (*pack)(const double*, int64_t, int64_t, const double*, const double*, float*) noexcept nogil
        double (*sum_squares)(const float*, int64_t) noexcept nogil
        void (*add_moments)(
            const float*, const int64_t*, const double*, int64_t, int64_t, double*, double*
        ) noexcept nogil
        void (*add_exact_scores)(
            const float*, int64_t, const double*, int64_t, int64_t, double*
        ) noexcept nogil
        void (*add_scores)(
            const float*, const int64_t*, int64_t, int64_t, const float*, int64_t, int64_t, double*
        ) noexcept nogil
        void (*add_loadings)(
            const float*, const int64_t*, int64_t, int64_t, const float*, int64_t, const double*, float*,
            int64_t, double*, int64_t,
        ) noexcept nogil
        void (*scale_loadings)(const double*, const double*, int64_t, float*) noexcept nogil
    enum:
        FACTOR_PADDING "OSV_FACTOR_PADDING"
    const products_loops* products_loops_for(int variant)

cdef enum:
    GENES_PER_BLOCK = 2048
    GENES_PER_TRANSPOSE = 128
    GENES_PER_SCORE = 10240
    GENES_PER_LOADING = 512
    PATIENTS_PER_LOADING = 1024
    CACHE_LINE = 16


cdef int threads_for(int64_t values):
    return thread_count() if values > 400_000 else 1


cdef int64_t padded(int64_t count, int64_t multiple) noexcept:
    return (count + multiple - 1) // multiple * multiple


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


cdef const int64_t[::1] checked_genes(const float[:, ::1] x, genes):
    genes = np.ascontiguousarray(genes, dtype=np.int64)
    if not 0 <= genes.min() <= genes.max() < x.shape[1]:
        raise ValueError("a gene is out of range")
    return genes


def take(const float[:, ::1] x, rows, genes):
    """x[np.ix_(rows, genes)], several times faster."""
    cdef const int64_t[::1] starts = row_starts(x, rows), source = checked_genes(x, genes)
    result = np.empty((starts.shape[0], source.shape[0]), dtype=np.float32)
    cdef float[:, ::1] out = result
    cdef int64_t i, j
    cdef int threads = threads_for(result.size)  # no-cython-lint
    for i in prange(starts.shape[0], nogil=True, num_threads=threads):
        for j in range(source.shape[0]):
            out[i, j] = (&x[0, 0] + starts[i])[source[j]]
    return result


def reorder_genes(float[:, ::1] x, order):
    """x[:] = x[:, order], without a second copy."""
    cdef const int64_t[::1] source = checked_genes(x, order)
    cdef int64_t n = x.shape[0], p = x.shape[1], part, i, j
    if source.shape[0] != p:
        raise ValueError("order must list every gene")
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
    cdef int64_t n = starts.shape[0], p = x.shape[1], first
    if weights.shape[0] != n or n == 0:
        raise ValueError("each row needs a weight")
    result = np.zeros((2, p))
    cdef double[:, ::1] out = result
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)  # no-cython-lint
    for first in prange(0, p, GENES_PER_BLOCK, nogil=True, num_threads=threads):
        loops.add_moments(
            &x[0, first], &starts[0], &weights[0], n, min(GENES_PER_BLOCK, p - first), &out[0, first],
            &out[1, first],
        )
    return result


def exact_scores(const float[:, ::1] x, rows, unscaled, scale):
    """`patient_scores` in double precision. A patient's scores do not depend on the other rows."""
    cdef const double[:, ::1] loadings = np.multiply(unscaled, scale, order="C")
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef int64_t n = starts.shape[0], p = x.shape[1], q = loadings.shape[0], part, block, first, i
    if loadings.shape[1] != p or q == 0:
        raise ValueError("loadings must be factors × genes")
    result = np.zeros((n, q))
    cdef double[:, ::1] out = result
    cdef const products_loops* loops = products_loops_for(active_variant())
    cdef int threads = threads_for(n * p)
    for part in prange(threads, nogil=True, num_threads=threads):
        for block in range((p + GENES_PER_BLOCK - 1) // GENES_PER_BLOCK):
            first = block * GENES_PER_BLOCK
            for i in range(part * n // threads, (part + 1) * n // threads):
                loops.add_exact_scores(
                    &x[0, first] + starts[i], min(GENES_PER_BLOCK, p - first), &loadings[0, first], p, q,
                    &out[i, 0],
                )
    return result


def patient_scores(const float[:, ::1] x, rows, const double[:, ::1] loadings, const double[::1] scale):
    """x[rows] @ (loadings * scale).T"""
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef int64_t n = starts.shape[0], p = x.shape[1], q = loadings.shape[0], part, block, first, i, factor
    if not loadings.shape[1] == scale.shape[0] == p or n == 0 or q == 0:
        raise ValueError("loadings must be factors × genes, and each gene needs a scale")
    result = np.zeros((n, q))
    cdef double[:, ::1] out = result
    cdef int threads = min(threads_for(n * p), n)
    cdef int64_t width = padded(min(p, GENES_PER_SCORE), CACHE_LINE) + CACHE_LINE
    cdef float[:, :, ::1] scaled = aligned_zeros((threads, padded(q, FACTOR_PADDING), width), np.float32)
    cdef const products_loops* loops = products_loops_for(active_variant())
    for part in prange(threads, nogil=True, num_threads=threads):
        i = part * n // threads
        for block in range((p + GENES_PER_SCORE - 1) // GENES_PER_SCORE):
            first = block * GENES_PER_SCORE
            for factor in range(q):
                loops.scale_loadings(
                    &loadings[factor, first], &scale[first], min(GENES_PER_SCORE, p - first),
                    &scaled[part, factor, 0],
                )
            loops.add_scores(
                &x[0, first], &starts[i], (part + 1) * n // threads - i, min(GENES_PER_SCORE, p - first),
                &scaled[part, 0, 0], width, q, &out[i, 0],
            )
    return result


def gene_loadings(const float[:, ::1] x, rows, scores, const double[::1] scale):
    """(scores.T @ x[rows]) * scale. Case weights go into the scores."""
    cdef const int64_t[::1] starts = row_starts(x, rows)
    cdef const float[:, ::1] single = np.ascontiguousarray(scores, dtype=np.float32)
    cdef int64_t n = starts.shape[0], p = x.shape[1], q = single.shape[1], part, block, first, batch, i
    if single.shape[0] != n or scale.shape[0] != p or q == 0:
        raise ValueError("scores must be rows × factors, and each gene needs a scale")
    result = np.zeros((q, p))
    cdef double[:, ::1] out = result
    cdef int threads = threads_for(n * p)
    cdef int64_t blocks = (p + GENES_PER_LOADING - 1) // GENES_PER_LOADING
    cdef float[:, :, ::1] sums = aligned_zeros((threads, q, GENES_PER_LOADING + CACHE_LINE), np.float32)
    cdef const products_loops* loops = products_loops_for(active_variant())
    for part in prange(threads, nogil=True, num_threads=threads):
        for block in range(part * blocks // threads, (part + 1) * blocks // threads):
            first = block * GENES_PER_LOADING
            for batch in range((n + PATIENTS_PER_LOADING - 1) // PATIENTS_PER_LOADING):
                i = batch * PATIENTS_PER_LOADING
                loops.add_loadings(
                    &x[0, first], &starts[i], min(PATIENTS_PER_LOADING, n - i),
                    min(GENES_PER_LOADING, p - first), &single[i, 0], q, &scale[first], &sums[part, 0, 0],
                    sums.shape[2], &out[0, first], p,
                )
    return result
