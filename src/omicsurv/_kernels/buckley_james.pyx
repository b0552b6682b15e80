"""Buckley-James imputation by the mean residual life, and its iteration to a fixed point or a cycle."""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int64_t

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

cdef enum:
    LONGEST_CYCLE = 100
    # In a smaller cohort the steps are too jagged to extrapolate.
    SMOOTH_COHORT = 2000


cdef double distance(const double* first, const double* second, int64_t d) noexcept nogil:
    cdef double squares = 0
    cdef int64_t j
    for j in range(d):
        squares += (first[j] - second[j]) * (first[j] - second[j])
    return sqrt(squares)


cdef double average(const double* steps, int64_t count, int64_t d, double* mean) noexcept nogil:
    """Write the mean of the steps, and return the greatest distance from it."""
    cdef double spread = 0
    cdef int64_t j, k
    for j in range(d):
        mean[j] = 0
        for k in range(count):
            mean[j] += steps[k * d + j] / count
    for k in range(count):
        spread = max(spread, distance(&steps[k * d], mean, d))
    return spread


cdef int64_t find_period(const double* latest, int64_t steps, int64_t d, double tolerance) noexcept nogil:
    cdef int64_t period
    for period in range(1, min(steps, LONGEST_CYCLE) + 1):
        if fabs(latest[0] - latest[-period * d]) <= tolerance:
            if distance(latest, latest - period * d, d) <= tolerance:
                return period
    return 0


cdef void extrapolate(double* latest, int64_t d) noexcept nogil:
    """If the last two steps shrink as a geometric series would, jump to its sum (Aitken's method)."""
    cdef double before = distance(latest - d, latest - 2 * d, d), overlap = 0, rate
    cdef int64_t j
    for j in range(d):
        overlap += (latest[j] - latest[j - d]) * (latest[j - d] - latest[j - 2 * d])
    rate = overlap / (before * before)
    if 0 < rate < 0.99:
        for j in range(d):
            latest[j] += (latest[j] - latest[j - d]) * rate / (1 - rate)


cdef Ending iterate(const Regression* data, double* coef, double tolerance, Workspace* work) noexcept nogil:
    """Step from `coef`, and overwrite it with the fixed point or the mean of the cycle. Needs d >= 1."""
    cdef const buckley_james_loops* loops = buckley_james_loops_for(active_variant())
    cdef int64_t n = data.n, d = data.d, j
    cdef double* residual = work.numbers
    cdef double* ascending = work.numbers + n
    cdef double* latest = work.path
    cdef Ending end = Ending(0, 0, 0, False)
    cdef double patients = 0
    for j in range(n):
        patients += fabs(data.signed_weight[j])
    cdef bint far = patients >= SMOOTH_COHORT
    for j in range(d):
        latest[j] = coef[j]

    while end.steps < MAX_STEPS and not end.settled:
        loops.residuals(data.response, data.columns, n, d, latest, residual)
        loops.sort(residual, n, work.order, ascending, work.numbers + 2 * n, work.spare_index)
        loops.impute(ascending, work.order, data.signed_weight, n, residual)
        latest += d
        loops.project(residual, data.signed_weight, data.columns, n, d, latest)
        for j in range(d):
            latest[j] += latest[j - d]
        end.steps += 1
        end.period = find_period(latest, end.steps, d, tolerance)
        if end.period:
            end.spread = average(latest - (end.period - 1) * d, end.period, d, coef)
            end.settled = True
        elif far and end.steps % 2 == 0 and end.steps < LONGEST_CYCLE // 2:
            # Near the end plain steps take over, so the result is a fixed point or a cycle of those.
            far = distance(latest, latest - d, d) > 1e-3 * distance(work.path + d, work.path, d)
            if far:
                extrapolate(latest, d)
        elif end.steps % LONGEST_CYCLE == 0:
            # Steps that wander about one place without repeating are averaged too. The start, which
            # nothing reads again, keeps the mean of the stretch before.
            end.spread = average(latest - (LONGEST_CYCLE - 1) * d, LONGEST_CYCLE, d, coef)
            end.settled = end.steps > 2 * LONGEST_CYCLE and distance(coef, work.path, d) < 0.1 * end.spread
            for j in range(d):
                work.path[j] = coef[j]
    return end


def prepare(log_time, event, weights):
    """Check the patients; return their log times with ties broken, and their signed weights."""
    cdef const double[::1] values = np.ascontiguousarray(log_time, dtype=float)
    cdef int64_t n = values.shape[0]
    weights = np.ones(n) if weights is None else np.asarray(weights, dtype=float)
    if n == 0 or np.shape(event) != (n,) or weights.shape != (n,):
        raise ValueError("log times, events and weights must have one length, of at least 1")
    if not (np.isfinite(values).all() and 0 <= weights.min() <= weights.max() < np.inf):
        raise ValueError("log times must be finite, and weights finite and at least 0")
    response_array, signed_array = np.empty(n), np.copysign(weights, np.subtract(event, 0.5))
    cdef double[::1] response = response_array, signed_weight = signed_array
    buckley_james_loops_for(active_variant()).break_ties(&values[0], &signed_weight[0], n, &response[0])
    return response_array, signed_array


def impute_residuals(residual, event, weights=None):
    """Each event's own residual, and E[e | e > residual] under Kaplan-Meier for the censored.

    At a tie, events come first. The largest residual with any weight counts as an event.
    """
    cdef double[::1] values, signed_weight
    values, signed_weight = prepare(residual, event, weights)
    cdef int64_t n = values.shape[0]
    cdef int64_t[::1] order = np.arange(n, dtype=np.int64), spare_index = np.empty(3 * n, dtype=np.int64)
    cdef double[::1] numbers = np.empty(2 * n)
    with nogil:
        buckley_james_loops_for(active_variant()).sort(
            &values[0], n, &order[0], &numbers[0], &numbers[n], &spare_index[0]
        )
    impute_sorted(numbers[:n], order, signed_weight, values)
    return values.base


def impute_sorted(
    const double[::1] rising, const int64_t[::1] order, const double[::1] signed_weight, double[::1] imputed
):
    """The imputation proper, into `imputed`. `order` must be the permutation that sorted the residuals."""
    cdef int64_t n = rising.shape[0]
    if not 0 < n == order.shape[0] == signed_weight.shape[0] == imputed.shape[0]:
        raise ValueError("the arrays must have one length, of at least 1")
    cdef const buckley_james_loops* loops = buckley_james_loops_for(active_variant())
    with nogil:
        loops.impute(&rising[0], &order[0], &signed_weight[0], n, &imputed[0])


def fit(const double[:, ::1] columns, log_time, event, weights, start, double tolerance):
    """Iterate from `start`. `columns` (terms × patients) are centred and orthonormal under the weights.

    Returns the coefficients, and a dict of `steps`, `period`, `spread` and `settled`.
    """
    cdef double[::1] response, signed_weight, coef = np.array(start, dtype=float)
    response, signed_weight = prepare(log_time, event, weights)
    cdef int64_t n = response.shape[0], d = columns.shape[0]
    if d == 0 or columns.shape[1] != n or coef.shape[0] != d:
        raise ValueError("columns must have a row for each entry of start, and a column for each patient")
    cdef int64_t[::1] order = np.arange(n, dtype=np.int64), spare_index = np.empty(3 * n, dtype=np.int64)
    cdef double[::1] numbers = np.empty(3 * n), path = np.empty((MAX_STEPS + 1) * d)
    cdef Regression data = Regression(&columns[0, 0], &response[0], &signed_weight[0], n, d)
    cdef Workspace work = Workspace(&order[0], &spare_index[0], &numbers[0], &path[0])
    cdef Ending end
    with nogil:
        end = iterate(&data, &coef[0], tolerance, &work)
    return coef.base, end
