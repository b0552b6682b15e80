/* One Buckley-James step: residuals, their order, and their Kaplan-Meier conditional means.
 *
 * Columns of covariates lie one after another, n values each. A signed weight is a patient's case
 * weight, negated if they are censored.
 */
#ifndef OSV_BUCKLEY_JAMES_H
#define OSV_BUCKLEY_JAMES_H

#include "variant.h"

struct buckley_james_loops {
    /* Lifts censored log times by a rounding error or so, so that sorting puts events first at a tie. */
    void (*break_ties)(const double *log_time, const double *signed_weight, int64_t n, double *response);
    /* response - columns' coef. */
    void (*residuals)(const double *response, const double *columns, int64_t n, int64_t d, const double *coef,
                      double *residual);
    /* Makes `order` sort the finite values, and writes them to `sorted`. On entry `order` is any permutation:
     * the nearer to right, the faster. `spare` holds n numbers and `spare_index` 3 n. */
    void (*sort)(const double *value, int64_t n, int64_t *order, double *sorted, double *spare,
                 int64_t *spare_index);
    /* By patient: an event's own residual, or E[e | e > residual] with the largest taken as an event. */
    void (*impute)(const double *sorted, const int64_t *order, const double *signed_weight, int64_t n,
                   double *imputed);
    /* For each column, the sum of weight * value * column. */
    void (*project)(const double *value, const double *signed_weight, const double *columns, int64_t n,
                    int64_t d, double *sums);
};

OSV_DECLARE_LOOPS(buckley_james)

#endif
