"""Each gene's score against the residuals of a model without genes, and the shape of its null law."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

from omicsurv._kernels.cox cimport OSV_LANES
from omicsurv._kernels.gene_batch cimport COLLINEAR, GeneFit, GeneLoop
from omicsurv._kernels.runtime cimport active_variant

import numpy as np

cdef extern from "permutation_moments.h" nogil:
    enum: OSV_CUMULANT_FACTORS

    struct permuted_residuals:
        int64_t n, groups, terms
        const int64_t* ends
        const double* spread
        const double* basis
        const double* residual
        const double* excess
        const double* factors

    struct score_cumulants:
        double* score
        double* second
        double* third
        double* fourth
        double* surplus
        double* surplus_variance

    struct permutation_moments_loops:
        void (*gene_lanes)(const permuted_residuals*, double*, score_cumulants*) noexcept nogil

    const permutation_moments_loops* permutation_moments_loops_for(int variant)


cdef inline double clear_part(double surplus, double variance) noexcept nogil:
    """None of a surplus within two standard errors of 0, and nearly all of one beyond four."""
    if surplus <= 2 * sqrt(variance):
        return 0
    return surplus * (1 - (4 * variance / (surplus * surplus)) ** 2)


cdef class ScoreLoop(GeneLoop):
    """Gives the standardised score as `statistic`, with its `skewness` and excess `kurtosis`.

    csrc/permutation_moments.h describes the arrays, whose entries follow `rows`.
    """

    cdef const int64_t[::1] ends
    cdef const double[::1] spread, basis, residual, excess, factors
    cdef permuted_residuals null
    cdef double least_variance

    def __init__(self, genes, rows, sizes, spread, basis, residual, excess, factors):
        super().__init__(genes, rows)
        n, groups, terms = len(rows), len(sizes), len(basis)
        shapes = [np.shape(array) for array in (spread, basis, residual, excess, factors)]
        if shapes != [(n,), (terms, n), (n,), (n,), (groups, OSV_CUMULANT_FACTORS)]:
            raise ValueError("the arrays must agree on the numbers of rows and groups")
        if np.sum(sizes) != n or np.min(sizes) < 1:
            raise ValueError("the groups must share out the rows")
        self.ends = np.cumsum(sizes, dtype=np.int64)
        self.spread, self.residual, self.factors = np.ravel(spread), np.ravel(residual), np.ravel(factors)
        self.basis, self.excess = np.append(basis, 0.0), np.ravel(excess)
        self.null = permuted_residuals(
            n, groups, terms, &self.ends[0], &self.spread[0], &self.basis[0], &self.residual[0],
            &self.excess[0], &self.factors[0],
        )
        self.least_variance = 1e-11 * np.square(spread * residual).sum()
        self.work_size = n * OSV_LANES

    cdef int fit_batch(self, const int64_t* genes, int64_t count, double* work, GeneFit* fits) noexcept nogil:
        cdef double scale[OSV_LANES]
        cdef score_cumulants sums
        cdef double variance
        cdef int64_t lane
        self.load(genes, count, work, scale)
        permutation_moments_loops_for(active_variant()).gene_lanes(&self.null, work, &sums)
        for lane in range(count):
            variance = sums.second[lane]
            if variance > self.least_variance:
                fits[lane].statistic = sums.score[lane] / sqrt(
                    variance + clear_part(sums.surplus[lane], sums.surplus_variance[lane])
                )
                fits[lane].skewness = sums.third[lane] / (variance * sqrt(variance))
                fits[lane].kurtosis = sums.fourth[lane] / (variance * variance)
            else:
                fits[lane].ending = COLLINEAR
        return 0
