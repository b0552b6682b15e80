"""The soft-thresholded ADMM update over sparse G.

For the genes in sets, it minimises over B and V

    ½‖Z − B‖² + Σ threshold |B| + ½ Σ (1/gain − 1) B² + w / (2 (1 − w)) ‖B − GV‖² + ridge w/2 ‖V‖².

The step size is 1. The V step is a ridge regression, solved by warm-started conjugate gradients, so time
and memory follow the number of memberships rather than the square of the number of sets.
"""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, int64_t

from omicsurv._kernels.runtime cimport active_variant
from omicsurv._kernels.shrinkage cimport LANES, admm_genes, shrinkage_loops, shrinkage_loops_for, sparse_rows

import numpy as np

from omicsurv._kernels.memory import aligned_zeros
from omicsurv._kernels.threads import thread_count

cdef enum:
    MAX_DESCENTS = 1000
    ROWS_PER_TASK = 256

# Each V step shrinks its squared residual by this factor: the next update changes its target anyway.
cdef double DESCENT_GAIN = 1e-2


cdef class SparseRows:
    """A checked copy of a SciPy CSR matrix."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] columns
    cdef const double[::1] signs
    cdef int64_t height, width

    def __init__(self, matrix):
        matrix.check_format(full_check=True)
        if matrix.format != "csr" or not matrix.nnz or max(matrix.shape) >= 2**31:
            raise ValueError("a CSR matrix with entries is needed")
        self.height, self.width = matrix.shape
        self.starts = matrix.indptr.astype(np.int64)
        self.columns = matrix.indices.astype(np.int32)
        self.signs = matrix.data.astype(np.float64)

    cdef void multiply(
        self, const shrinkage_loops* loops, const double* values, double* out, int threads
    ) noexcept nogil:
        cdef sparse_rows rows = sparse_rows(&self.starts[0], &self.columns[0], &self.signs[0])
        cdef int64_t first, height = self.height
        if threads == 1:
            loops.multiply(rows, 0, height, values, out)
            return
        for first in prange(0, height, ROWS_PER_TASK, num_threads=threads, schedule="dynamic"):
            loops.multiply(rows, first, min(first + ROWS_PER_TASK, height), values, out)


cdef class Solver:
    """One stratum's iterates, kept between calls as a warm start. Row i of G is gene `genes[i]`."""

    cdef SparseRows by_gene, by_set
    cdef const int64_t[::1] genes
    cdef int64_t q, p
    cdef double[:, :, ::1] offset, fitted, coefficients
    cdef double[:, ::1] target, per_gene, residual, direction, product
    cdef double[::1] threshold, gain, inverse_diagonal
    cdef object set_sizes
    cdef const shrinkage_loops* loops
    cdef int threads
    cdef readonly int64_t updates, products

    def __init__(self, SparseRows by_gene not None, SparseRows by_set not None, genes, q, p):
        genes = np.array(genes, dtype=np.int64)
        count, sets = by_gene.height, by_gene.width
        if (by_set.height, by_set.width, len(genes)) != (sets, count, count):
            raise ValueError("G, its transpose and its genes do not match")
        if not 0 <= genes.min() <= genes.max() < p:
            raise ValueError("a gene is out of range")
        self.by_gene, self.by_set, self.genes, self.q, self.p = by_gene, by_set, genes, q, p
        groups = (q + LANES - 1) // LANES
        self.offset, self.fitted = aligned_zeros((2, groups, count, LANES))
        self.coefficients = aligned_zeros((groups, sets, LANES))
        self.target, self.per_gene = aligned_zeros((2, count, LANES))
        self.residual, self.direction, self.product = aligned_zeros((3, sets, LANES))
        self.set_sizes = np.diff(by_set.starts)
        self.loops = shrinkage_loops_for(active_variant())
        self.threads = thread_count() if self.by_gene.signs.shape[0] > 250_000 else 1

    def start_at(self, pathway_loadings):
        """Forget the iterates, and take these V (factors × sets) as the start."""
        padded = np.zeros((self.offset.shape[0] * LANES, self.by_set.height))
        padded[: self.q] = pathway_loadings
        np.asarray(self.coefficients)[:] = padded.reshape(-1, LANES, self.by_set.height).swapaxes(1, 2)
        np.asarray(self.offset)[:] = 0.0
        cdef int64_t group
        with nogil:
            for group in range(self.offset.shape[0]):
                self.multiply(self.by_gene, &self.coefficients[group, 0, 0], &self.fitted[group, 0, 0])

    def pathway_loadings(self):
        """V, as factors × sets."""
        return np.concatenate(np.swapaxes(self.coefficients, 1, 2))[: self.q].copy()

    def add_fitted(self, double[:, ::1] out, double multiple):
        """Add a multiple of GV to `out`, factors × genes."""
        cdef int64_t factor, j
        self.check_shape(out)
        with nogil:
            for j in range(self.genes.shape[0]):
                for factor in range(self.q):
                    out[factor, self.genes[j]] += multiple * self.fitted[factor // LANES, j, factor % LANES]

    def solve(
        self, const double[:, ::1] target, threshold, gain, double weight, double ridge, double tolerance,
        int64_t max_updates, double[:, ::1] out,
    ):
        """Write the sparse iterate C into the genes' columns of `out`.

        Returns ½‖Z‖² less the objective, and whether the residuals fell to `tolerance` times ‖Z‖.
        """
        self.check_shape(target)
        self.check_shape(out)
        self.threshold = np.asarray(threshold, dtype=float)[self.genes]
        self.gain = np.asarray(gain, dtype=float)[self.genes]
        self.inverse_diagonal = 1 / (self.set_sizes + ridge * (1 - weight / 2))
        cdef int64_t group, j, lane, lanes, count = self.genes.shape[0]
        cdef double value = 0.0, squares, entry
        cdef bint converged = True
        cdef admm_genes state
        with nogil:
            for group in range(self.offset.shape[0]):
                state = admm_genes(
                    &self.target[0, 0], &self.threshold[0], &self.gain[0], &self.fitted[group, 0, 0],
                    &self.offset[group, 0, 0],
                )
                lanes, squares = min(LANES, self.q - group * LANES), 0.0
                # B + U is kept as an offset from Z, which makes it a good start when Z has moved.
                for j in range(count):
                    for lane in range(LANES):
                        entry = target[group * LANES + lane, self.genes[j]] if lane < lanes else 0.0
                        self.target[j, lane] = entry
                        self.offset[group, j, lane] += entry
                    squares += dot(&self.target[j, 0], &self.target[j, 0], LANES)
                converged &= self.iterate(state, group, weight, ridge, tolerance**2 * squares, max_updates)
                value += self.loops.finish(state, count, weight, &self.per_gene[0, 0])
                value -= ridge * weight / 2 * dot(
                    &self.coefficients[group, 0, 0], &self.coefficients[group, 0, 0],
                    self.by_set.height * LANES,
                )
                for j in range(count):
                    for lane in range(lanes):
                        out[group * LANES + lane, self.genes[j]] = self.per_gene[j, lane]
                        self.offset[group, j, lane] -= self.target[j, lane]
        return value, converged

    cdef int check_shape(self, const double[:, ::1] loadings) except -1:
        if loadings.shape[0] != self.q or loadings.shape[1] != self.p:
            raise ValueError("loadings must be factors × genes")
        return 0

    cdef bint iterate(
        self, admm_genes state, int64_t group, double weight, double ridge, double enough, int64_t max_updates
    ) noexcept nogil:
        cdef int64_t _
        cdef double left, gap
        for _ in range(max_updates):
            self.updates += 1
            self.loops.misfit(state, self.genes.shape[0], &self.per_gene[0, 0])
            left = self.regress(group, ridge * (1 - weight / 2), DESCENT_GAIN * weight, enough)
            # Over-relaxation: at weight 0, a factor of 2 solves the problem in one update.
            gap = self.loops.update(state, self.genes.shape[0], weight / (2 - weight), 2 - weight)
            if gap <= enough and left <= enough:
                return True
        return False

    cdef double regress(self, int64_t group, double ridge, double gain, double enough) noexcept nogil:
        """Move V towards the ridge regression of T on G, given T − GV. Returns the squared residual."""
        cdef int64_t _, sets = self.by_set.height
        cdef double size[LANES]
        cdef double* solution = &self.coefficients[group, 0, 0]
        self.multiply(self.by_set, &self.per_gene[0, 0], &self.residual[0, 0])
        self.loops.begin_descent(
            sets, ridge, &self.inverse_diagonal[0], solution, &self.residual[0, 0], &self.direction[0, 0],
            size,
        )
        if total(size) <= enough:
            return total(size)
        enough = max(enough, gain * total(size))
        for _ in range(MAX_DESCENTS):
            self.multiply(self.by_gene, &self.direction[0, 0], &self.per_gene[0, 0])
            self.multiply(self.by_set, &self.per_gene[0, 0], &self.product[0, 0])
            self.loops.descend(
                sets, ridge, &self.inverse_diagonal[0], &self.product[0, 0], solution, &self.residual[0, 0],
                &self.direction[0, 0], size,
            )
            if total(size) <= enough:
                break
        self.multiply(self.by_gene, solution, &self.fitted[group, 0, 0])
        return total(size)

    cdef void multiply(self, SparseRows matrix, const double* values, double* out) noexcept nogil:
        self.products += 1
        matrix.multiply(self.loops, values, out, self.threads)


cdef inline double dot(const double* left, const double* right, int64_t n) noexcept nogil:
    cdef double result = 0.0
    cdef int64_t i
    for i in range(n):
        result += left[i] * right[i]
    return result


cdef inline double total(const double* lanes) noexcept nogil:
    cdef double result = 0.0
    cdef int lane
    for lane in range(LANES):
        result += lanes[lane]
    return result
