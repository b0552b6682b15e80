"""Patients sorted into risk sets, and one Cox model fitted to them."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t

from omicsurv._kernels.newton cimport osv_maximise, osv_newton
from omicsurv._kernels.runtime cimport active_variant

import numpy as np


cdef void standardise(double[:, ::1] values, const double[::1] weight, double[:, ::1] sums) noexcept nogil:
    """Leaves each column's SD in sums[1]. A constant column becomes 0, with an SD of 1."""
    cdef int64_t n = values.shape[0], k = values.shape[1], i, a
    cdef double total = 0
    for i in range(n):
        total += weight[i]
        for a in range(k):
            sums[0, a] += weight[i] * (values[i, a] - values[0, a])
    for a in range(k):
        sums[0, a] = values[0, a] + sums[0, a] / total
    for i in range(n):
        for a in range(k):
            values[i, a] -= sums[0, a]
            sums[1, a] += weight[i] * values[i, a] * values[i, a]
    for a in range(k):
        sums[1, a] = 1 if sums[1, a] == 0 else sqrt(sums[1, a] / total)
    for i in range(n):
        for a in range(k):
            values[i, a] /= sums[1, a]


cdef class Cohort:
    """The patients of positive weight, sorted, with standardised covariates: see csrc/cohort.h.

    `rows` are their places in the input, and `scale` holds the covariates' standard deviations.
    """

    def __cinit__(self, covariates, time, event, weights=None, strata=None):
        covariates, time = np.asarray(covariates, dtype=float), np.asarray(time, dtype=float)
        event = np.asarray(event, dtype=bool)
        n = len(time)
        weights = np.ones(n) if weights is None else np.asarray(weights, dtype=float)
        strata = np.zeros(n, dtype=np.int64) if strata is None else np.asarray(strata, dtype=np.int64)
        if covariates.ndim != 2 or any(v.shape != (len(covariates),) for v in (time, event, weights, strata)):
            raise ValueError("covariates, times, events, weights and strata must have a row for each patient")
        if not ((weights >= 0) & (weights < np.inf)).all() or not weights.any():
            raise ValueError("weights must be finite, at least 0, and not all 0")
        rows = np.lexsort((~event, time, strata))
        self.rows = rows = rows[weights[rows] > 0]
        self.time, self.event = time[rows], event[rows]
        self.weights, self.strata = weights[rows], strata[rows]
        self.covariates = np.ascontiguousarray(covariates.take(rows, axis=0))

        sums = np.zeros((2, covariates.shape[1]))
        cdef double[:, ::1] values = self.covariates, moments = sums
        cdef const double[::1] times = self.time, weight = self.weights
        cdef const uint8_t[::1] events = self.event.view(np.uint8)
        cdef const int64_t[::1] stratum = self.strata
        with nogil:
            standardise(values, weight, moments)
        self.scale = sums[1]
        if not np.isfinite(self.scale).all():
            raise ValueError("covariates must be finite")
        self.view = cohort(
            values.shape[0], values.shape[1], 0, &times[0], &weight[0], &events[0], &stratum[0], NULL, NULL
        )
        if values.shape[1]:
            self.view.covariates = &values[0, 0]
        self.least_pivot = 1e-13 * (self.weights @ self.event)


def maximise_cox(Cohort patients not None, double ridge=0, bint efron=True):
    """For the standardised covariates: coefficients, covariance, penalised log-likelihood, convergence."""
    cdef int64_t k = patients.view.shared
    # One spare entry gives even a model without covariates something to point at.
    coef_array, covariance_array = np.zeros(k + 1), np.full(k * k + 1, np.inf)
    cdef double[::1] coef = coef_array, covariance = covariance_array
    cdef double[::1] penalty = np.append(ridge / patients.scale / patients.scale, 0)
    cdef double[::1] work = np.empty(cox_work_size(&patients.view, 1))
    cdef cox_model model = cox_model(patients.view, efron, &penalty[0], NULL, &work[0])
    cdef osv_newton problem = osv_newton(
        cox_loops_for(active_variant()).one_model, &model, k, 1, 80, 1e-13, patients.least_pivot
    )
    cdef double value = 0
    cdef uint8_t converged = 0
    cdef int failed
    with nogil:
        failed = osv_maximise(&problem, &coef[0], &value, &covariance[0], &converged)
    if failed:
        raise MemoryError
    return coef_array[:k], covariance_array[:k * k].reshape(k, k), value, bool(converged)
