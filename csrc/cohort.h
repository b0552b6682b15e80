/* What the regressions on risk sets share: sorted patients, and a batch of genes in vector lanes. */
#ifndef OSV_COHORT_H
#define OSV_COHORT_H

#include "variant.h"

enum { OSV_LANES = 16 };

#define OSV_EACH_LANE(lanes) OSV_SIMD for (int64_t l = 0; l < (lanes); l++)

/* Rows are sorted by stratum, then time, with events before censorings. Weights are positive.
 * A row's terms are its `shared` covariates, then `own` values that differ from lane to lane. */
struct cohort {
    int64_t n, shared, own;
    const double *time, *weight;
    const uint8_t *event;
    const int64_t *stratum;
    const double *covariates; /* [n][shared] */
    const double *genes;      /* [n][own][lanes] */
};

OSV_INLINE int64_t count_terms(const struct cohort *cohort) { return cohort->shared + cohort->own; }

/* Moments are packed as 1, the k terms, then the lower triangle of their products. */
OSV_INLINE int64_t count_moments(int64_t k) { return 1 + k + k * (k + 1) / 2; }

OSV_INLINE int are_tied_events(const struct cohort *cohort, int64_t i, int64_t j)
{
    return cohort->event[i] && cohort->event[j] && cohort->time[i] == cohort->time[j] &&
           cohort->stratum[i] == cohort->stratum[j];
}

/* Writes x[terms][lanes]. */
OSV_INLINE void load_row(const struct cohort *cohort, int64_t i, double *x, const int64_t lanes)
{
    for (int64_t a = 0; a < cohort->shared; a++) {
        const double value = cohort->covariates[i * cohort->shared + a];
        OSV_EACH_LANE(lanes) x[a * lanes + l] = value;
    }
    for (int64_t a = 0; a < cohort->own; a++) {
        const double *values = cohort->genes + (i * cohort->own + a) * lanes;
        double *term = x + (cohort->shared + a) * lanes;
        OSV_EACH_LANE(lanes) term[l] = values[l];
    }
}

/* Writes index[n][lanes] and its extremes in each lane. */
OSV_INLINE void linear_index(
    const struct cohort *cohort, const double *coef, double *index, double *low, double *high, const int64_t lanes)
{
    for (int64_t i = 0; i < cohort->n; i++) {
        double sum[OSV_LANES];
        OSV_EACH_LANE(lanes) sum[l] = 0.0;
        for (int64_t a = 0; a < cohort->shared; a++) {
            const double value = cohort->covariates[i * cohort->shared + a];
            OSV_EACH_LANE(lanes) sum[l] += value * coef[a * lanes + l];
        }
        for (int64_t a = 0; a < cohort->own; a++) {
            const double *values = cohort->genes + (i * cohort->own + a) * lanes;
            const double *slope = coef + (cohort->shared + a) * lanes;
            OSV_EACH_LANE(lanes) sum[l] += values[l] * slope[l];
        }
        if (i == 0) {
            OSV_EACH_LANE(lanes) low[l] = high[l] = sum[l];
        }
        OSV_EACH_LANE(lanes) {
            index[i * lanes + l] = sum[l];
            low[l] = sum[l] < low[l] ? sum[l] : low[l];
            high[l] = sum[l] > high[l] ? sum[l] : high[l];
        }
    }
}

/* Adds mass[lanes] times the moments of x[k][lanes]. */
OSV_INLINE void add_moments(
    double *restrict moments, const double *restrict mass, const double *restrict x, int64_t k, const int64_t lanes)
{
    double *products = moments + (1 + k) * lanes;
    OSV_EACH_LANE(lanes) moments[l] += mass[l];
    for (int64_t a = 0; a < k; a++) {
        double weighted[OSV_LANES];
        OSV_EACH_LANE(lanes) {
            weighted[l] = mass[l] * x[a * lanes + l];
            moments[(1 + a) * lanes + l] += weighted[l];
        }
        for (int64_t b = 0; b <= a; b++) {
            OSV_EACH_LANE(lanes) products[b * lanes + l] += weighted[l] * x[b * lanes + l];
        }
        products += (a + 1) * lanes;
    }
}

#endif
