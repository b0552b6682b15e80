from libc.stdint cimport int64_t


cdef extern from "hazard_slope.h" nogil:
    enum:
        OSV_LANES
        OSV_MAX_INDICES
        OSV_BINS_PER_BANDWIDTH
        OSV_IS_EVENT
        OSV_ENDS_TIE
        OSV_ENDS_STRATUM
    struct risk_sweep:
        int64_t n, d
        const double* index
        const double* rank
        const double* weight
        const unsigned char* flags
        const double* share


cdef int hazard_slopes(
    const risk_sweep* patients, const int64_t* events, int64_t count, bint exact, int threads, double* out
) except -1 nogil
