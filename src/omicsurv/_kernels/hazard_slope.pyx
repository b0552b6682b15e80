"""The gradient of the log kernel hazard at each event, per bandwidth: equation (7) over equation (6)."""

from cython.parallel cimport prange
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free

from omicsurv._kernels.runtime cimport active_variant
from omicsurv._kernels.smoothing cimport OSV_NODES_PER_BANDWIDTH, Grid, grid_over, osv_six_point_weights


cdef extern from "hazard_slope.h" nogil:
    struct hazard_slope_loops:
        void (*at_targets)(const risk_sweep*, const double*, const double*, double*) noexcept nogil
        void (*at_nodes)(const risk_sweep*, const double*, double*) noexcept nogil
        void (*smooth_bins)(const double*, int64_t, double*) noexcept nogil
    const hazard_slope_loops* hazard_slope_loops_for(int variant)

cdef enum:
    # Below this many events the exact sums are the quicker.
    GRID_FROM_EVENTS = 200


cdef void slopes_of_block(
    const risk_sweep* patients, const int64_t* events, int64_t count, double* out
) noexcept nogil:
    cdef double targets[OSV_MAX_INDICES * OSV_LANES]
    cdef double ranks[OSV_LANES]
    cdef double sums[(1 + OSV_MAX_INDICES) * OSV_LANES]
    cdef int64_t d = patients.d, lane, a, patient
    for lane in range(OSV_LANES):
        patient = events[min(lane, count - 1)]
        ranks[lane] = patients.rank[patient]
        for a in range(d):
            targets[a * OSV_LANES + lane] = patients.index[patient * d + a]
    hazard_slope_loops_for(active_variant()).at_targets(patients, targets, ranks, sums)
    for lane in range(count):
        for a in range(d):
            out[lane * d + a] = sums[(1 + a) * OSV_LANES + lane] / sums[lane]


cdef void tabulate_block(
    const risk_sweep* patients, double origin, int64_t bins, double* scratch, double* table
) noexcept nogil:
    cdef const hazard_slope_loops* loops = hazard_slope_loops_for(active_variant())
    cdef double nodes[OSV_LANES]
    cdef int lane
    for lane in range(OSV_LANES):
        nodes[lane] = origin + <double>lane / OSV_NODES_PER_BANDWIDTH
    loops.at_nodes(patients, nodes, scratch)
    loops.smooth_bins(scratch, bins, table)


cdef double interpolate(const double* table, int64_t bins, double position, double rank) noexcept nogil:
    cdef double weights[6]
    cdef int64_t first = osv_six_point_weights(position, weights), node
    cdef int64_t earlier = <int64_t>(rank * OSV_BINS_PER_BANDWIDTH)
    cdef double later = rank * OSV_BINS_PER_BANDWIDTH - earlier, hazard = 0, gradient = 0
    cdef const double* cell
    for node in range(first, first + 6):
        cell = table + (node // OSV_LANES * bins + earlier) * 2 * OSV_LANES + node % OSV_LANES
        hazard += weights[node - first] * ((1 - later) * cell[0] + later * cell[2 * OSV_LANES])
        gradient += weights[node - first] * ((1 - later) * cell[OSV_LANES] + later * cell[3 * OSV_LANES])
    return gradient / hazard


cdef int slopes_on_grid(
    const risk_sweep* patients, Grid grid, const int64_t* events, int64_t count, int threads, double* out
) except -1 nogil:
    cdef int64_t blocks = (grid.nodes + OSV_LANES - 1) // OSV_LANES, block, i
    cdef double last_rank = 0, position
    for i in range(patients.n):
        last_rank = max(last_rank, patients.rank[i])
    cdef int64_t bins = <int64_t>(last_rank * OSV_BINS_PER_BANDWIDTH) + 2, size = bins * 2 * OSV_LANES
    cdef double* table = <double*>calloc(2 * blocks * size, sizeof(double))
    if table == NULL:
        raise MemoryError()
    for block in prange(blocks, num_threads=threads, schedule="dynamic"):
        tabulate_block(
            patients, grid.origin + <double>(block * OSV_LANES) / OSV_NODES_PER_BANDWIDTH, bins,
            table + (blocks + block) * size, table + block * size,
        )
    for i in range(count):
        position = (patients.index[events[i]] - grid.origin) * OSV_NODES_PER_BANDWIDTH
        out[i] = interpolate(table, bins, position, patients.rank[events[i]])
    free(table)
    return 0


cdef int hazard_slopes(
    const risk_sweep* patients, const int64_t* events, int64_t count, bint exact, int threads, double* out
) except -1 nogil:
    cdef Grid grid
    cdef int64_t first
    # The published K / D stays large in the kernel's tails, which the grid cuts off.
    if patients.d == 1 and count >= GRID_FROM_EVENTS and patients.share == NULL and not exact:
        grid = grid_over(patients.index, patients.n)
        if grid.nodes:
            return slopes_on_grid(patients, grid, events, count, threads if patients.n > 2000 else 1, out)
    if count * patients.n < 200_000:
        threads = 1
    for first in prange(0, count, OSV_LANES, num_threads=threads, schedule="dynamic"):
        slopes_of_block(patients, events + first, min(OSV_LANES, count - first), out + first * patients.d)
    return 0
