/* Concordance regression, P(i fails before j) = logistic(index_i - index_j), for a batch of genes.
 *
 * A pair is an event and anyone later, or censored at that time. The cohort has one stratum.
 */
#ifndef OSV_CONCORDANCE_REGRESSION_H
#define OSV_CONCORDANCE_REGRESSION_H

#include "chebyshev.h"
#include "newton.h"

struct concordance_model {
    struct cohort cohort;
    const double *pair_weight; /* [n]: the weight of the pairs in which this row fails first */
    double *influence;         /* [n][terms][lanes]: receives the score of all of each row's pairs */
    double *residual;          /* [n] or NULL: receives the first lane's derivative by each row's index */
    double *work;              /* concordance_work_size doubles */
};

static inline int64_t concordance_work_size(const struct cohort *cohort)
{
    return NODES_WORK_SIZE + (cohort->n + (MAX_NODES + 3) * (1 + count_terms(cohort))) * OSV_LANES;
}

struct concordance_regression_loops {
    osv_objective gene_lanes;
};

OSV_DECLARE_LOOPS(concordance_regression)

#endif
