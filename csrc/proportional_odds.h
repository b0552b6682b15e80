/* The proportional odds model's modified partial likelihood (Martinussen and Scheike), for a batch of genes.
 *
 * The odds of failure are G(t) exp(index), and G follows from a recursion over the events. The information is
 * the expected one. The cohort has one stratum, and every row counts once.
 */
#ifndef OSV_PROPORTIONAL_ODDS_H
#define OSV_PROPORTIONAL_ODDS_H

#include "chebyshev.h"
#include "newton.h"

struct odds_model {
    struct cohort cohort;
    /* NULL for a fit. For a check, `trend` [n] multiplies the last term's score at each time, and
     * `baseline_variance` [terms][terms][lanes] receives what estimating G adds to the scores' covariance. */
    const double *trend;
    double *baseline_variance;
    double *work; /* odds_work_size doubles */
};

static inline int64_t odds_work_size(const struct cohort *cohort)
{
    const int64_t k = count_terms(cohort);
    return NODES_WORK_SIZE + (cohort->n + (3 * MAX_NODES + 2) * count_moments(k) + 6 * k) * OSV_LANES;
}

struct proportional_odds_loops {
    osv_objective gene_lanes;
};

OSV_DECLARE_LOOPS(proportional_odds)

#endif
