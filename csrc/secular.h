/* The secular equation sum_j weight_j / (pole_j - x) = 0, which has one root between each two poles.
 *
 * A root is held as its nearer pole (`origin`) plus an `offset`, so that its distance to every pole is
 * known to full relative accuracy. Poles descend strictly and weights are positive. Every array has
 * room for SECULAR_PADDING entries past its end.
 */
#ifndef OSV_SECULAR_H
#define OSV_SECULAR_H

#include "variant.h"

enum { SECULAR_PADDING = 16, SECULAR_WORK_ARRAYS = 10 };

struct secular_loops {
    /* The count - 1 roots. `work` holds SECULAR_WORK_ARRAYS * (count + SECULAR_PADDING) numbers. */
    void (*solve)(double *poles, double *weights, int64_t count, double *origin, double *offset, double *work);
    /* At each root x: sums = sum_j numerator_j / (pole_j - x), norms = sqrt(sum_j weight_j / (pole_j - x)^2). */
    void (*project)(double *poles, double *weights, double *numerators, int64_t count, const double *origin,
                    const double *offset, double *sums, double *norms);
};

OSV_DECLARE_LOOPS(secular)

#endif
