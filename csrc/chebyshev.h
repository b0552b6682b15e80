/* Sums over patients of a logistic function of their index, at a cost that does not grow with their number.
 *
 * Such a function equals its interpolant on a few Chebyshev nodes to about 1e-13. So each patient's moments
 * are spread over the nodes once, and any later sum visits the nodes alone.
 */
#ifndef OSV_CHEBYSHEV_H
#define OSV_CHEBYSHEV_H

#include <math.h>

#include "cohort.h"
#include "vector_math.h"

#define OSV_PI 3.14159265358979323846
/* The widest index, from its middle to either end, and the nodes that it needs. */
#define MAX_HALF_RANGE 60.0
enum { MAX_NODES = 580 };

struct nodes {
    int64_t count;
    double half_range[OSV_LANES];
    double spoiled[OSV_LANES]; /* NaN in a lane whose index is too wide, else 0 */
    double place[MAX_NODES], sign[MAX_NODES];
    double *risk, *basis; /* [count][lanes] */
};

enum { NODES_WORK_SIZE = 2 * MAX_NODES * OSV_LANES };

/* Writes index[n][lanes], centred on the middle of its range, and lays the nodes across it. */
OSV_INLINE void place_nodes(
    struct nodes *nodes, const struct cohort *cohort, const double *coef, double *index, double *work)
{
    double low[OSV_LANES], high[OSV_LANES], kept[OSV_LANES], widest = 0.0;
    linear_index(cohort, coef, index, low, high, OSV_LANES);
    for (int l = 0; l < OSV_LANES; l++) {
        const double half = (high[l] - low[l]) / 2 + 1e-3;
        kept[l] = half <= MAX_HALF_RANGE;
        nodes->spoiled[l] = kept[l] ? 0.0 : NAN;
        nodes->half_range[l] = kept[l] ? half : 1e-3;
        if (nodes->half_range[l] > widest) widest = nodes->half_range[l];
    }
    for (int64_t i = 0; i < cohort->n; i++) {
        double *row = index + i * OSV_LANES;
        OSV_EACH_LANE(OSV_LANES) row[l] = kept[l] * (row[l] - (high[l] + low[l]) / 2);
    }
    /* The logistic function's poles lie pi from the real line, which sets the rate of convergence. */
    nodes->count = 3 + (int64_t)(30.0 / asinh(OSV_PI / widest));
    nodes->risk = work;
    nodes->basis = work + MAX_NODES * OSV_LANES;
    for (int64_t c = 0; c < nodes->count; c++) {
        const double place = nodes->place[c] = cos(OSV_PI * (double)c / (double)(nodes->count - 1));
        nodes->sign[c] = (c % 2 ? -1.0 : 1.0) * (c == 0 || c == nodes->count - 1 ? 0.5 : 1.0);
        OSV_EACH_LANE(OSV_LANES) work[c * OSV_LANES + l] = osv_exp(place * nodes->half_range[l]);
    }
}

/* Adds mass[lanes] * values[size][lanes] to sums[count][size][lanes], by barycentric weights at `index`. */
OSV_INLINE void spread_over_nodes(
    const struct nodes *nodes, const double *index, const double *mass, const double *restrict values, int64_t size,
    double *restrict sums)
{
    double place[OSV_LANES], total[OSV_LANES] = {0}, *restrict basis = nodes->basis;
    OSV_EACH_LANE(OSV_LANES) place[l] = index[l] / nodes->half_range[l];
    for (int64_t c = 0; c < nodes->count; c++) {
        const double node = nodes->place[c], sign = nodes->sign[c];
        OSV_EACH_LANE(OSV_LANES) {
            /* The tiny term matters only exactly on a node, which then takes the whole mass. */
            basis[c * OSV_LANES + l] = sign / ((place[l] - node) + 1e-100);
            total[l] += basis[c * OSV_LANES + l];
        }
    }
    OSV_EACH_LANE(OSV_LANES) total[l] = mass[l] / total[l];
    for (int64_t c = 0; c < nodes->count; c++, sums += size * OSV_LANES) {
        double share[OSV_LANES];
        OSV_EACH_LANE(OSV_LANES) share[l] = total[l] * basis[c * OSV_LANES + l];
        for (int64_t m = 0; m < size; m++) {
            OSV_EACH_LANE(OSV_LANES) sums[m * OSV_LANES + l] += share[l] * values[m * OSV_LANES + l];
        }
    }
}

#endif
