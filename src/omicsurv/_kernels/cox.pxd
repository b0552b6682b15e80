from libc.stdint cimport int64_t, uint8_t

from omicsurv._kernels.newton cimport osv_objective


cdef extern from "cox.h" nogil:
    enum: OSV_LANES

    struct cohort:
        int64_t n, shared, own
        const double* time
        const double* weight
        const uint8_t* event
        const int64_t* stratum
        const double* covariates
        const double* genes

    struct cox_model:
        cohort cohort
        int efron
        const double* ridge
        const double* time_weight
        double* work

    struct cox_loops:
        osv_objective one_model, gene_lanes

    const cox_loops* cox_loops_for(int variant)
    int64_t cox_work_size(const cohort* patients, int64_t lanes)


cdef class Cohort:
    cdef cohort view
    cdef double least_pivot
    cdef readonly object rows, time, event, weights, strata, covariates, scale
