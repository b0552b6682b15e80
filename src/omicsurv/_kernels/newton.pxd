# Cholesky solves and Newton's method with step halving, for any kernel. csrc/newton.h documents them.

from libc.stdint cimport int64_t, uint8_t


cdef extern from "newton.h" nogil:
    ctypedef void (*osv_objective)(
        void* context, const double* point, double* value, double* score, double* information
    ) noexcept nogil

    struct osv_newton:
        osv_objective objective
        void* context
        int64_t k, lanes, max_evaluations
        double tolerance, least_pivot

    void osv_cholesky(double* matrix, int64_t k, double least_pivot)
    void osv_cholesky_solve(const double* factor, int64_t k, double* vector)
    int osv_maximise(
        const osv_newton* problem, double* point, double* value, double* covariance, uint8_t* converged
    )
