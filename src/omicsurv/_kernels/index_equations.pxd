from libc.stdint cimport int64_t


cdef class IndexEquations:
    cdef readonly int64_t n, p, d, events
    cdef readonly double index_width, mean_width
    cdef readonly bint published
    cdef bint exact
    cdef int threads
    cdef const double[:, ::1] covariates
    cdef int64_t[::1] row, event_at, risk_start, risk_stop
    cdef unsigned char[::1] flags
    cdef double[::1] weight, rank, share, stratum_slope
    cdef double[:, ::1] values, index, scaled, targets, sums, slopes, residuals, contributions

    cdef void _gather(
        self, const double[::1] time, const unsigned char[::1] event, const int64_t[::1] strata,
        const double[::1] rank, const double[::1] weights, double time_width,
    ) noexcept nogil
    cdef void _scale_index(self, double width) noexcept nogil
    cdef int _terms(self, const double* directions) except -1 nogil
    cdef void _remove_index(self, const double* directions, int64_t first, int64_t last) noexcept nogil
    cdef int _score(self, const double* directions, double* score) except -1 nogil
    cdef void _information(self, double* out) noexcept nogil
