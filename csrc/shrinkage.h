/* Soft-thresholding of loadings: alone, under a rotation, and as the ADMM update over sparse G. */
#ifndef OSV_SHRINKAGE_H
#define OSV_SHRINKAGE_H

#include "variant.h"

/* ADMM works on this many factors at once: each gene and each set has a row of them. */
enum { OSV_FACTOR_LANES = 8, OSV_ROTATION_BLOCK = 256 };

struct sparse_rows {
    const int64_t *starts;
    const int32_t *columns;
    const double *signs;
};

/* The genes that are in some set. `split` is B + U, from which C and U follow. */
struct admm_genes {
    const double *target, *threshold, *gain, *fitted;
    double *split;
};

struct shrinkage_loops {
    /* out = gain * soft(target, threshold). Returns the sum of out * soft / 2 where `counted` is 1. */
    double (*threshold)(const double *target, const double *threshold, const double *gain,
                        const double *counted, int64_t genes, double *out);
    /* For one block of genes and B = gain * soft(rotation' moving + fixed), adds moving B' to `slope` and
     * moving² (dB/dA)' to `bend`. Returns the sum of B * soft / 2. `fixed` may be null. */
    double (*rotated)(const double *moving, const double *fixed, int64_t stride, int64_t genes, int64_t q,
                      const double *rotation, const double *threshold, const double *gain, double *slope,
                      double *bend);
    /* out[row] = sum of sign * in[column], for rows from `first` up to `last`. */
    void (*multiply)(struct sparse_rows matrix, int64_t first, int64_t last, const double *in, double *out);
    /* out = T - GV, for the ridge regression of T = (Z + C - U) / 2 on G. */
    void (*misfit)(struct admm_genes genes, int64_t count, double *out);
    /* The B, C and U steps, with B = T + pull (GV - T). Returns the sum of (B - C)². */
    double (*update)(struct admm_genes genes, int64_t count, double pull, double relaxation);
    /* Starts conjugate gradients from G'(T - GV) in `residual`. Gives each lane's squared residual. */
    void (*begin_descent)(int64_t sets, double ridge, const double *inverse_diagonal, const double *solution,
                          double *residual, double *direction, double *size);
    /* One step of conjugate gradients, given G'G direction in `product`. Updates `size`. */
    void (*descend)(int64_t sets, double ridge, const double *inverse_diagonal, double *product,
                    double *solution, double *residual, double *direction, double *size);
    /* out = C. Returns the objective's gene terms at C and GV, with the sign that the fit maximises. */
    double (*finish)(struct admm_genes genes, int64_t count, double weight, double *out);
};

OSV_DECLARE_LOOPS(shrinkage)

#endif
