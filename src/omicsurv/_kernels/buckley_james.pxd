from libc.stdint cimport int64_t

cdef extern from "buckley_james.h" nogil:
    struct buckley_james_loops:
        void (*break_ties)(const double*, const double*, int64_t, double*) noexcept nogil
        void (*residuals)(
            const double*, const double*, int64_t, int64_t, const double*, double*
        ) noexcept nogil
        void (*sort)(const double*, int64_t, int64_t*, double*, double*, int64_t*) noexcept nogil
        void (*impute)(const double*, const int64_t*, const double*, int64_t, double*) noexcept nogil
        void (*project)(const double*, const double*, const double*, int64_t, int64_t, double*) noexcept nogil
    const buckley_james_loops* buckley_james_loops_for(int variant)

cdef enum:
    MAX_STEPS = 2000

# `columns` are centred and orthonormal under the weights; `response` comes from `break_ties`.
cdef struct Regression:
    const double* columns
    const double* response
    const double* signed_weight
    int64_t n, d

# `order` is any permutation of the patients on entry, and sorts the last step's residuals on return.
cdef struct Workspace:
    int64_t* order  # n
    int64_t* spare_index  # 3 n
    double* numbers  # 3 n
    double* path  # (MAX_STEPS + 1) d

cdef struct Ending:
    int64_t steps
    int64_t period  # 1 at a fixed point; 0 if the steps never repeated
    double spread  # the greatest distance of an averaged step from the average
    bint settled

cdef Ending iterate(const Regression* data, double* coef, double tolerance, Workspace* work) noexcept nogil
