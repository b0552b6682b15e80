/* (value - mean) * scale, a block at a time, so that X is never copied whole. */
#ifndef OSV_STANDARDISE_H
#define OSV_STANDARDISE_H

#include "variant.h"

struct standardise_loops {
    /* One gene, its n values side by side. */
    void (*gene)(const double *values, int64_t n, double mean, double scale, double *out);
    /* The n listed columns of one patient. */
    void (*patient)(const double *values, const int64_t *columns, int64_t n, const double *mean,
                    const double *scale, double *out);
};

OSV_DECLARE_LOOPS(standardise)

#endif
