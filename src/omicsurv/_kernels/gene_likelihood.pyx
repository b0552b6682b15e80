"""Cox, proportional odds and concordance regression for each gene, a batch of them in vector lanes."""

from libc.math cimport isfinite, sqrt
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from omicsurv._kernels.cox cimport OSV_LANES, Cohort, cohort, cox_loops_for, cox_model, cox_work_size
from omicsurv._kernels.gene_batch cimport (
    COLLINEAR, FITTED, INFINITE, UNCONVERGED, GeneFit, GeneLoop, gene_batch_loops_for, test_probes,
)
from omicsurv._kernels.newton cimport osv_maximise, osv_newton, osv_objective
from omicsurv._kernels.runtime cimport active_variant

import numpy as np

cdef extern from "concordance_regression.h" nogil:
    struct concordance_model:
        cohort cohort
        const double* pair_weight
        double* influence
        double* residual
        double* work

    struct concordance_regression_loops:
        osv_objective gene_lanes

    const concordance_regression_loops* concordance_regression_loops_for(int variant)
    int64_t concordance_work_size(const cohort* patients)

cdef extern from "proportional_odds.h" nogil:
    struct odds_model:
        cohort cohort
        const double* trend
        double* baseline_variance
        double* work

    struct proportional_odds_loops:
        osv_objective gene_lanes

    const proportional_odds_loops* proportional_odds_loops_for(int variant)
    int64_t odds_work_size(const cohort* patients)


# Every array ends in the lanes, but for `covariance`. Those by term have room for a probe.
cdef struct Batch:
    cohort patients
    int64_t count
    GeneFit* fits
    double* coef
    double* score
    double* information
    double* covariance
    double* extra
    double* rest


cdef osv_newton in_lanes(osv_objective objective, void* model, int64_t d, double least_pivot) noexcept nogil:
    return osv_newton(objective, model, d, OSV_LANES, 60, 1e-10, least_pivot)


cdef class LikelihoodLoop(GeneLoop):
    """Maximises from `start`, the standardised covariates' coefficients without a gene."""

    cdef Cohort patients
    cdef const double[::1] start, by_row
    cdef cohort widest
    cdef int64_t terms
    cdef bint robust

    def __init__(self, genes, rows, Cohort patients not None, start, by_row, robust):
        super().__init__(genes, rows[patients.rows])
        self.patients = patients
        self.start, self.robust = np.append(start, [0.0, 0.0]), robust
        self.by_row = np.asarray(by_row, dtype=float)[patients.rows] if by_row is not None else None
        self.widest = patients.view
        self.widest.own, self.terms = 2, patients.view.shared + 1
        if self.start.shape[0] != self.terms + 1:
            raise ValueError("start must have an entry for each covariate")
        self.work_size = (patients.view.n + 2 * (self.terms + 1) + 3 * (self.terms + 1) ** 2) * OSV_LANES

    cdef int fit_batch(self, const int64_t* genes, int64_t count, double* work, GeneFit* fits) noexcept nogil:
        cdef int64_t size = (self.terms + 1) * OSV_LANES, a, lane
        cdef double scale[OSV_LANES]
        cdef Batch batch
        batch.patients, batch.count, batch.fits = self.patients.view, count, fits
        batch.patients.own, batch.patients.genes = 1, work
        batch.coef = work + batch.patients.n * OSV_LANES
        batch.score = batch.coef + size
        batch.information = batch.score + size
        batch.covariance = batch.information + size * (self.terms + 1)
        batch.extra = batch.covariance + size * (self.terms + 1)
        batch.rest = batch.extra + size * (self.terms + 1)
        self.load(genes, count, work, scale)
        for a in range(size):
            batch.coef[a] = self.start[a // OSV_LANES]
        if self.solve(&batch):
            return -1
        for lane in range(count):
            fits[lane].coef /= scale[lane]
            fits[lane].se /= scale[lane]
        return 0

    cdef int solve(self, Batch* batch) noexcept nogil:
        return 0

    cdef int maximise(self, Batch* batch, osv_objective objective, void* model) noexcept nogil:
        cdef int64_t d = self.terms, lane
        cdef double value[OSV_LANES]
        cdef uint8_t converged[OSV_LANES]
        cdef osv_newton problem = in_lanes(objective, model, d, self.patients.least_pivot)
        cdef GeneFit* fit
        if osv_maximise(&problem, batch.coef, value, batch.covariance, converged):
            return -1
        for lane in range(batch.count):
            fit = &batch.fits[lane]
            fit.coef, fit.log_likelihood = batch.coef[(d - 1) * OSV_LANES + lane], value[lane]
            fit.ending = UNCONVERGED
            if converged[lane]:
                fit.se = sqrt(batch.covariance[(lane + 1) * d * d - 1])
                fit.ending = FITTED if isfinite(fit.se) else COLLINEAR if fit.coef == 0 else INFINITE
        return 0

    cdef double* add_probe(self, Batch* batch) noexcept nogil:
        """Appends the probe, whose coefficient is 0, to the batch's terms. Returns the space after it."""
        gene_batch_loops_for(active_variant()).add_probe(
            &batch.patients, batch.patients.genes, self.robust, batch.rest
        )
        batch.patients.own, batch.patients.genes = 2, batch.rest
        return batch.rest + 2 * batch.patients.n * OSV_LANES

    cdef void test_trend(self, Batch* batch, double* work) noexcept nogil:
        """The scores' slope is `information`, and their covariance that plus `extra`."""
        cdef int64_t d = self.terms, k = d + 1, a, b, lane, at
        cdef double* score = work
        cdef double* slope = score + k
        cdef double* covariance = slope + k * k
        for lane in range(batch.count):
            for a in range(k):
                score[a] = batch.score[a * OSV_LANES + lane]
                for b in range(a + 1):
                    at = (a * k + b) * OSV_LANES + lane
                    slope[a * d + b] = batch.information[at]
                    covariance[a * k + b] = batch.information[at] + batch.extra[at]
            test_probes(
                d, 1, score, slope, covariance, self.patients.least_pivot, covariance + k * k,
                &batch.fits[lane],
            )
            if self.robust:
                # Fitted terms shrink the information as they do the variance of least-squares residuals.
                batch.fits[lane].statistic *= max(batch.patients.n - k, 0) / <double> batch.patients.n


cdef class CoxLoop(LikelihoodLoop):
    """With `trend`, a function of each patient's time, it also tests for adding trend × probe."""

    cdef const double[::1] trend_squared

    def __init__(self, genes, rows, patients, start, *, trend=None, robust=True):
        super().__init__(genes, rows, patients, start, trend, robust)
        self.trend_squared = None if trend is None else np.square(self.by_row)
        self.work_size += cox_work_size(&self.widest, OSV_LANES) + 2 * self.widest.n * OSV_LANES

    cdef int solve(self, Batch* batch) noexcept nogil:
        cdef osv_objective objective = cox_loops_for(active_variant()).gene_lanes
        cdef cox_model model = cox_model(batch.patients, True, NULL, NULL, batch.rest)
        if self.maximise(batch, objective, &model):
            return -1
        if self.by_row is None:
            return 0

        # The probe's row of the information is weighted by the trend, and its corner by the square.
        cdef int64_t k = self.terms + 1, last = self.terms * OSV_LANES, a
        cdef double value[OSV_LANES]
        model.work = self.add_probe(batch)
        model.cohort = batch.patients
        objective(&model, batch.coef, value, batch.score, batch.information)
        model.time_weight = &self.by_row[0]
        objective(&model, batch.coef, value, batch.covariance, batch.extra)
        for a in range(last):
            batch.information[last * k + a] = batch.extra[last * k + a]
        for a in range(last, k * OSV_LANES):
            batch.score[a] = batch.covariance[a]
        model.time_weight = &self.trend_squared[0]
        objective(&model, batch.coef, value, batch.covariance, batch.extra)
        for a in range(last, k * OSV_LANES):
            batch.information[last * k + a] = batch.extra[last * k + a]
        memset(batch.extra, 0, k * k * OSV_LANES * sizeof(double))
        self.test_trend(batch, model.work)
        return 0


cdef class OddsLoop(LikelihoodLoop):
    """Fits, then tests whether the probe's score follows `trend`, a function of each patient's time."""

    def __init__(self, genes, rows, patients, start, trend not None, *, robust=True):
        super().__init__(genes, rows, patients, start, trend, robust)
        refuse_weights_and_strata(patients)
        self.work_size += odds_work_size(&self.widest) + 2 * self.widest.n * OSV_LANES

    cdef int solve(self, Batch* batch) noexcept nogil:
        cdef osv_objective objective = proportional_odds_loops_for(active_variant()).gene_lanes
        cdef odds_model model = odds_model(batch.patients, NULL, NULL, batch.rest)
        cdef double value[OSV_LANES]
        if self.maximise(batch, objective, &model):
            return -1
        model.work = self.add_probe(batch)
        model.cohort, model.trend, model.baseline_variance = batch.patients, &self.by_row[0], batch.extra
        objective(&model, batch.coef, value, batch.score, batch.information)
        self.test_trend(batch, model.work)
        return 0


cdef class ConcordanceLoop(LikelihoodLoop):
    """`pair_weight` weighs the pairs in which each patient fails first. The SE is the sandwich's."""

    def __init__(self, genes, rows, patients, start, pair_weight not None):
        super().__init__(genes, rows, patients, start, pair_weight, False)
        refuse_weights_and_strata(patients)
        self.work_size += concordance_work_size(&self.widest) + self.widest.n * self.terms * OSV_LANES

    cdef int solve(self, Batch* batch) noexcept nogil:
        cdef int64_t n = batch.patients.n, d = self.terms, i, a, lane
        cdef concordance_model model = concordance_model(
            batch.patients, &self.by_row[0], batch.rest, NULL, batch.rest + n * d * OSV_LANES
        )
        cdef const double* inverse
        cdef double shift, variance
        if self.maximise(batch, concordance_regression_loops_for(active_variant()).gene_lanes, &model):
            return -1
        for lane in range(batch.count):
            if batch.fits[lane].ending != FITTED:
                continue
            inverse, variance = batch.covariance + (lane * d + d - 1) * d, 0
            for i in range(n):
                shift = 0
                for a in range(d):
                    shift += inverse[a] * model.influence[(i * d + a) * OSV_LANES + lane]
                variance += shift * shift
            batch.fits[lane].se = sqrt(variance)
        return 0


def maximise_concordance(Cohort patients not None, pair_weight):
    """Without a gene: the standardised covariates' coefficients, and the sorted rows' residuals."""
    refuse_weights_and_strata(patients)
    cdef int64_t n = patients.view.n, d = patients.view.shared
    cdef const double[::1] weight = np.asarray(pair_weight, dtype=float)[patients.rows]
    coef_array, residual_array = np.zeros((d + 1, OSV_LANES)), np.empty(n)
    cdef double[::1] coef = coef_array.ravel(), residual = residual_array
    cdef double[::1] covariance = np.empty(d * d * OSV_LANES + 1), score = np.empty(d * OSV_LANES + 1)
    cdef double[::1] work = np.empty(n * d * OSV_LANES + concordance_work_size(&patients.view))
    cdef concordance_model model = concordance_model(
        patients.view, &weight[0], &work[0], &residual[0], &work[n * d * OSV_LANES]
    )
    cdef osv_newton problem = in_lanes(
        concordance_regression_loops_for(active_variant()).gene_lanes, &model, d, patients.least_pivot
    )
    cdef double value[OSV_LANES]
    cdef uint8_t converged[OSV_LANES]
    cdef int failed
    with nogil:
        failed = osv_maximise(&problem, &coef[0], value, &covariance[0], converged)
        # The last trial may have been a rejected one.
        problem.objective(&model, &coef[0], value, &score[0], &covariance[0])
    if failed:
        raise MemoryError
    return coef_array[:d, 0], residual_array


cdef refuse_weights_and_strata(patients):
    if (patients.weights != 1).any() or patients.strata.any():
        raise ValueError("this model takes neither case weights nor strata")
