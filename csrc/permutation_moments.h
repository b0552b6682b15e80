/* A gene's score against fixed residuals, and the score's cumulants over permutations within groups. */
#ifndef OSV_PERMUTATION_MOMENTS_H
#define OSV_PERMUTATION_MOMENTS_H

#include "cohort.h"

enum { OSV_CUMULANT_FACTORS = 4 };

/* Rows are sorted by group. Genes are multiplied by `spread`, then made orthogonal to it within each group,
 * and to the basis. */
struct permuted_residuals {
    int64_t n, groups, terms;
    const int64_t *ends;    /* [groups] */
    const double *spread;   /* [n] */
    const double *basis;    /* [terms][n]: orthonormal, and orthogonal to `spread` within each group */
    const double *residual; /* [n] */
    const double *excess;   /* [n]: each residual's variance, less its group's */
    /* [groups][4]: with A2, A3 and A4 the gene's power sums, the group adds f0 A2 to the second cumulant,
     * f1 A3 to the third, and f2 A4 + f3 A2 A2 to the fourth. */
    const double *factors;
};

struct score_cumulants {
    double score[OSV_LANES], second[OSV_LANES], third[OSV_LANES], fourth[OSV_LANES];
    /* The gene's squares times `excess`: variance that permuting misses. Then that sum's own variance. */
    double surplus[OSV_LANES], surplus_variance[OSV_LANES];
};

struct permutation_moments_loops {
    /* Overwrites batch[n][lanes] with the adjusted genes. */
    void (*gene_lanes)(const struct permuted_residuals *null, double *batch, struct score_cumulants *result);
};

OSV_DECLARE_LOOPS(permutation_moments)

#endif
