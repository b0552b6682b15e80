/* The kernel hazard of equation (6) and its gradient (7), as running sums over the risk sets.
 * One sweep over the patients serves OSV_LANES targets.
 */
#ifndef OSV_HAZARD_SLOPE_H
#define OSV_HAZARD_SLOPE_H

#include "variant.h"

#define OSV_LANES 32
#define OSV_MAX_INDICES 16
#define OSV_BINS_PER_BANDWIDTH 4

enum { OSV_IS_EVENT = 1, OSV_ENDS_TIE = 2, OSV_ENDS_STRATUM = 4 };

/* Patients by stratum, latest first. `index` (n x d) and `rank` are in bandwidths. */
struct risk_sweep {
    int64_t n, d;
    const double *index, *rank, *weight;
    const unsigned char *flags;
    /* With `share`, each patient's stratum's share of the cohort, an event counts share * K / D,
     * as published. With NULL it counts K, which weights its term by its risk set's mass D. */
    const double *share;
};

struct hazard_slope_loops {
    /* targets is d x LANES; out is (1 + d) x LANES: the hazard, then its gradient. */
    void (*at_targets)(const struct risk_sweep *, const double *targets, const double *ranks, double *out);
    /* d = 1 and rising nodes: adds each event's terms to table, bins x 2 x LANES, unsmoothed in time. */
    void (*at_nodes)(const struct risk_sweep *, const double *nodes, double *table);
    /* out = table smoothed over its bins */
    void (*smooth_bins)(const double *table, int64_t bins, double *out);
};

OSV_DECLARE_LOOPS(hazard_slope)

#endif
