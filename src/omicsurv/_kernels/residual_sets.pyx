"""The risk sets of an AFT model's residuals, and scatter matrices summed over them.

`columns` is terms × patients, and weights are positive. A step is a distinct residual of an event.
"""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dsyrk

from omicsurv._kernels.buckley_james cimport buckley_james_loops_for
from omicsurv._kernels.runtime cimport active_variant

import numpy as np

# Residuals this close are tied: they differ by rounding alone.
TIE = 1e-11

cdef enum:
    BLOCK = 256


cdef class RiskSets:
    """By rising step: its residual `at`, and the weights `at_risk` and of `events`.

    `beyond[k]` is the mean residual of those who pass k steps, the largest counting as an event.
    `order` sorts the patients, and `passed` is the number of steps up to each one's own residual.
    """

    cdef readonly object order, passed, at, at_risk, events, beyond
    cdef const int64_t[::1] patients, steps
    cdef const double[::1] weights, rising
    cdef const unsigned char[::1] event

    def __init__(self, residual, event, weights):
        self.event = np.ascontiguousarray(event, dtype=np.uint8)
        self.weights = np.ascontiguousarray(weights, dtype=float)
        cdef double[::1] key = np.array(residual, dtype=float)
        cdef int64_t n = key.shape[0], i, k
        if not (0 < n == len(event) == len(weights) and np.isfinite(residual).all()):
            raise ValueError("residuals must be finite, and as many as the events and weights")
        cdef int64_t[::1] order = np.arange(n, dtype=np.int64), passed = np.empty(n, dtype=np.int64)
        cdef int64_t[::1] spare = np.empty(3 * n, dtype=np.int64)
        cdef int64_t most = np.count_nonzero(event), step = most
        cdef double[:, ::1] table = np.zeros((4, most + 1))
        cdef double[::1] rising = np.empty(n)
        cdef double tie = TIE, at_risk = 0, beyond, weight
        with nogil:
            for i in range(n):
                key[i] += 2 * tie * (not self.event[i])
            buckley_james_loops_for(active_variant()).sort(
                &key[0], n, &order[0], &rising[0], <double*> &passed[0], &spare[0]
            )
            beyond = rising[n - 1]
            for k in range(n - 1, -1, -1):
                i = order[k]
                weight = self.weights[i]
                at_risk += weight
                if self.event[i]:
                    if step == most or table[0, step] - rising[k] > tie:
                        table[3, step] = beyond
                        step -= 1
                    table[0, step], table[1, step] = rising[k], at_risk
                    table[2, step] += weight
                    beyond += weight / at_risk * (rising[k] - beyond)
                passed[i] = step + (self.event[i] != 0)
            table[3, step] = beyond
            for i in range(n):
                passed[i] -= step
        self.patients, self.steps, self.order, self.passed = order, passed, order.base, passed.base
        self.at, self.at_risk, self.events = table.base[:3, step:most]
        self.beyond, self.rising = table.base[3, step:], rising

    def imputation_slopes(self, double reach):
        """How each imputed residual follows the patient's own: one for one if it is an event's, and else
        with the slope of E[e | e > u], which is taken by a difference over `reach` on either side.
        """
        cdef const double[::1] at = self.at, beyond = self.beyond
        cdef int64_t n = self.patients.shape[0], count = at.shape[0], low = 0, high = 0, k
        cdef double[::1] slopes = np.ones(n)
        with nogil:
            for k in range(n):
                if self.event[self.patients[k]]:
                    continue
                while low < count and at[low] < self.rising[k] - reach:
                    low += 1
                while high < count and at[high] < self.rising[k] + reach:
                    high += 1
                slopes[self.patients[k]] = (beyond[high] - beyond[low]) / (2 * reach)
        return slopes.base

    def scatter(self, const double[:, ::1] columns, const double[::1] factors):
        """The sum of each patient's factor times what they add to the scatter of the larger residuals."""
        cdef int64_t d = columns.shape[0], n = self.check(columns, factors.shape[0]), i, j, k
        cdef OuterProducts total = OuterProducts(d)
        cdef double[::1] mean = np.zeros(d)
        cdef double at_risk = 0, weight, share, scale, deviation
        cdef double* row
        with nogil:
            for k in range(n - 1, -1, -1):
                i, row = self.patients[k], total.next_row()
                weight = self.weights[i]
                share = weight / (at_risk + weight)
                scale = sqrt(max(factors[i], 0.0) * at_risk * share)
                at_risk += weight
                for j in range(d):
                    deviation = columns[j, i] - mean[j]
                    mean[j] += share * deviation
                    row[j] = scale * deviation
        return total.result()

    def score_scatter(
        self, const double[:, ::1] columns, const double[::1] emphasis, const double[::1] hazard
    ):
        """The scatter of the patients' terms in a log-rank score, with an emphasis and a hazard by step."""
        cdef int64_t d = columns.shape[0], n = self.check(columns, columns.shape[1]), step = 0, i, j, k
        cdef const double[::1] at_risk = self.at_risk
        if not emphasis.shape[0] == hazard.shape[0] == at_risk.shape[0]:
            raise ValueError("emphasis and hazard must have an entry for each step")
        cdef OuterProducts total = OuterProducts(d)
        cdef double[::1] remaining = np.asarray(columns) @ np.asarray(self.weights)
        cdef double[::1] mean = np.zeros(d), expected = np.zeros(d)
        cdef double exposure = 0, current = 0, own, weight, root, per_patient, expectation, value
        cdef double* row
        with nogil:
            for k in range(n):
                i, row = self.patients[k], total.next_row()
                if self.steps[i] > step:
                    current, per_patient = emphasis[step], 1 / at_risk[step]
                    expectation = current * hazard[step]
                    exposure += expectation
                    for j in range(d):
                        mean[j] = remaining[j] * per_patient
                        expected[j] += expectation * mean[j]
                    step += 1
                own, weight = current * (self.event[i] != 0), self.weights[i]
                root = sqrt(weight)
                for j in range(d):
                    value = columns[j, i]
                    row[j] = root * ((own - exposure) * value - own * mean[j] + expected[j])
                    remaining[j] -= weight * value
        return total.result()

    cdef int64_t check(self, const double[:, ::1] columns, int64_t n) except -1:
        if not (0 < columns.shape[0] < 2**31 and n == columns.shape[1] == self.patients.shape[0]):
            raise ValueError("there must be a term, and an entry for each patient")
        return n


@cython.final
cdef class OuterProducts:
    """A sum of the outer products of rows, handed to BLAS a block at a time."""

    cdef double[:, ::1] block, total
    cdef int rows, d

    def __init__(self, int d):
        self.block, self.total, self.rows, self.d = np.empty((BLOCK, d)), np.zeros((d, d)), 0, d

    cdef inline double* next_row(self) noexcept nogil:
        if self.rows == BLOCK:
            self.add_block()
        self.rows += 1
        return &self.block[self.rows - 1, 0]

    cdef void add_block(self) noexcept nogil:
        cdef double one = 1
        cdef int d = self.d
        dsyrk("U", "N", &d, &self.rows, &one, &self.block[0, 0], &d, &one, &self.total[0, 0], &d)
        self.rows = 0

    cdef result(self):
        self.add_block()
        lower = np.asarray(self.total)
        return lower + lower.T - np.diag(lower.diagonal())
