"""Gaussian kernel sums over ranges of patients, such as risk sets: equations (8) and (9)."""

from cython.parallel cimport prange
from libc.math cimport floor
from libc.stdint cimport int64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "smoothing.h" nogil:
    struct smoothing_loops:
        void (*sum_near)(
            const double*, int64_t, int64_t, const double*, int64_t, const double*, double*
        ) noexcept nogil
        void (*spread)(const double*, int64_t, const double*, int64_t, double, double*) noexcept nogil
    const smoothing_loops* smoothing_loops_for(int variant)

cdef enum:
    WINDOW = 2 * OSV_KERNEL_REACH * OSV_NODES_PER_BANDWIDTH
    MAX_NODES = 100_000


cdef Grid grid_over(const double* points, int64_t n) noexcept nogil:
    """Nodes with room for interpolation at both ends; none if the points are too scattered to gain."""
    cdef double lowest = points[0], highest = points[0], total = 0, span
    cdef int64_t j
    cdef Grid grid
    for j in range(n):
        lowest, highest = min(lowest, points[j]), max(highest, points[j])
        total += points[j]
    grid.origin = floor(lowest) - 1
    span = (highest - grid.origin) * OSV_NODES_PER_BANDWIDTH + 5
    grid.nodes = <int64_t>span if span < min(4 * n, MAX_NODES) and -1e15 < total < 1e15 else 0
    return grid


cdef void sum_exactly(
    Sources sources, const double* target, int64_t start, int64_t stop, double* out
) noexcept nogil:
    smoothing_loops_for(active_variant()).sum_near(
        sources.points + start * sources.d, stop - start, sources.d, sources.values + start * sources.width,
        sources.width, target, out,
    )


cdef int sum_on_grid(
    Sources sources, Grid grid, const double* targets, int64_t count, const int64_t* starts,
    const int64_t* stops, double* out,
) except -1 nogil:
    # While the ranges only grow, each patient is spread onto the nodes once.
    cdef int64_t width = sources.width, start = -1, stop = -1, i, first
    cdef double* positions = <double*>malloc(grid.nodes * (width + 1) * sizeof(double))
    if positions == NULL:
        raise MemoryError()
    cdef double* binned = positions + grid.nodes
    cdef Sources nodes = Sources(grid.nodes, 1, width, positions, binned)
    cdef double nearest
    for i in range(grid.nodes):
        positions[i] = grid.origin + <double>i / OSV_NODES_PER_BANDWIDTH
    for i in range(count):
        if stops[i] - starts[i] <= 2 * WINDOW:
            sum_exactly(sources, targets + i, starts[i], stops[i], out + i * width)
            continue
        if starts[i] != start or stops[i] < stop:
            memset(binned, 0, grid.nodes * width * sizeof(double))
            start = stop = starts[i]
        smoothing_loops_for(active_variant()).spread(
            sources.points + stop, stops[i] - stop, sources.values + stop * width, width, grid.origin, binned
        )
        stop = stops[i]
        nearest = (targets[i] - grid.origin) * OSV_NODES_PER_BANDWIDTH
        first = <int64_t>max(0.0, min(nearest + 1 - WINDOW // 2, <double>(grid.nodes - WINDOW)))
        sum_exactly(nodes, targets + i, first, min(first + WINDOW, grid.nodes), out + i * width)
    free(positions)
    return 0


cdef int sum_ranges(
    Sources sources, const double* targets, int64_t count, const int64_t* starts, const int64_t* stops,
    bint exact, int threads, double* out,
) except -1 nogil:
    cdef Grid grid
    cdef int64_t i
    if sources.d == 1 and sources.n > 0 and not exact:
        grid = grid_over(sources.points, sources.n)
        if grid.nodes:
            return sum_on_grid(sources, grid, targets, count, starts, stops, out)
    if count * sources.n < 200_000:
        threads = 1
    for i in prange(count, num_threads=threads, schedule="dynamic", chunksize=16):
        sum_exactly(sources, targets + i * sources.d, starts[i], stops[i], out + i * sources.width)
    return 0


def kernel_sums(points, values, targets, starts=None, stops=None, bint exact=False):
    """Row i is the sum of exp(-|points[j] - targets[i]|² / 2) values[j] over starts[i] <= j < stops[i].

    With one index, long ranges are summed on a grid, to about 1e-5, unless `exact`. That takes linear
    time if neighbouring targets share their start and their stops do not fall.
    """
    cdef const double[:, ::1] source_rows = np.ascontiguousarray(points, dtype=float)
    cdef const double[:, ::1] target_rows = np.ascontiguousarray(targets, dtype=float)
    cdef int64_t n = source_rows.shape[0], d = source_rows.shape[1], count = target_rows.shape[0]
    columns = values.shape[1]
    starts = np.zeros(count, np.int64) if starts is None else np.ascontiguousarray(starts, np.int64)
    stops = np.full(count, n, np.int64) if stops is None else np.ascontiguousarray(stops, np.int64)
    if values.shape[0] != n or target_rows.shape[1] != d or not starts.shape == stops.shape == (count,):
        raise ValueError("the shapes of points, values, targets and ranges disagree")
    if ((starts < 0) | (stops < starts) | (stops > n)).any():
        raise ValueError("a range lies outside the points")
    result = np.zeros((count, columns + -columns % OSV_ROW_PADDING))
    if not (n and d and result.size):
        return result[:, :columns]
    if result.shape[1] != columns:
        values = np.hstack([values, np.zeros((n, result.shape[1] - columns))])

    cdef const double[:, ::1] rows = np.ascontiguousarray(values, dtype=float)
    cdef const int64_t[::1] first = starts, last = stops
    cdef double[:, ::1] out = result
    cdef Sources sources = Sources(n, d, out.shape[1], &source_rows[0, 0], &rows[0, 0])
    cdef int threads = thread_count()
    with nogil:
        sum_ranges(sources, &target_rows[0, 0], count, &first[0], &last[0], exact, threads, &out[0, 0])
    return result[:, :columns]
