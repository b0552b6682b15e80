#include "standardise.h"

OSV_INLINE double clipped(double value, double limit)
{
    value = value < limit ? value : limit;
    return value > -limit ? value : -limit;
}

static void gene(const double *values, int64_t n, double mean, double scale, double limit, double *out)
{
    OSV_SIMD
    for (int64_t i = 0; i < n; i++) out[i] = clipped((values[i] - mean) * scale, limit);
}

static void patient(const double *values, const int64_t *columns, int64_t n, const double *mean,
                    const double *scale, double limit, double *out)
{
    /* Columns ascend, so this shows that they have no gaps and need no gather. */
    if (columns[n - 1] - columns[0] == n - 1) {
        values += columns[0];
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) out[j] = clipped((values[j] - mean[j]) * scale[j], limit);
        return;
    }
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) out[j] = clipped((values[columns[j]] - mean[j]) * scale[j], limit);
}

OSV_DEFINE_LOOPS(standardise) = {gene, patient};
