#include "buckley_james.h"

#include <math.h>

#include "resort.h"
#include "vector_math.h"

/* Patients in a block, whose partial results stay in the first cache. */
enum { BLOCK = 512 };

static void break_ties(const double *log_time, const double *signed_weight, int64_t n, double *response)
{
    OSV_SIMD
    for (int64_t i = 0; i < n; i++) {
        const double lift = 1e-12 * (1.0 + fabs(log_time[i]));
        response[i] = log_time[i] + (copysign(1.0, signed_weight[i]) < 0.0 ? lift : 0.0);
    }
}

static void residuals(const double *response, const double *columns, int64_t n, int64_t d, const double *coef,
                      double *residual)
{
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t end = first + BLOCK < n ? first + BLOCK : n;
        OSV_SIMD
        for (int64_t i = first; i < end; i++) residual[i] = response[i];
        for (int64_t j = 0; j < d; j++) {
            const double *column = columns + j * n, slope = coef[j];
            OSV_SIMD
            for (int64_t i = first; i < end; i++) residual[i] -= slope * column[i];
        }
    }
}

/* From the largest residual down, the mean beyond moves towards each event by that event's hazard.
 * Tied events need no grouping: their factors multiply to the Kaplan-Meier step. */
static void impute(const double *sorted, const int64_t *order, const double *signed_weight, int64_t n,
                   double *imputed)
{
    double at_risk = 0.0, beyond = 0.0;
    int64_t end = n;
    while (end > 0 && at_risk == 0.0) {
        end--;
        imputed[order[end]] = beyond = sorted[end];
        at_risk = fabs(signed_weight[order[end]]);
    }
    /* No branch on the status, and only one multiply-add waits for the patient before. */
    for (int64_t k = end - 1; k >= 0; k--) {
        const double weight = signed_weight[order[k]], residual = sorted[k];
        const double censored = (double)(int64_t)(osv_bits(weight) >> 63);
        at_risk += fabs(weight);
        const double hazard = (weight - censored * weight) / at_risk;
        beyond = (1.0 - hazard) * beyond + hazard * residual;
        imputed[order[k]] = residual + censored * (beyond - residual);
    }
}

static void project(const double *value, const double *signed_weight, const double *columns, int64_t n,
                    int64_t d, double *sums)
{
    for (int64_t j = 0; j < d; j++) sums[j] = 0.0;
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t count = n - first < BLOCK ? n - first : BLOCK;
        double weighted[BLOCK];
        OSV_SIMD
        for (int64_t i = 0; i < count; i++) weighted[i] = fabs(signed_weight[first + i]) * value[first + i];
        for (int64_t j = 0; j < d; j++) {
            const double *column = columns + j * n + first;
            double sum = 0.0;
            OSV_SIMD_SUM(sum)
            for (int64_t i = 0; i < count; i++) sum += weighted[i] * column[i];
            sums[j] += sum;
        }
    }
}

OSV_DEFINE_LOOPS(buckley_james) = {break_ties, residuals, resort, impute, project};
