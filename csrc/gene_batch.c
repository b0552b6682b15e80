#include "gene_batch.h"

#include <math.h>
#include <string.h>

enum { LANES = OSV_LANES, WINSORISING_ROUNDS = 4 };

/* Rows lie `stride` doubles apart. Summing about the first value makes a constant exactly 0. */
OSV_INLINE void standardise(double *values, int64_t n, int64_t stride, double *scale)
{
    double first[LANES], mean[LANES] = {0}, squares[LANES] = {0}, inverse[LANES];
    memcpy(first, values, sizeof first);
    for (int64_t i = 0; i < n; i++) {
        OSV_EACH_LANE(LANES) {
            const double deviation = values[i * stride + l] - first[l];
            mean[l] += deviation;
            squares[l] += deviation * deviation;
        }
    }
    OSV_EACH_LANE(LANES) {
        mean[l] /= (double)n;
        const double variance = squares[l] / (double)n - mean[l] * mean[l];
        scale[l] = variance > 0.0 ? sqrt(variance) : 1.0;
        inverse[l] = 1.0 / scale[l];
    }
    for (int64_t i = 0; i < n; i++) {
        OSV_EACH_LANE(LANES) values[i * stride + l] = (values[i * stride + l] - first[l] - mean[l]) * inverse[l];
    }
}

static void load(const struct gene_source *source, const int64_t *genes, int64_t count, double *batch, double *scale)
{
    int64_t offset[LANES];
    for (int64_t l = 0; l < LANES; l++) offset[l] = genes[l < count ? l : count - 1] * source->gene_stride;
    for (int64_t i = 0; i < source->n; i++) {
        const char *patient = source->values + source->patient[i] * source->patient_stride;
        for (int64_t l = 0; l < LANES; l++) memcpy(batch + i * LANES + l, patient + offset[l], sizeof(double));
    }
    standardise(batch, source->n, LANES, scale);
}

OSV_INLINE void remove_covariates(const struct cohort *cohort, double *probe)
{
    double scale[LANES];
    for (int64_t a = 0; a < cohort->shared; a++) {
        double slope[LANES] = {0};
        for (int64_t i = 0; i < cohort->n; i++) {
            const double value = cohort->covariates[i * cohort->shared + a] / (double)cohort->n;
            OSV_EACH_LANE(LANES) slope[l] += value * probe[2 * i * LANES + l];
        }
        for (int64_t i = 0; i < cohort->n; i++) {
            const double value = cohort->covariates[i * cohort->shared + a];
            OSV_EACH_LANE(LANES) probe[2 * i * LANES + l] -= value * slope[l];
        }
    }
    standardise(probe, cohort->n, 2 * LANES, scale);
}

static void add_probe(const struct cohort *cohort, const double *batch, int robust, double *paired)
{
    const double limit = 2.0;
    double *probe = paired + LANES, scale[LANES];
    for (int64_t i = 0; i < 2 * cohort->n; i++) memcpy(paired + i * LANES, batch + i / 2 * LANES, sizeof scale);
    if (!robust) return;
    remove_covariates(cohort, probe);
    /* Outliers swell the SD that should catch them, so each round clips further. */
    for (int round = 0; round < WINSORISING_ROUNDS; round++) {
        for (int64_t i = 0; i < cohort->n; i++) {
            double *row = probe + 2 * i * LANES;
            OSV_EACH_LANE(LANES) row[l] = row[l] > limit ? limit : row[l] < -limit ? -limit : row[l];
        }
        standardise(probe, cohort->n, 2 * LANES, scale);
    }
    remove_covariates(cohort, probe);
}

OSV_DEFINE_LOOPS(gene_batch) = {load, add_probe};
