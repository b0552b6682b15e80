from libc.stdint cimport int64_t


cdef extern from "smoothing.h" nogil:
    enum:
        OSV_ROW_PADDING
        OSV_NODES_PER_BANDWIDTH
        OSV_KERNEL_REACH
    int64_t osv_six_point_weights(double position, double* weights)


# Rows of `points` (n × d, in bandwidths) and of `values` (n × width, padded).
cdef struct Sources:
    int64_t n, d, width
    const double* points
    const double* values


cdef struct Grid:
    double origin
    int64_t nodes


cdef Grid grid_over(const double* points, int64_t n) noexcept nogil
cdef int sum_ranges(
    Sources sources, const double* targets, int64_t count, const int64_t* starts, const int64_t* stops,
    bint exact, int threads, double* out,
) except -1 nogil
