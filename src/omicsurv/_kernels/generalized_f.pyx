"""The generalized F law, and Newton's method on its censored likelihood.

Parameters are the coefficients, then log scale and two shapes, whose meaning depends on the form:

PRENTICE  asinh Q and log(1 + P)
BURR      +1 for type XII or -1 for type III, and log(1 + 1/m) for the free number of degrees m
SCALED_F  Q / scale, from -1 to 1, with scale² = Q² + 2P; the second is unused
"""

from libc.math cimport exp, expm1, fabs, isfinite, log, sinh, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

cdef extern from "generalized_f.h" nogil:
    struct genf_law:
        double total
    struct generalized_f_loops:
        void (*prepare)(double, double, genf_law*) noexcept nogil
        void (*density)(const genf_law*, const double*, int64_t, double*, double*, double*) noexcept nogil
        void (*survival)(
            const genf_law*, const double*, int64_t, double*, double*, double*, double*
        ) noexcept nogil
        double (*add_patients)(
            const genf_law*, int, const double*, const double*, const double*, int64_t, int64_t, int64_t,
            const double*, double, double*, double*,
        ) noexcept nogil
    const generalized_f_loops* generalized_f_loops_for(int variant)

cpdef enum Form:
    PRENTICE
    BURR
    SCALED_F

cdef enum:
    MAX_STEPS = 300
    MAX_HALVINGS = 40
    BLOCK = 1024

# The incomplete beta function has no closed derivative in its shapes, so those are differences.
cdef double DIFFERENCE = 1e-4
cdef double LEAST_GAIN = 1e-8


cpdef (double, double, double) prentice_form(
    Form form, double log_scale, double first, double second
) noexcept nogil:
    """The scale, Q and P."""
    cdef double scale = exp(log_scale), grown = expm1(second)
    if form == BURR:
        return scale, first * (1 - grown) / sqrt(1 + grown), 2 * grown / (1 + grown)
    if form == SCALED_F:
        return scale, scale * first, max(scale * scale * (1 - first * first) / 2, 0)
    return scale, sinh(first), grown


def standard_law(w, double Q, double P, what):
    """At each w: "density" gives -log f, "hazard" gives -log S, and "mean" gives E[W | W > w]."""
    if what not in ("density", "hazard", "mean") or not (abs(Q) <= 1e4 and 0 <= P <= 1e8):
        raise ValueError("what is density, hazard or mean; |Q| is at most 1e4; P is from 0 to 1e8")
    result = np.array(w, dtype=float, order="C")
    cdef double[::1] values = np.clip(result, -1e40, 1e40, out=result).reshape(-1)
    cdef double points[BLOCK]
    cdef double spare[3][BLOCK]
    cdef bint density = what == "density", mean = what == "mean"
    cdef int64_t n = values.shape[0], first = 0, count
    cdef const generalized_f_loops* loops = generalized_f_loops_for(active_variant())
    cdef genf_law law
    with nogil:
        loops.prepare(Q, P, &law)
        while first < n:
            count = min(BLOCK, n - first)
            memcpy(points, &values[first], count * sizeof(double))
            if density:
                loops.density(&law, points, count, &values[first], spare[0], spare[1])
            elif mean:
                loops.survival(&law, points, count, spare[2], spare[0], spare[1], &values[first])
            else:
                loops.survival(&law, points, count, &values[first], spare[0], spare[1], NULL)
            first += count
    return result


cdef class Likelihood:
    """Minus the log-likelihood of log times. `columns` is terms × patients, with the `events` first.

    It holds its own workspace, so each thread needs its own.
    """

    cdef const double[:, ::1] columns
    cdef const double[::1] log_time, weights
    cdef int64_t n, d, events
    cdef double event_weight, Q, P
    cdef genf_law law
    cdef const generalized_f_loops* loops
    cdef Form form
    cdef double[::1] theta, lower, upper, trial, step, gradient, near, far, curvature
    cdef double[:, ::1] hessian, factor

    def __init__(self, columns, log_time, weights, int64_t events):
        self.columns, self.log_time, self.weights, self.events = columns, log_time, weights, events
        self.d, self.n = self.columns.shape[0], self.columns.shape[1]
        if not (self.d and 0 < events <= self.n == len(log_time) == len(weights)):
            raise ValueError("columns, log times and weights must describe the same patients, with an event")
        self.event_weight, self.P = weights[:events].sum(), -1
        self.loops = generalized_f_loops_for(active_variant())
        self.theta, self.lower, self.upper, self.trial = np.zeros((4, self.d + 3))
        self.step, self.gradient, self.near, self.far = np.zeros((4, self.d + 3))
        self.curvature = np.zeros((self.d + 1) ** 2)
        self.hessian, self.factor = np.zeros((2, self.d + 3, self.d + 3))

    def minimise(self, Form form, start, lower, upper):
        """The parameters, the loss, and whether it converged. The bounds are on the last three."""
        cdef double loss
        cdef bint converged
        self.place(form, start, lower, upper)
        with nogil:
            loss, converged = self.descend()
        return np.array(self.theta), loss, converged

    def derivatives(self, Form form, theta, lower, upper):
        """The loss, gradient and Hessian. Entries for a shape with equal bounds are 0."""
        cdef double loss
        self.place(form, theta, lower, upper)
        with nogil:
            loss = self.evaluate(&self.theta[0], &self.gradient[0], &self.curvature[0])
            self.differentiate(loss)
        return loss, np.array(self.gradient), np.tril(self.hessian) + np.tril(self.hessian, -1).T

    cdef place(self, Form form, const double[::1] theta, lower, upper):
        cdef int64_t j
        if theta.shape[0] != self.d + 3:
            raise ValueError("there must be a coefficient for each column, a log scale and two shapes")
        self.form = form
        self.theta[:] = theta
        for j in range(self.d, self.d + 3):
            self.lower[j], self.upper[j] = lower[j - self.d], upper[j - self.d]
            self.theta[j] = min(max(theta[j], self.lower[j]), self.upper[j])

    cdef double evaluate(self, const double* theta, double* gradient, double* curvature) noexcept nogil:
        """The loss, with its analytic derivatives in the coefficients and log scale at a fixed Q and P."""
        cdef int64_t d = self.d, first = self.events
        cdef double scale, Q, P, loss
        scale, Q, P = prentice_form(self.form, theta[d], theta[d + 1], theta[d + 2])
        if Q != self.Q or P != self.P:
            self.Q, self.P = Q, P
            self.loops.prepare(Q, P, &self.law)
        memset(gradient, 0, (d + 3) * sizeof(double))
        if curvature:
            memset(curvature, 0, (d + 1) * (d + 1) * sizeof(double))
        gradient[d] = self.event_weight
        loss = self.event_weight * theta[d] + self.loops.add_patients(
            &self.law, True, &self.log_time[0], &self.weights[0], &self.columns[0, 0], self.n, first, d,
            theta, scale, gradient, curvature,
        )
        if first < self.n:
            loss += self.loops.add_patients(
                &self.law, False, &self.log_time[first], &self.weights[first], &self.columns[0, first],
                self.n, self.n - first, d, theta, scale, gradient, curvature,
            )
        return loss

    cdef void differentiate(self, double loss) noexcept nogil:
        """Complete `gradient` and `hessian`, just after `evaluate` at `theta`."""
        cdef int64_t d = self.d, analytic = d + (self.form != SCALED_F), before = -1, j, k
        cdef double h, h_before = 0, near_before = 0, near, far
        cdef bint central
        self.hessian[:, :] = 0
        for j in range(analytic):
            for k in range(j + 1):
                self.hessian[j, k] = self.curvature[j * (d + 1) + k]
        for j in range(analytic, d + 3):
            if self.lower[j] == self.upper[j]:
                continue
            # Beside a bound, both neighbours lie on its inner side.
            h = DIFFERENCE if self.theta[j] + DIFFERENCE <= self.upper[j] else -DIFFERENCE
            central = h > 0 and self.theta[j] - h >= self.lower[j]
            memcpy(&self.trial[0], &self.theta[0], (d + 3) * sizeof(double))
            self.trial[j] += -h if central else 2 * h
            far = self.evaluate(&self.trial[0], &self.far[0], NULL) - loss
            self.trial[j] = self.theta[j] + h
            near = self.evaluate(&self.trial[0], &self.near[0], NULL) - loss
            self.gradient[j] = (near - far if central else 4 * near - far) / (2 * h)
            self.hessian[j, j] = (near + far if central else far - 2 * near) / (h * h)
            for k in range(analytic):
                self.hessian[j, k] = (
                    self.near[k] - self.far[k] if central
                    else 4 * self.near[k] - self.far[k] - 3 * self.gradient[k]
                ) / (2 * h)
            if before >= 0:
                self.trial[before] += h_before
                far = self.evaluate(&self.trial[0], &self.far[0], NULL) - loss
                self.hessian[j, before] = (far - near - near_before) / (h * h_before)
            before, h_before, near_before = j, h, near

    cdef bint held(self, int64_t j) noexcept nogil:
        return j >= self.d and (
            (self.theta[j] <= self.lower[j] and self.gradient[j] >= 0)
            or (self.theta[j] >= self.upper[j] and self.gradient[j] <= 0)
        )

    cdef double choose_step(self) noexcept nogil:
        """Newton's step by a Cholesky factor whose pivots are forced positive; returns the gain in view.

        Shapes are solved for first and cut to their bounds, so the rest is best given the cut step.
        """
        cdef int64_t size = self.d + 3, i, j, k
        cdef double total, gain = 0
        self.factor[:, :] = 0
        for j in range(size):
            self.step[j] = 0
            if self.held(j):
                continue
            for k in range(j + 1):
                total = self.hessian[j, k]
                for i in range(k):
                    total -= self.factor[j, i] * self.factor[k, i]
                if k == j:
                    self.factor[j, j] = sqrt(max(fabs(total), 1e-13 * fabs(self.hessian[j, j]) + 1e-12))
                elif not self.held(k):
                    self.factor[j, k] = total / self.factor[k, k]
            total = -self.gradient[j]
            for k in range(j):
                total -= self.factor[j, k] * self.step[k]
            self.step[j] = total / self.factor[j, j]
        for j in range(size - 1, -1, -1):
            if self.held(j):
                continue
            for k in range(j + 1, size):
                self.step[j] -= self.factor[k, j] * self.step[k]
            self.step[j] /= self.factor[j, j]
            if j >= self.d:
                total = 1 if j > self.d else 2
                self.step[j] = min(self.step[j], total, self.upper[j] - self.theta[j])
                self.step[j] = max(self.step[j], -total, self.lower[j] - self.theta[j])
            gain -= self.gradient[j] * self.step[j]
        return gain

    cdef double try_step(self, double share) noexcept nogil:
        cdef int64_t j
        for j in range(self.d + 3):
            self.trial[j] = self.theta[j] + share * self.step[j]
            if j >= self.d and self.trial[j] < self.lower[j] + 1e-12:
                self.trial[j] = self.lower[j]
            if j >= self.d and self.trial[j] > self.upper[j] - 1e-12:
                self.trial[j] = self.upper[j]
        return self.evaluate(&self.trial[0], &self.gradient[0], &self.curvature[0])

    cdef (double, bint) descend(self) noexcept nogil:
        cdef int64_t d = self.d, _
        cdef double loss = self.evaluate(&self.theta[0], &self.gradient[0], &self.curvature[0])
        cdef double gain, share, lower_loss = loss
        # Newton's method crawls down a wall that is exponential; a wider scale steps off it.
        while self.gradient[d] < -3 * self.event_weight and self.theta[d] + log(2) < self.upper[d]:
            self.theta[d] += log(2)
            loss = self.evaluate(&self.theta[0], &self.gradient[0], &self.curvature[0])
        for _ in range(MAX_STEPS):
            self.differentiate(loss)
            gain, share = self.choose_step(), 1
            if not isfinite(gain):
                break
            for _ in range(MAX_HALVINGS):
                lower_loss = self.try_step(share)
                if lower_loss <= loss or fabs(gain) < LEAST_GAIN:
                    break
                share /= 2
            if not lower_loss <= loss + 1e-13 * fabs(loss):
                return loss, fabs(gain) < 1e-4
            memcpy(&self.theta[0], &self.trial[0], (d + 3) * sizeof(double))
            if fabs(gain) < LEAST_GAIN or lower_loss >= loss:
                return lower_loss, fabs(gain) < 1e-4
            loss = lower_loss
        return loss, False
