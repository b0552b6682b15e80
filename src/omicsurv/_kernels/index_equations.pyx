"""The index model's estimating equation (5), under case weights, in O(n) memory."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dsyrk

from omicsurv._kernels.hazard_slope cimport (
    OSV_ENDS_STRATUM,
    OSV_ENDS_TIE,
    OSV_IS_EVENT,
    OSV_MAX_INDICES,
    hazard_slopes,
    risk_sweep,
)
from omicsurv._kernels.smoothing cimport OSV_ROW_PADDING, Sources, sum_ranges

import numpy as np

from omicsurv._kernels.threads import thread_count

# A stratum's regression on the index is drawn to the cohort's by this many patients.
cdef double PRIOR_PATIENTS = 10.0
COHORT_PATIENTS = PRIOR_PATIENTS


cdef class IndexEquations:
    """Workspace for one thread. Patients come sorted by stratum, latest first.

    `rank` is time on a scale from 0 to 1. `widths` are the bandwidths of the hazard over the index and
    over time, and of the expectations. Directions are d × p, a row for each index.
    """

    def __init__(
        self, const double[:, ::1] covariates, const double[::1] time, const unsigned char[::1] event,
        const int64_t[::1] strata, const double[::1] rank, const double[::1] weights, int64_t d, widths,
        bint published=False, bint exact=False,
    ):
        cdef int64_t rows = covariates.shape[0], p = covariates.shape[1], n = 0, events = 0, j
        if {time.shape[0], event.shape[0], strata.shape[0], rank.shape[0], weights.shape[0]} != {rows}:
            raise ValueError("the arrays differ in length")
        if not 1 <= d <= min(p, OSV_MAX_INDICES) or not min(widths) > 1e-4:
            raise ValueError("the number of indices or a bandwidth is out of range")
        for j in range(rows):
            if j and (strata[j] < strata[j - 1] or (strata[j] == strata[j - 1] and time[j] > time[j - 1])):
                raise ValueError("patients must be sorted by stratum, latest first")
            if not 0 <= rank[j] <= 1:
                raise ValueError("ranks must lie from 0 to 1")
            n += weights[j] > 0
            events += weights[j] > 0 and event[j] != 0
        if not events:
            raise ValueError("The sample has no event.")
        cdef double time_width
        cdef int64_t width = (p + OSV_ROW_PADDING) // OSV_ROW_PADDING * OSV_ROW_PADDING
        self.index_width, time_width, self.mean_width = widths
        self.covariates, self.n, self.p, self.d, self.events = covariates, n, p, d, events
        self.published, self.exact, self.threads = published, exact, thread_count()
        self.row, self.flags = np.empty(n, np.int64), np.empty(n, np.uint8)
        self.event_at, self.risk_start, self.risk_stop = np.empty((3, events), np.int64)
        self.weight, self.rank, self.share = np.empty((3, n))
        self.index, self.scaled = np.empty((2, n, d))
        self.targets, self.slopes = np.empty((2, events, d))
        self.values, self.sums = np.zeros((n, width)), np.empty((events, width))
        self.residuals, self.contributions = np.empty((events, p)), np.empty((events, d * p))
        self.stratum_slope = np.empty(d * p)
        with nogil:
            self._gather(time, event, strata, rank, weights, time_width)

    cdef void _gather(
        self, const double[::1] time, const unsigned char[::1] event, const int64_t[::1] strata,
        const double[::1] rank, const double[::1] weights, double time_width,
    ) noexcept nogil:
        """Keep the patients with weight, and mark where ties and strata end."""
        cdef int64_t i = 0, j, c, row, found = 0, closed = 0, start = 0
        cdef double size = 0
        for row in range(weights.shape[0]):
            if weights[row] > 0:
                self.row[i], self.weight[i], self.rank[i] = row, weights[row], rank[row] / time_width
                self.values[i, 0] = weights[row]
                for c in range(self.p):
                    self.values[i, 1 + c] = weights[row] * self.covariates[row, c]
                i += 1
        for i in range(self.n):
            row, size = self.row[i], size + self.weight[i]
            self.flags[i] = OSV_IS_EVENT if event[row] else 0
            if event[row]:
                self.event_at[found], self.risk_start[found] = i, start
                found += 1
            if i + 1 == self.n or strata[self.row[i + 1]] != strata[row]:
                self.flags[i] |= OSV_ENDS_TIE | OSV_ENDS_STRATUM
                for j in range(start, i + 1):
                    self.share[j] = size
                start, size = i + 1, 0
            elif time[self.row[i + 1]] != time[row]:
                self.flags[i] |= OSV_ENDS_TIE
            while self.flags[i] & OSV_ENDS_TIE and closed < found:
                self.risk_stop[closed] = i + 1
                closed += 1

    cdef void _scale_index(self, double width) noexcept nogil:
        cdef const double* index = &self.index[0, 0]
        cdef double* scaled = &self.scaled[0, 0]
        cdef double inverse = 1 / width
        cdef int64_t i
        for i in range(self.n * self.d):
            scaled[i] = index[i] * inverse

    cdef int _terms(self, const double* directions) except -1 nogil:
        """For each event: the weight λ₁/λ, and the covariates less their expectation (8)/(9)."""
        cdef int64_t n = self.n, p = self.p, d = self.d, i, a, c
        cdef const double* x
        cdef double total
        for i in range(n):
            x = &self.covariates[self.row[i], 0]
            for a in range(d):
                total = 0
                for c in range(p):
                    total += directions[a * p + c] * x[c]
                self.index[i, a] = total

        self._scale_index(self.index_width)
        cdef risk_sweep sweep
        sweep.n, sweep.d, sweep.index, sweep.rank = n, d, &self.scaled[0, 0], &self.rank[0]
        sweep.weight, sweep.flags, sweep.share = &self.weight[0], &self.flags[0], NULL
        if self.published:
            sweep.share = &self.share[0]
        hazard_slopes(&sweep, &self.event_at[0], self.events, self.exact, self.threads, &self.slopes[0, 0])

        self._scale_index(self.mean_width)
        for i in range(self.events):
            for a in range(d):
                self.slopes[i, a] /= self.index_width
                self.targets[i, a] = self.scaled[self.event_at[i], a]
        sum_ranges(
            Sources(n, d, self.values.shape[1], &self.scaled[0, 0], &self.values[0, 0]), &self.targets[0, 0],
            self.events, &self.risk_start[0], &self.risk_stop[0], self.exact, self.threads, &self.sums[0, 0],
        )
        for i in range(self.events):
            x, total = &self.covariates[self.row[self.event_at[i]], 0], 1 / self.sums[i, 0]
            for c in range(p):
                self.residuals[i, c] = x[c] - self.sums[i, 1 + c] * total
        return 0

    cdef void _remove_index(self, const double* directions, int64_t first, int64_t last) noexcept nogil:
        """Take from the residuals of one stratum's events what the index explains linearly there.

        That part is smoothing bias, not signal. Only one index gets a regression of its own in each
        stratum; several are projected out, as suits whitened covariates.
        """
        cdef int64_t p = self.p, i = self.risk_start[first], j, a, c
        cdef const double* slope = directions
        cdef double* own = &self.stratum_slope[0]
        cdef const double* row
        cdef double size = self.share[i], mean = 0, along = 0, gap
        if self.d == 1 and not self.published:
            j = i
            while not self.flags[j] & OSV_ENDS_STRATUM:
                j += 1
            for a in range(i, j + 1):
                mean += self.weight[a] * self.index[a, 0] / size
            for c in range(p):
                own[c] = PRIOR_PATIENTS * directions[c]
            for a in range(i, j + 1):
                row, gap = &self.values[a, 1], self.index[a, 0] - mean
                for c in range(p):
                    own[c] += gap * row[c]
            for c in range(p):
                along += own[c] * directions[c]
            for c in range(p):
                own[c] /= along
            slope = own
        for i in range(first, last):
            for a in range(self.d):
                along = 0
                for c in range(p):
                    along += directions[a * p + c] * self.residuals[i, c]
                for c in range(p):
                    self.residuals[i, c] -= along * slope[a * p + c]

    cdef int _score(self, const double* directions, double* score) except -1 nogil:
        cdef int64_t p = self.p, first = 0, i, a, c
        cdef double root, term
        self._terms(directions)
        for i in range(1, self.events + 1):
            if i == self.events or self.risk_start[i] != self.risk_start[first]:
                self._remove_index(directions, first, i)
                first = i
        for c in range(self.d * p):
            score[c] = 0
        for i in range(self.events):
            root = sqrt(self.weight[self.event_at[i]])
            for a in range(self.d):
                for c in range(p):
                    term = root * self.slopes[i, a] * self.residuals[i, c]
                    self.contributions[i, a * p + c] = term
                    score[a * p + c] += root * term
        return 0

    cdef void _information(self, double* out) noexcept nogil:
        """The sum of squared contributions to the last score."""
        cdef int size = self.d * self.p, events = self.events, i, j
        cdef double one = 1, zero = 0
        dsyrk("L", "N", &size, &events, &one, &self.contributions[0, 0], &size, &zero, out, &size)
        for i in range(size):
            for j in range(i):
                out[i * size + j] = out[j * size + i]

    def terms(self, const double[:, ::1] directions):
        """The events' rows, their weights λ₁/λ, their residuals, and their risk sets' kernel mass."""
        self.check(directions)
        with nogil:
            self._terms(&directions[0, 0])
        rows = np.asarray(self.row)[self.event_at]
        return rows, np.array(self.slopes), np.array(self.residuals), np.array(self.sums[:, 0])

    def score(self, const double[:, ::1] directions):
        """The estimating function at orthonormal directions, and each event's part of it, per root weight."""
        self.check(directions)
        cdef double[:, ::1] score = np.empty((self.d, self.p))
        with nogil:
            self._score(&directions[0, 0], &score[0, 0])
        return np.asarray(score), np.array(self.contributions)

    def check(self, const double[:, ::1] directions):
        if directions.shape[0] != self.d or directions.shape[1] != self.p:
            raise ValueError("directions must be indices × covariates")
