/* The Cox partial likelihood and its derivatives, as objectives for newton.h. */
#ifndef OSV_COX_H
#define OSV_COX_H

#include "cohort.h"
#include "newton.h"

struct cox_model {
    struct cohort cohort;
    int efron;
    const double *ridge;       /* [terms] or NULL */
    const double *time_weight; /* [n] or NULL: multiplies all that an event time contributes */
    double *work;              /* cox_work_size doubles */
};

static inline int64_t cox_work_size(const struct cohort *cohort, int64_t lanes)
{
    const int64_t k = count_terms(cohort);
    return (2 * cohort->n + 2 * count_moments(k) + k) * lanes;
}

struct cox_loops {
    osv_objective one_model, gene_lanes;
};

OSV_DECLARE_LOOPS(cox)

#endif
