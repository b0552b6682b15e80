#include "standardise.h"

static void gene(const double *values, int64_t n, double mean, double scale, double *out)
{
    OSV_SIMD
    for (int64_t i = 0; i < n; i++) out[i] = (values[i] - mean) * scale;
}

static void patient(const double *values, const int64_t *columns, int64_t n, const double *mean,
                    const double *scale, double *out)
{
    /* Columns ascend, so this shows that they have no gaps and need no gather. */
    if (columns[n - 1] - columns[0] == n - 1) {
        values += columns[0];
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) out[j] = (values[j] - mean[j]) * scale[j];
        return;
    }
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) out[j] = (values[columns[j]] - mean[j]) * scale[j];
}

OSV_DEFINE_LOOPS(standardise) = {gene, patient};
