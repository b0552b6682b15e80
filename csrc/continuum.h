/* The components of continuum power regression, in the coordinates of the principal axes. */
#ifndef OSV_CONTINUUM_H
#define OSV_CONTINUUM_H

#include "variant.h"

enum { CONTINUUM_WORK_ARRAYS = 3 };

struct continuum_loops {
    /* The logarithms of n descending positive eigenvalues, over the first. Near ties become exact ones. */
    void (*log_spectrum)(const double *eigenvalues, int64_t n, double tie, double *logs);
    /* Writes `count` orthonormal rows of n numbers, and the response's coefficient on each. The rows after
     * the last component that exists are 0. `power` may be infinite. `work` holds
     * CONTINUUM_WORK_ARRAYS * n numbers. */
    void (*components)(const double *logs, const double *response, int64_t n, double power, int64_t count,
                       double *rows, double *coefficients, double *work);
    double (*dot)(const double *a, const double *b, int64_t n);
};

OSV_DECLARE_LOOPS(continuum)

#endif
