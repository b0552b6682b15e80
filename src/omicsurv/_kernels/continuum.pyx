"""Continuum power regression on a spectrum, and its exact leave-one-out predictions.

With Z = U D V', leaving out patient i is a rank-one downdate of D². Its eigenvalues are the roots of

    sum_j U_ij² / (D_j² - x) + u² / (0 - x) = 0,

where u² is the part of the patient's unit vector that neither the genes nor the covariates span.
"""

from cython.parallel cimport prange, threadid
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "continuum.h" nogil:
    enum: CONTINUUM_WORK_ARRAYS
    struct continuum_loops:
        void (*log_spectrum)(const double*, int64_t, double, double*) noexcept nogil
        void (*components)(
            const double*, const double*, int64_t, double, int64_t, double*, double*, double*
        ) noexcept nogil
        double (*dot)(const double*, const double*, int64_t) noexcept nogil
    const continuum_loops* continuum_loops_for(int variant)

cdef extern from "secular.h" nogil:
    enum: SECULAR_PADDING
    enum: SECULAR_WORK_ARRAYS
    struct secular_loops:
        void (*solve)(double*, double*, int64_t, double*, double*, double*) noexcept nogil
        void (*project)(
            double*, double*, double*, int64_t, const double*, const double*, double*, double*
        ) noexcept nogil
    const secular_loops* secular_loops_for(int variant)

# As shares of the largest eigenvalue: smaller ones are dropped, and closer ones are tied.
RANK_TOLERANCE = 1e-10
cdef double TIE = 1e-13
# A pole of less weight does not move when the patient leaves. The weight at 0 is a difference, so noisier.
cdef double WEIGHTLESS = 1e-24, WEIGHTLESS_AT_ZERO = 1e-14

cdef enum:
    FOLD_ARRAYS = 11


cdef struct Fold:
    # The secular equation.
    double* poles
    double* weights
    double* numerators
    int64_t count
    # Eigenvalues that stay where they are, and the length of the response along them.
    double* fixed
    double* fixed_response
    int64_t fixed_count
    # The sums at each root.
    double* sums
    double* norms
    # The fold's spectrum, with the response and the left-out patient in its coordinates.
    double* eigenvalues
    double* logs
    double* response
    double* patient
    int64_t rank
    double* work


cdef Fold carve_fold(double* memory, int64_t size) noexcept nogil:
    return Fold(
        memory, memory + size, memory + 2 * size, 0, memory + 3 * size, memory + 4 * size, 0,
        memory + 5 * size, memory + 6 * size, memory + 7 * size, memory + 8 * size, memory + 9 * size,
        memory + 10 * size, 0, memory + FOLD_ARRAYS * size,
    )


cdef check_spectrum(eigenvalues):
    values = np.asarray(eigenvalues)
    if not len(values) or not (0 < values.min() <= values[0] < np.inf and (np.diff(values) <= 0).all()):
        raise ValueError("eigenvalues must be positive, finite and descending")


cdef check_path(powers, int64_t count):
    if count < 1 or not (np.asarray(powers) >= 0).all():
        raise ValueError("count must be positive, and no power negative")


def components(
    const double[::1] eigenvalues, const double[::1] response, const double[::1] powers, int64_t count
):
    """For each power, `count` orthonormal components (rows) and the response's coefficients on them."""
    cdef int64_t rank = eigenvalues.shape[0], a
    check_spectrum(eigenvalues)
    check_path(powers, count)
    if response.shape[0] != rank:
        raise ValueError("response must have an entry for each eigenvalue")
    row_array = np.empty((powers.shape[0], count, rank))
    coefficient_array = np.empty((powers.shape[0], count))
    cdef double[:, :, ::1] rows = row_array
    cdef double[:, ::1] coefficients = coefficient_array
    cdef double[::1] logs = np.empty(rank), work = np.empty(CONTINUUM_WORK_ARRAYS * rank)
    cdef const continuum_loops* loops = continuum_loops_for(active_variant())
    with nogil:
        loops.log_spectrum(&eigenvalues[0], rank, TIE * eigenvalues[0], &logs[0])
        for a in range(powers.shape[0]):
            loops.components(
                &logs[0], &response[0], rank, powers[a], count, &rows[a, 0, 0], &coefficients[a, 0], &work[0]
            )
    return row_array, coefficient_array


cdef class Downdates:
    """The spectrum of every leave-one-out fold, solved once for any number of responses.

    `axes` is U, and `room` is 1 minus each patient's leverage on the covariates and the intercept.
    """

    cdef const double[:, ::1] axes
    cdef const double[::1] room
    cdef double[::1] eigenvalues
    cdef double[:, ::1] origin, offset
    cdef int64_t n, rank, size
    cdef double tolerance
    cdef const secular_loops* secular
    cdef const continuum_loops* continuum

    def __cinit__(self, const double[::1] eigenvalues, const double[:, ::1] axes, const double[::1] room):
        check_spectrum(eigenvalues)
        self.axes, self.room, self.n, self.rank = axes, room, axes.shape[0], axes.shape[1]
        if eigenvalues.shape[0] != self.rank or room.shape[0] != self.n:
            raise ValueError("axes must have a column for each eigenvalue, and room an entry for each row")
        self.eigenvalues = np.asarray(eigenvalues) / eigenvalues[0]
        self.size, self.tolerance = self.rank + 1 + SECULAR_PADDING, RANK_TOLERANCE
        self.origin, self.offset = np.empty((2, self.n, self.size))
        self.secular = secular_loops_for(active_variant())
        self.continuum = continuum_loops_for(active_variant())

        cdef int threads = self.threads()
        cdef double[:, ::1] memory = np.empty((threads, (FOLD_ARRAYS + SECULAR_WORK_ARRAYS) * self.size))
        cdef double[::1] no_response = np.zeros(self.rank)
        cdef int64_t i
        for i in prange(self.n, nogil=True, num_threads=threads, schedule="dynamic", chunksize=8):
            self.solve(i, &no_response[0], carve_fold(&memory[threadid(), 0], self.size))

    def predict(
        self, const double[::1] coordinates, const double[::1] unexplained, const double[::1] powers,
        int64_t count,
    ):
        """Patients × powers × components: the genes' part of each left-out patient's prediction.

        The response, with the covariates taken out, is U `coordinates` + `unexplained`.
        """
        check_path(powers, count)
        if coordinates.shape[0] != self.rank or unexplained.shape[0] != self.n or not powers.shape[0]:
            raise ValueError("the response does not match the axes, or there is no power")
        predictions = np.zeros((self.n, powers.shape[0], count))
        cdef int threads = self.threads()
        cdef double[:, :, ::1] out = predictions
        cdef double[:, ::1] memory = np.empty(
            (threads, (FOLD_ARRAYS + CONTINUUM_WORK_ARRAYS + count) * self.size + count)
        )
        cdef int64_t i
        for i in prange(self.n, nogil=True, num_threads=threads, schedule="dynamic", chunksize=8):
            self.predict_one(
                i, &coordinates[0], unexplained[i], &powers[0], powers.shape[0], count,
                carve_fold(&memory[threadid(), 0], self.size), &out[i, 0, 0],
            )
        return predictions

    cdef int threads(self):
        return thread_count() if self.n * self.rank * self.rank > 200_000 else 1

    cdef void solve(self, int64_t i, const double* no_response, Fold fold) noexcept nogil:
        self.deflate(i, no_response, 0.0, &fold)
        if fold.count > 1:
            self.secular.solve(
                fold.poles, fold.weights, fold.count, &self.origin[i, 0], &self.offset[i, 0], fold.work
            )

    cdef void deflate(
        self, int64_t i, const double* coordinates, double unexplained, Fold* fold
    ) noexcept nogil:
        """Tied eigenvalues make one pole; what the patient has no share in stays fixed."""
        cdef const double* row = &self.axes[i, 0]
        cdef const double* eigenvalues = &self.eigenvalues[0]
        cdef int64_t first = 0, end, j
        cdef double weight, numerator, along, squares, at_zero = self.room[i]
        fold.count = fold.fixed_count = 0
        while first < self.rank:
            end, weight, numerator = first, 0.0, 0.0
            while end < self.rank and eigenvalues[first] - eigenvalues[end] <= TIE:
                weight += row[end] * row[end]
                numerator += row[end] * coordinates[end]
                end += 1
            at_zero -= weight
            if weight > WEIGHTLESS:
                add_pole(fold, eigenvalues[first], weight, numerator)
            if weight <= WEIGHTLESS or end > first + 1:
                along, squares = numerator / weight if weight > WEIGHTLESS else 0.0, 0.0
                for j in range(first, end):
                    squares += (coordinates[j] - along * row[j]) * (coordinates[j] - along * row[j])
                fold.fixed[fold.fixed_count] = eigenvalues[first]
                fold.fixed_response[fold.fixed_count] = sqrt(squares)
                fold.fixed_count += 1
            first = end
        if at_zero > WEIGHTLESS_AT_ZERO:
            add_pole(fold, 0.0, at_zero, unexplained)

    cdef void merge_spectrum(self, int64_t i, Fold* fold) noexcept nogil:
        """Puts the roots and the fixed eigenvalues in one descending order, down to the rank's end."""
        cdef int64_t root = 0, fixed = 0, roots = fold.count - 1, k = 0
        cdef double value
        while root < roots or fixed < fold.fixed_count:
            value = self.origin[i, root] + self.offset[i, root] if root < roots else -1.0
            if fixed < fold.fixed_count and fold.fixed[fixed] >= value:
                fold.eigenvalues[k], fold.patient[k] = fold.fixed[fixed], 0.0
                fold.response[k] = fold.fixed_response[fixed]
                fixed += 1
            else:
                fold.eigenvalues[k], fold.patient[k] = value, 1.0 / (value * fold.norms[root])
                fold.response[k] = fold.sums[root] / fold.norms[root]
                root += 1
            if fold.eigenvalues[k] <= max(self.tolerance * fold.eigenvalues[0], TIE):
                break
            k += 1
        fold.rank = k

    cdef void predict_one(
        self, int64_t i, const double* coordinates, double unexplained, const double* powers,
        int64_t n_powers, int64_t count, Fold fold, double* out,
    ) noexcept nogil:
        cdef double* rows = fold.work + CONTINUUM_WORK_ARRAYS * self.size
        cdef double* coefficients = rows + count * self.size
        cdef double total
        cdef int64_t a, k
        self.deflate(i, coordinates, unexplained, &fold)
        if fold.count < 2:
            return
        self.secular.project(
            fold.poles, fold.weights, fold.numerators, fold.count, &self.origin[i, 0], &self.offset[i, 0],
            fold.sums, fold.norms,
        )
        self.merge_spectrum(i, &fold)
        if fold.rank == 0:
            return
        self.continuum.log_spectrum(fold.eigenvalues, fold.rank, TIE, fold.logs)
        for a in range(n_powers):
            self.continuum.components(
                fold.logs, fold.response, fold.rank, powers[a], count, rows, coefficients, fold.work
            )
            total = 0.0
            for k in range(count):
                total += coefficients[k] * self.continuum.dot(rows + k * fold.rank, fold.patient, fold.rank)
                out[a * count + k] = total


cdef inline void add_pole(Fold* fold, double pole, double weight, double numerator) noexcept nogil:
    fold.poles[fold.count], fold.weights[fold.count], fold.numerators[fold.count] = pole, weight, numerator
    fold.count += 1
