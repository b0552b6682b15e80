/* Thin products with the standardised genes, in single precision; long sums are joined in double.
 *
 * Patient i starts at x + rows[i]. Loadings have a row of `stride` values for each factor.
 */
#ifndef OSV_PRODUCTS_H
#define OSV_PRODUCTS_H

#include "variant.h"

/* add_scores reads rows of loadings up to a multiple of this. */
enum { OSV_FACTOR_PADDING = 4 };

struct products_loops {
    /* out[j] = (values[j] - mean[j]) * scale[j], for `genes` values that are `step` apart. It is rounded
     * to a multiple of 2^-21, which erases the last-digit noise that a change of units leaves. */
    void (*pack)(const double *values, int64_t step, int64_t genes, const double *mean, const double *scale,
                 float *out);
    double (*sum_squares)(const float *row, int64_t genes);
    /* Adds n patients to the weighted sums of each gene. */
    void (*add_moments)(const float *x, const int64_t *rows, const double *weights, int64_t n, int64_t genes,
                        double *sum, double *squares);
    /* add_scores for one patient, in double precision. */
    void (*add_exact_scores)(const float *row, int64_t genes, const double *loadings, int64_t stride,
                             int64_t q, double *scores);
    /* scores[i, l] += sum over j of x[i, j] * loadings[l, j] */
    void (*add_scores)(const float *x, const int64_t *rows, int64_t n, int64_t genes, const float *loadings,
                       int64_t stride, int64_t q, double *scores);
    /* loadings[l, j] += scale[j] * sum over i of x[i, j] * scores[i, l]. `sums` is room for q rows. */
    void (*add_loadings)(const float *x, const int64_t *rows, int64_t n, int64_t genes, const float *scores,
                         int64_t q, const double *scale, float *sums, int64_t width, double *loadings,
                         int64_t stride);
    void (*scale_loadings)(const double *loadings, const double *scale, int64_t genes, float *out);
};

OSV_DECLARE_LOOPS(products)

#endif
