/* Thin products with the standardised genes, which are stored in single precision and summed in double.
 *
 * Patient i starts at x + rows[i]. Loadings have a row of `stride` values for each factor.
 */
#ifndef OSV_PRODUCTS_H
#define OSV_PRODUCTS_H

#include "variant.h"

struct products_loops {
    /* out[j] = (values[j] - mean[j]) * scale[j], for `genes` values that are `step` apart. It is rounded
     * to a multiple of 2^-21, which erases the last-digit noise that a change of units leaves. */
    void (*pack)(const double *values, int64_t step, int64_t genes, const double *mean, const double *scale,
                 float *out);
    double (*sum_squares)(const float *row, int64_t genes);
    /* Adds one patient to the weighted sums of each gene. */
    void (*add_moments)(const float *row, int64_t genes, double weight, double *sum, double *squares);
    /* scores[i, l] += sum over j of x[i, j] * loadings[l, j] */
    void (*add_scores)(const float *x, const int64_t *rows, int64_t n, int64_t genes, const double *loadings,
                       int64_t stride, int64_t q, double *scores);
    /* loadings[l, j] += sum over i of x[i, j] * scores[i, l] */
    void (*add_loadings)(const float *x, const int64_t *rows, int64_t n, int64_t genes, const double *scores,
                         int64_t q, double *loadings, int64_t stride);
};

OSV_DECLARE_LOOPS(products)

#endif
