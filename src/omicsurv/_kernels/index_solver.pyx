"""Damped Fisher scoring for the index model, with Broyden's correction of the information."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int64_t
from libc.string cimport memcpy
from scipy.linalg.cython_lapack cimport dgesv

from omicsurv._kernels.index_equations cimport IndexEquations

import numpy as np

cdef double LONGEST_STEP = 0.25  # radians
cdef double ANCHOR_SHARE = 0.05  # of the mean information in one direction
ANCHOR_STRENGTH = ANCHOR_SHARE


cdef inline double dot(const double* left, const double* right, int64_t size) noexcept nogil:
    cdef double total = 0
    cdef int64_t i
    for i in range(size):
        total += left[i] * right[i]
    return total


cdef inline void add(double* target, double scale, const double* source, int64_t size) noexcept nogil:
    cdef int64_t i
    for i in range(size):
        target[i] += scale * source[i]


cdef void orthonormalise(double* rows, int64_t d, int64_t p) noexcept nogil:
    cdef int64_t a, b
    for a in range(d):
        for b in range(a):
            add(rows + a * p, -dot(rows + a * p, rows + b * p, p), rows + b * p, p)
        add(rows + a * p, 1 / sqrt(dot(rows + a * p, rows + a * p, p)) - 1, rows + a * p, p)


cdef void make_tangent(double* change, const double* directions, int64_t d, int64_t p) noexcept nogil:
    cdef int64_t a, b
    for a in range(d):
        for b in range(d):
            add(change + a * p, -dot(change + a * p, directions + b * p, p), directions + b * p, p)


cdef class Solver:
    """Vectors have d·p entries. `slope` estimates minus the Jacobian of the score."""

    cdef IndexEquations equations
    cdef int size
    cdef const double[:, ::1] anchors
    cdef double[::1] start, current, best, score, last_score, step, weighted_step
    cdef double[:, ::1] information, slope, factors
    cdef int[::1] pivots

    def __init__(self, IndexEquations equations, start, anchors):
        self.equations, self.size, self.anchors = equations, equations.d * equations.p, anchors
        vectors = np.empty((7, self.size))
        vectors[:3] = np.ravel(start)
        self.start, self.current, self.best = vectors[:3]
        self.score, self.last_score, self.step, self.weighted_step = vectors[3:]
        self.information, self.slope, self.factors = np.empty((3, self.size, self.size))
        self.pivots = np.empty(self.size, np.intc)

    cdef int evaluate(self) except -1 nogil:
        """The score and the information, which is completed along the directions so that it inverts."""
        cdef int64_t size = self.size, d = self.equations.d, p = self.equations.p, i, a, b, c
        cdef const double* anchor
        cdef double mean = 1e-100, pull
        self.equations._score(&self.current[0], &self.score[0])
        self.equations._information(&self.information[0, 0])
        for i in range(size):
            mean += self.information[i, i] / size
        for i in range(self.anchors.shape[0]):
            anchor = &self.anchors[i, 0]
            pull = dot(anchor, &self.start[0], size) - dot(anchor, &self.current[0], size)
            add(&self.score[0], ANCHOR_SHARE * mean * pull, anchor, size)
            for c in range(size):
                add(&self.information[c, 0], ANCHOR_SHARE * mean * anchor[c], anchor, size)
        make_tangent(&self.score[0], &self.current[0], d, p)
        for a in range(d):
            for c in range(p):
                self.information[a * p + c, a * p + c] += 1e-8 * mean
                for b in range(d):
                    pull = mean * self.current[b * p + c]
                    add(&self.information[a * p + c, a * p], pull, &self.current[b * p], p)
        return 0

    cdef double solve(self, double[:, ::1] matrix, double* out) noexcept nogil:
        """Solve transpose(matrix) out = score, and return out · score; 0 if the matrix is singular."""
        cdef int size = self.size, one = 1, singular
        memcpy(&self.factors[0, 0], &matrix[0, 0], sizeof(double) * size * size)
        memcpy(out, &self.score[0], sizeof(double) * size)
        dgesv(&size, &one, &self.factors[0, 0], &size, &self.pivots[0], out, &size, &singular)
        return 0 if singular else dot(out, &self.score[0], size)

    cdef void restart(self, double damping) noexcept nogil:
        cdef int i, j
        for i in range(self.size):
            for j in range(self.size):
                self.slope[i, j] = self.information[i, j] / damping

    cdef double learn(self, double damping, bint first) noexcept nogil:
        """Update the slope from the last step, and return the damping that the step suggests."""
        cdef int size = self.size, i
        cdef double* step = &self.step[0]
        cdef double* fall = &self.last_score[0]
        add(fall, -1, &self.score[0], size)
        for i in range(size):
            self.weighted_step[i] = dot(&self.information[i, 0], step, size)
        cdef double expected = dot(step, &self.weighted_step[0], size), observed = dot(step, fall, size)
        damping = max(0.02, min(expected / observed if observed > 0 else 2 * damping, 4.0))
        if first or observed <= 0:
            self.restart(damping)
        if observed > 0:
            for i in range(size):
                add(fall, -step[i], &self.slope[i, 0], size)
            for i in range(size):
                add(&self.slope[i, 0], self.weighted_step[i] / expected, fall, size)
        return damping

    cdef int run(self, double tolerance, int max_steps, double damping) except -2 nogil:
        """The number of steps to convergence, or -1."""
        cdef int size = self.size, iteration, setbacks = 0
        cdef int64_t d = self.equations.d, p = self.equations.p
        cdef double distance, nearest = INFINITY, length
        cdef double* step = &self.step[0]
        orthonormalise(&self.current[0], d, p)
        for iteration in range(max_steps + 1):
            self.evaluate()
            distance = self.solve(self.information, &self.weighted_step[0])
            if distance < nearest:
                nearest = distance
                memcpy(&self.best[0], &self.current[0], sizeof(double) * size)
            if distance < tolerance * tolerance:
                return iteration
            if iteration:
                # Shorter steps after each overshoot keep the search from circling a root.
                setbacks += dot(step, &self.score[0], size) < -dot(step, &self.last_score[0], size)
                damping = self.learn(damping, iteration == 1)
            # A step against the score would lead to a saddle of the likelihood.
            if not iteration or not self.solve(self.slope, step) > 0:
                self.restart(damping)
                self.solve(self.slope, step)
            make_tangent(step, &self.current[0], d, p)
            length = sqrt(dot(step, step, size))
            if not 0 < length < INFINITY:
                break
            add(step, min(1.0, LONGEST_STEP / (1 + setbacks) / length) - 1, step, size)
            add(&self.current[0], 1, step, size)
            orthonormalise(&self.current[0], d, p)
            memcpy(&self.last_score[0], &self.score[0], sizeof(double) * size)
        return -1


def find_root(
    IndexEquations equations, start, const double[:, ::1] anchors, double tolerance, int max_steps,
    double damping,
):
    """The orthonormal directions nearest to a root, and whether they are within `tolerance` of it.

    The tolerance is in standard errors. The rows of `anchors` are changes of direction that the data may
    not determine; along them the solution is drawn weakly to `start`.
    """
    equations.check(start)
    if anchors.shape[1] != equations.d * equations.p:
        raise ValueError("anchors must have a column for each entry of the directions")
    cdef Solver solver = Solver(equations, start, anchors)
    cdef int steps
    with nogil:
        steps = solver.run(tolerance, max_steps, damping)
    return np.reshape(solver.best, (equations.d, equations.p)).copy(), steps >= 0
