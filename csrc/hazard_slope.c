#include "hazard_slope.h"

#include "smoothing.h"
#include "vector_math.h"

#define LANES OSV_LANES
#define EACH_LANE OSV_SIMD for (int lane = 0; lane < LANES; lane++)

/* Row 0 holds sums of K, and row 1 + a their derivatives along index a. */
typedef double lane_sums[1 + OSV_MAX_INDICES][LANES];

OSV_INLINE void clear(lane_sums sums, int64_t d)
{
    for (int64_t a = 0; a <= d; a++) {
        EACH_LANE sums[a][lane] = 0.0;
    }
}

OSV_INLINE void enter(const double *restrict point, int64_t d, double weight, int is_event,
                      const double *restrict targets, lane_sums at_risk, lane_sums failing)
{
    double kernel[LANES] = {0};
    for (int64_t a = 0; a < d; a++) {
        EACH_LANE {
            const double gap = point[a] - targets[a * LANES + lane];
            kernel[lane] -= 0.5 * gap * gap;
        }
    }
    EACH_LANE {
        kernel[lane] = weight * osv_exp(kernel[lane]);
        at_risk[0][lane] += kernel[lane];
    }
    for (int64_t a = 0; a < d; a++) {
        EACH_LANE at_risk[1 + a][lane] += kernel[lane] * (point[a] - targets[a * LANES + lane]);
    }
    if (!is_event) return;
    EACH_LANE failing[0][lane] += kernel[lane];
    for (int64_t a = 0; a < d; a++) {
        EACH_LANE failing[1 + a][lane] += kernel[lane] * (point[a] - targets[a * LANES + lane]);
    }
}

/* Turns the sums over one time's events into their terms of (6) and (7). */
OSV_INLINE void contrast(lane_sums failing, lane_sums at_risk, int64_t d, const double *share)
{
    double inverse[LANES];
    EACH_LANE inverse[lane] = 1.0 / (at_risk[0][lane] + 1e-300);
    for (int64_t a = 1; a <= d; a++) {
        EACH_LANE failing[a][lane] -= failing[0][lane] * inverse[lane] * at_risk[a][lane];
    }
    for (int64_t a = 0; share && a <= d; a++) {
        EACH_LANE failing[a][lane] *= *share * inverse[lane];
    }
}

OSV_INLINE void add_smoothed(lane_sums terms, int64_t d, double rank, const double *restrict ranks,
                             double *restrict out)
{
    double kernel[LANES];
    EACH_LANE kernel[lane] = osv_exp(-0.5 * (rank - ranks[lane]) * (rank - ranks[lane]));
    for (int64_t a = 0; a <= d; a++) {
        EACH_LANE out[a * LANES + lane] += kernel[lane] * terms[a][lane];
    }
}

OSV_INLINE void add_binned(lane_sums terms, double rank, double *restrict table)
{
    const int64_t bin = (int64_t)(rank * OSV_BINS_PER_BANDWIDTH);
    const double upper = rank * OSV_BINS_PER_BANDWIDTH - (double)bin;
    for (int a = 0; a < 2; a++) {
        EACH_LANE {
            table[(2 * bin + a) * LANES + lane] += (1.0 - upper) * terms[a][lane];
            table[(2 * bin + 2 + a) * LANES + lane] += upper * terms[a][lane];
        }
    }
}

OSV_INLINE void sweep(const struct risk_sweep *patients, int64_t d, int on_nodes, const double *restrict targets,
                      const double *restrict ranks, double *restrict out)
{
    const double lowest = targets[0] - OSV_KERNEL_REACH, highest = targets[LANES - 1] + OSV_KERNEL_REACH;
    lane_sums at_risk, failing;
    int any_failing = 0;
    clear(at_risk, d);
    clear(failing, d);
    for (int64_t j = 0; j < patients->n; j++) {
        const double *point = patients->index + j * d;
        const int flags = patients->flags[j];
        if (!on_nodes || (*point > lowest && *point < highest)) {
            enter(point, d, patients->weight[j], flags & OSV_IS_EVENT, targets, at_risk, failing);
            any_failing |= flags & OSV_IS_EVENT;
        }
        if (any_failing && flags & OSV_ENDS_TIE) {
            contrast(failing, at_risk, d, patients->share ? patients->share + j : NULL);
            if (on_nodes) add_binned(failing, patients->rank[j], out);
            else add_smoothed(failing, d, patients->rank[j], ranks, out);
            clear(failing, d);
            any_failing = 0;
        }
        if (flags & OSV_ENDS_STRATUM) clear(at_risk, d);
    }
}

static void at_targets(const struct risk_sweep *patients, const double *targets, const double *ranks, double *out)
{
    memset(out, 0, (size_t)(1 + patients->d) * LANES * sizeof(double));
    if (patients->d == 1) sweep(patients, 1, 0, targets, ranks, out);
    else if (patients->d == 2) sweep(patients, 2, 0, targets, ranks, out);
    else sweep(patients, patients->d, 0, targets, ranks, out);
}

static void at_nodes(const struct risk_sweep *patients, const double *nodes, double *table)
{
    sweep(patients, 1, 1, nodes, NULL, table);
}

static void smooth_bins(const double *table, int64_t bins, double *out)
{
    enum { REACH = OSV_KERNEL_REACH * OSV_BINS_PER_BANDWIDTH };
    double kernel[2 * REACH + 1];
    for (int gap = -REACH; gap <= REACH; gap++) {
        kernel[REACH + gap] = osv_exp(-0.5 * gap * gap / (OSV_BINS_PER_BANDWIDTH * OSV_BINS_PER_BANDWIDTH));
    }
    for (int64_t bin = 0; bin < bins; bin++) {
        double sum[2 * LANES] = {0};
        for (int64_t other = bin > REACH ? bin - REACH : 0; other < bins && other <= bin + REACH; other++) {
            OSV_SIMD
            for (int c = 0; c < 2 * LANES; c++) sum[c] += kernel[REACH + other - bin] * table[2 * LANES * other + c];
        }
        memcpy(out + 2 * LANES * bin, sum, sizeof sum);
    }
}

OSV_DEFINE_LOOPS(hazard_slope) = {at_targets, at_nodes, smooth_bins};
