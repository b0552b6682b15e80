"""The Buckley-James estimate for each gene, with a sandwich standard error and a test of fit."""

from libc.math cimport INFINITY, log1p, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from omicsurv._kernels.buckley_james cimport (
    MAX_STEPS, Regression, Workspace, buckley_james_loops, buckley_james_loops_for, iterate,
)
from omicsurv._kernels.cox cimport OSV_LANES, Cohort
from omicsurv._kernels.gene_batch cimport (
    COLLINEAR, FITTED, INFINITE, UNCONVERGED, GeneFit, GeneLoop, bilinear, gene_batch_loops_for, test_probes,
)
from omicsurv._kernels.newton cimport osv_cholesky_solve
from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.buckley_james import prepare

cdef extern from "residual_scores.h" nogil:
    enum: OSV_PROBES

    struct residual_ranks:
        const double* sorted
        const double* signed_weight
        const double* columns
        const int64_t* order
        int64_t n, d, probes
        double centre, spread

    struct residual_scores_loops:
        void (*score_probes)(const residual_ranks*, double*) noexcept nogil
        void (*covariance)(const residual_ranks*, double*, double*) noexcept nogil

    const residual_scores_loops* residual_scores_loops_for(int variant)


cdef struct Problem:
    Regression data
    Workspace work
    residual_ranks ranks
    double* coef  # d
    double* score  # k = d + probes
    double* slope  # k × d
    double* covariance  # k × k
    double* spare  # (k + 4)²


cdef void evaluate(Problem* gene, double* score) noexcept nogil:
    """Sorts the residuals at `coef`, and writes every score there."""
    cdef const buckley_james_loops* loops = buckley_james_loops_for(active_variant())
    cdef int64_t n = gene.data.n, d = gene.data.d
    cdef double* values = gene.work.numbers
    loops.residuals(gene.data.response, gene.data.columns, n, d, gene.coef, values)
    loops.sort(values, n, gene.work.order, values + n, values + 2 * n, gene.work.spare_index)
    loops.impute(values + n, gene.work.order, gene.data.signed_weight, n, values)
    loops.project(values, gene.data.signed_weight, gene.data.columns, n, d, score)
    if gene.ranks.probes:
        residual_scores_loops_for(active_variant()).score_probes(&gene.ranks, score + d)


cdef void describe_events(Problem* gene, double events) noexcept nogil:
    cdef double* values = gene.work.numbers
    cdef double total = 0, squares = 0, weight
    cdef int64_t i
    buckley_james_loops_for(active_variant()).residuals(
        gene.data.response, gene.data.columns, gene.data.n, gene.data.d, gene.coef, values
    )
    for i in range(gene.data.n):
        weight = max(gene.data.signed_weight[i], 0.0) / events
        total += weight * values[i]
        squares += weight * values[i] * values[i]
    gene.ranks.centre, gene.ranks.spread = total, sqrt(max(squares - total * total, 1e-20))


cdef void smooth_scores(Problem* gene, double step, double share) noexcept nogil:
    """The scores are step functions, so their slope is a difference over a width that smooths them.

    Each also borrows `share` from the ends of that width, or its roughness would pass for misfit.
    """
    cdef int64_t d = gene.data.d, k = d + gene.ranks.probes, a, b
    cdef double estimate
    for a in range(k):
        gene.score[a] *= 1 - share
    for b in range(d):
        estimate = gene.coef[b]
        gene.coef[b] = estimate - step
        evaluate(gene, gene.spare)
        gene.coef[b] = estimate + step
        evaluate(gene, gene.spare + k)
        gene.coef[b] = estimate
        for a in range(k):
            gene.slope[a * d + b] = (gene.spare[a] - gene.spare[k + a]) / (2 * step)
            gene.score[a] += share * (gene.spare[a] + gene.spare[k + a]) / (2 * d)
    for a in range(d):
        for b in range(a):
            gene.slope[a * d + b] = (gene.slope[a * d + b] + gene.slope[b * d + a]) / 2


cdef class AftLoop(GeneLoop):
    """The cohort's times are log times.

    `basis` (terms × patients) spans the covariates, centred and orthonormal under the weights, and
    `start` holds its coefficients without a gene. `check` asks for the test of fit.
    """

    cdef Cohort patients
    cdef const double[::1] basis, start, response, signed_weight
    cdef int64_t terms, probes
    cdef bint robust
    cdef double events, total, tolerance

    def __init__(self, genes, rows, Cohort patients not None, basis, start, *, check=False, robust=True):
        super().__init__(genes, rows[patients.rows])
        self.patients = patients
        n, shared = patients.view.n, patients.view.shared
        if np.shape(basis) != (shared, len(rows)) or np.shape(start) != (shared,):
            raise ValueError("basis and start must have a row for each covariate")
        self.basis, self.start = np.append(basis[:, patients.rows], 0.0), np.append(start, 0.0)
        self.response, self.signed_weight = prepare(patients.time, patients.event, patients.weights)
        self.events, self.total = patients.weights @ patients.event, patients.weights.sum()
        self.terms, self.tolerance, self.robust = shared + 1, 1e-8 * sqrt(self.total), robust
        self.probes = OSV_PROBES if check else 0
        k = self.terms + self.probes
        self.work_size = n * (3 * OSV_LANES + k + 7) + (MAX_STEPS + 1) * self.terms + 4 * (k + 4) ** 2

    cdef int fit_batch(self, const int64_t* genes, int64_t count, double* work, GeneFit* fits) noexcept nogil:
        cdef int64_t n = self.source.n, d = self.terms, k = d + self.probes, i, lane
        cdef double* paired = work + n * OSV_LANES
        cdef double* columns = paired + 2 * n * OSV_LANES
        cdef double scale[OSV_LANES]
        cdef double probe, length
        cdef bint separates
        cdef Problem gene
        gene.data = Regression(columns, &self.response[0], &self.signed_weight[0], n, d)
        gene.work.numbers = columns + k * n
        gene.work.order = <int64_t*> (gene.work.numbers + 3 * n)
        gene.work.spare_index = gene.work.order + n
        gene.work.path = gene.work.numbers + 7 * n
        gene.ranks = residual_ranks(
            gene.work.numbers + n, &self.signed_weight[0], columns, gene.work.order, n, d, self.probes, 0, 1
        )
        gene.coef = gene.work.path + (MAX_STEPS + 1) * d
        gene.score = gene.coef + d
        gene.slope = gene.score + k
        gene.covariance = gene.slope + k * d
        gene.spare = gene.covariance + k * k

        self.load(genes, count, work, scale)
        if self.probes:
            gene_batch_loops_for(active_variant()).add_probe(&self.patients.view, work, self.robust, paired)
        memcpy(columns, &self.basis[0], (d - 1) * n * sizeof(double))
        for lane in range(count):
            for i in range(n):
                columns[(d - 1) * n + i] = work[i * OSV_LANES + lane]
                gene.work.order[i] = i
            for i in range(n if self.probes else 0):
                probe = paired[(2 * i + 1) * OSV_LANES + lane]
                columns[d * n + i] = 1 / (1 + probe * probe / 2)
                columns[(d + 1) * n + i] = probe
            separates = self.has_every_event_at_one_end(columns + (d - 1) * n)
            length = self.orthonormalise(columns, gene.spare)
            if not length or separates:
                fits[lane].ending = INFINITE if length else COLLINEAR
                continue
            fits[lane].ending = self.fit_gene(&gene, &fits[lane])
            fits[lane].coef /= length * scale[lane]
            fits[lane].se /= length * scale[lane]
        return 0

    cdef bint has_every_event_at_one_end(self, const double* gene) noexcept nogil:
        """Then any large enough coefficient solves the equations, and the iteration stops at the first."""
        cdef double low = INFINITY, high = -INFINITY, event_low = INFINITY, event_high = -INFINITY
        cdef int64_t i
        for i in range(self.source.n):
            low, high = min(low, gene[i]), max(high, gene[i])
            if self.signed_weight[i] > 0:
                event_low, event_high = min(event_low, gene[i]), max(event_high, gene[i])
        return event_high == low or event_low == high

    cdef double orthonormalise(self, double* columns, double* overlap) noexcept nogil:
        """Makes the gene's column the next of the basis. Returns its length before, or 0 if it had none."""
        cdef const buckley_james_loops* loops = buckley_james_loops_for(active_variant())
        cdef int64_t n = self.source.n, shared = self.terms - 1, i
        cdef double* gene = columns + shared * n
        cdef double mean = 0, squares = 0, length
        loops.project(gene, &self.signed_weight[0], columns, n, shared, overlap)
        loops.residuals(gene, columns, n, shared, overlap, gene)
        for i in range(n):
            mean += self.patients.view.weight[i] * gene[i]
        mean /= self.total
        for i in range(n):
            gene[i] -= mean
        loops.project(gene, &self.signed_weight[0], gene, n, 1, &squares)
        if squares <= 1e-11 * self.total:
            return 0
        length = sqrt(squares)
        for i in range(n):
            gene[i] /= length
        return length

    cdef int fit_gene(self, Problem* gene, GeneFit* fit) noexcept nogil:
        cdef int64_t d = self.terms, k = d + self.probes, a
        cdef double variance, freedom = max(self.events, 100.0)
        memcpy(gene.coef, &self.start[0], d * sizeof(double))
        if not iterate(&gene.data, gene.coef, self.tolerance, &gene.work).settled:
            return UNCONVERGED
        describe_events(gene, self.events)
        evaluate(gene, gene.score)
        residual_scores_loops_for(active_variant()).covariance(&gene.ranks, gene.spare, gene.covariance)
        # The step moves a typical residual by 1.5 events^(-1/3) of their spread. Few events borrow less,
        # since their noisy slope already swells the variance.
        smooth_scores(
            gene, 1.5 * gene.ranks.spread * sqrt(self.total) / self.events ** (1.0 / 3),
            min(0.1, self.events / 800),
        )
        test_probes(d, self.probes, gene.score, gene.slope, gene.covariance, 1e-9, gene.spare, fit)
        # Noise in the slope fattens the tail to about that of F(2, freedom), which this maps back to χ².
        fit.statistic = freedom * log1p(fit.statistic / freedom)

        for a in range(k):
            gene.spare[a] = a == d - 1
        osv_cholesky_solve(gene.slope, d, gene.spare)
        variance = bilinear(gene.covariance, k, gene.spare, gene.spare)
        # With the events' degrees of freedom, as in least squares.
        fit.coef, fit.se = gene.coef[d - 1], sqrt(variance * self.events / max(self.events - d - 1, 1))
        return FITTED if fit.se > 0 else INFINITE
