"""The parallel loop over batches of genes, and the score test that the model checks share."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int64_t

from omicsurv._kernels.cox cimport OSV_LANES
from omicsurv._kernels.newton cimport osv_cholesky, osv_cholesky_solve
from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

GENES_PER_BATCH = OSV_LANES
ENDINGS = ("ok", "collinear", "infinite", "unconverged")
FIT_DTYPE = np.dtype(
    [(name, float) for name in ("coef", "se", "log_likelihood", "statistic", "skewness", "kurtosis")]
    + [("degrees", np.int64), ("ending", np.int64)]
)


cdef class GeneLoop:
    """One model for each gene. Call it with column numbers, for an array of FIT_DTYPE.

    `rows` names the row of `genes` behind each of the model's rows. Subclasses set `work_size` and give
    `fit_batch`.
    """

    def __init__(self, const double[:, :] genes not None, rows):
        rows = np.array(rows, dtype=np.int64)
        if not genes.shape[1] or rows.min() < 0 or rows.max() >= genes.shape[0]:
            raise ValueError("genes must have a column, and a row for each patient")
        cdef const int64_t[::1] patient = rows
        self.source = gene_source(NULL, genes.strides[0], genes.strides[1], patient.shape[0], &patient[0])
        self.source.values = <const char*> &genes[0, 0]
        self.n_genes, self.kept_alive = genes.shape[1], (genes, rows)

    cdef void load(self, const int64_t* genes, int64_t count, double* batch, double* scale) noexcept nogil:
        gene_batch_loops_for(active_variant()).load(&self.source, genes, count, batch, scale)

    cdef int fit_batch(self, const int64_t* genes, int64_t count, double* work, GeneFit* fits) noexcept nogil:
        """Returns 0, or -1 if memory ran out."""
        return 0

    def __call__(self, columns):
        columns = np.ascontiguousarray(columns, dtype=np.int64)
        if ((columns < 0) | (columns >= self.n_genes)).any():
            raise ValueError("a column number is out of range")
        result = np.zeros(len(columns), dtype=FIT_DTYPE)
        cdef const int64_t[::1] genes = columns
        cdef GeneFit[::1] fits = result
        cdef int64_t count = genes.shape[0], first, failures = 0
        cdef int threads = min(thread_count(), 1 + count // OSV_LANES)

        # Each thread's workspace starts on a cache line, so that no vector straddles two.
        cdef int64_t stride = (self.work_size // 8 + 1) * 8
        space = np.empty(threads * stride + 8)
        cdef double[::1] work = space[-(space.ctypes.data // 8) % 8:]
        for first in prange(0, count, OSV_LANES, nogil=True, num_threads=threads, schedule="dynamic"):
            failures += self.fit_batch(
                &genes[first], min(<int64_t> OSV_LANES, count - first), &work[threadid() * stride],
                &fits[first],
            )
        if failures:
            raise MemoryError
        return result


cdef double bilinear(const double* lower, int64_t k, const double* left, const double* right) noexcept nogil:
    """left' M right, from the lower triangle of a symmetric M."""
    cdef double total = 0
    cdef int64_t a, b
    for a in range(k):
        total += lower[a * k + a] * left[a] * right[a]
        for b in range(a):
            total += lower[a * k + b] * (left[a] * right[b] + left[b] * right[a])
    return total


cdef void test_probes(
    int64_t d, int64_t probes, const double* score, double* slope, const double* covariance,
    double least_pivot, double* work, GeneFit* fit,
) noexcept nogil:
    """The chi-square of the probes' scores, allowing for d terms having been estimated from theirs.

    With k = d + probes: `slope` (k × d) is minus the scores' derivative, and its first d rows become their
    Cholesky factor; `covariance` is a lower triangle (k × k); `work` holds probes × (k + probes + 2).
    """
    cdef int64_t k = d + probes, a, h, g
    cdef double* contrasts = work
    cdef double* variance = contrasts + probes * k
    cdef double* adjusted = variance + probes * probes
    cdef double* solved = adjusted + probes
    osv_cholesky(slope, d, least_pivot)
    for h in range(probes):
        for a in range(k):
            contrasts[h * k + a] = -slope[(d + h) * d + a] if a < d else <double> (a == d + h)
        osv_cholesky_solve(slope, d, &contrasts[h * k])
        adjusted[h] = 0
        for a in range(k):
            adjusted[h] += contrasts[h * k + a] * score[a]
        solved[h] = adjusted[h]
        for g in range(h + 1):
            variance[h * probes + g] = bilinear(covariance, k, &contrasts[h * k], &contrasts[g * k])
    osv_cholesky(variance, probes, 1e-8)
    osv_cholesky_solve(variance, probes, solved)
    for h in range(probes):
        fit.statistic += adjusted[h] * solved[h]
        fit.degrees += variance[h * probes + h] > 0
