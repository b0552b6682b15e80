/* Gaussian kernel sums over patients. Coordinates are in bandwidths, a row for each point. */
#ifndef OSV_SMOOTHING_H
#define OSV_SMOOTHING_H

#include <math.h>

#include "variant.h"

/* Rows of values are padded to a multiple of this. */
#define OSV_ROW_PADDING 8
#define OSV_NODES_PER_BANDWIDTH 4
/* The kernel is below 2e-8 this many bandwidths out. */
#define OSV_KERNEL_REACH 6

struct smoothing_loops {
    /* out = sum over j of K(points[j] - target) values[j] */
    void (*sum_near)(const double *points, int64_t n, int64_t d, const double *values, int64_t width,
                     const double *target, double *out);
    /* Moves each row of values onto the six nodes around its point; node 0 lies at `origin`. */
    void (*spread)(const double *points, int64_t n, const double *values, int64_t width, double origin,
                   double *nodes);
};

OSV_DECLARE_LOOPS(smoothing)

/* Lagrange weights of the six nodes around `position`; returns the first of those nodes. */
OSV_INLINE int64_t osv_six_point_weights(double position, double weights[6])
{
    const int64_t below = (int64_t)position;
    const double t = position - (double)below;
    const double left = (t + 2) * (t + 1), middle = t * (t - 1), right = (t - 2) * (t - 3);
    weights[0] = (t + 1) * middle * right * (-1.0 / 120);
    weights[1] = (t + 2) * middle * right * (1.0 / 24);
    weights[2] = left * (t - 1) * right * (-1.0 / 12);
    weights[3] = left * t * right * (1.0 / 12);
    weights[4] = left * middle * (t - 3) * (-1.0 / 24);
    weights[5] = left * middle * (t - 2) * (1.0 / 120);
    return below - 2;
}

#endif
