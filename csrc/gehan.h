/* The smoothed Gehan loss of one event against many patients. */
#ifndef OSV_GEHAN_H
#define OSV_GEHAN_H

#include "variant.h"

/* Beyond this many widths, a pair's smoothed loss equals its plain one to rounding. */
#define OSV_GEHAN_REACH 9.0

/* A pair's smoothing width is the distance between its rows of `columns` (d columns of n values). */
struct gehan_sample {
    const double *columns, *residual, *weight;
    int64_t n, d;
};

struct gehan_loops {
    /* Returns the loss of the pairs (event, j), first <= j < end. With s and c the first and second
     * derivatives of a pair's loss in e_j - e_event, it adds -s to slope[event] and s to slope[j], c to
     * curvature[] of both, and c times row j to `pull` (d numbers). */
    double (*add_pairs)(const struct gehan_sample *sample, int64_t event, int64_t first, int64_t end,
                        double *slope, double *curvature, double *pull);
};

OSV_DECLARE_LOOPS(gehan)

#endif
