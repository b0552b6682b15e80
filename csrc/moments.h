/* Sums and sums of squares about a shift, which keeps the variance from cancelling. */
#ifndef OSV_MOMENTS_H
#define OSV_MOMENTS_H

#include "variant.h"

struct moments_loops {
    /* One gene, its values side by side. */
    void (*sum_gene)(const double *values, int64_t n, double shift, double *sum, double *squares);
    /* Adds one patient to the running sums of n genes. */
    void (*add_patient)(const double *values, int64_t n, const double *shift, double *sum, double *squares);
};

OSV_DECLARE_LOOPS(moments)

#endif
