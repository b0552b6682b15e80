#include "gehan.h"

#include <math.h>

#include "vector_math.h"

enum { BLOCK = 256, DEGREE = 17 };

/* The normal upper tail over the density, for x from 0 to 9: a Chebyshev fit in (x - 4)/(x + 4). */
OSV_INLINE double mills_ratio(double x)
{
    static const double terms[DEGREE + 1] = {
        1.9558966114951e-07, 1.318544212453372e-06, 2.81244083792285e-06, -1.703861933726767e-06,
        -1.5005367204568354e-05, 1.758872113219629e-06, 8.811848083838697e-05, -4.770306837040125e-06,
        -0.0005792694884491355, 0.00033424322858239305, 0.004087855501535933, -0.00872229521155694,
        -0.018900450848496377, 0.1513917623114365, -0.46754096299865205, 0.9704095548675884,
        -1.5237709108199813, 1.8932190633084853,
    };
    const double inverse = 1.0 / (x + 4.0), t = (x - 4.0) * inverse;
    double sum = terms[0];
#pragma GCC unroll 17
    for (int k = 1; k <= DEGREE; k++) sum = sum * t + terms[k];
    return sum * inverse;
}

static double add_pairs(const struct gehan_sample *sample, int64_t event, int64_t first, int64_t end,
                        double *slope, double *curvature, double *pull)
{
    const double own_residual = sample->residual[event], own_weight = sample->weight[event];
    double loss = 0.0, all_slopes = 0.0, all_curvatures = 0.0;
    for (; first < end; first += BLOCK) {
        const int64_t count = end - first < BLOCK ? end - first : BLOCK;
        const double *residual = sample->residual + first, *weight = sample->weight + first;
        double squares[BLOCK] = {0.0}, bend[BLOCK];
        for (int64_t c = 0; c < sample->d; c++) {
            const double *column = sample->columns + c * sample->n, own = column[event];
            OSV_SIMD
            for (int64_t j = 0; j < count; j++)
                squares[j] += (column[first + j] - own) * (column[first + j] - own);
        }
        OSV_SIMD_SUM(loss, all_slopes, all_curvatures)
        for (int64_t j = 0; j < count; j++) {
            /* Patients with equal covariates add only a constant, and would swamp the curvature. */
            const double width = sqrt(squares[j] + 1e-200), per_width = 1.0 / width;
            const double gap = residual[j] - own_residual, pair = own_weight * weight[j];
            const double widths = fabs(gap) * per_width;
            const double x = widths < OSV_GEHAN_REACH ? widths : OSV_GEHAN_REACH;
            const double density = width > 1e-10 ? 0.3989422804014327 * osv_exp(-0.5 * x * x) : 0.0;
            const double tail = density * mills_ratio(x), step = pair * (gap > 0.0 ? 1.0 - tail : tail);
            bend[j] = pair * density * per_width;
            loss += gap * step + pair * width * density;
            slope[first + j] += step;
            curvature[first + j] += bend[j];
            all_slopes += step;
            all_curvatures += bend[j];
        }
        for (int64_t c = 0; c < sample->d; c++) {
            const double *column = sample->columns + c * sample->n + first;
            double sum = 0.0;
            OSV_SIMD_SUM(sum)
            for (int64_t j = 0; j < count; j++) sum += bend[j] * column[j];
            pull[c] += sum;
        }
    }
    slope[event] -= all_slopes;
    curvature[event] += all_curvatures;
    return loss;
}

OSV_DEFINE_LOOPS(gehan) = {add_pairs};
