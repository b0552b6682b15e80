/* Weighted log-rank scores on the residuals of an accelerated failure time model.
 *
 * `sorted`, `order`, `signed_weight` and columns are as in buckley_james.h. The d terms are weighted by minus
 * the mean residual life, which gives the Buckley-James equations. If there are probes, the first (curvature)
 * has the weight 1 and the second (trend) a weight that changes sign as the residual rises.
 */
#ifndef OSV_RESIDUAL_SCORES_H
#define OSV_RESIDUAL_SCORES_H

#include "cohort.h"

enum { OSV_PROBES = 2 };

struct residual_ranks {
    const double *sorted, *signed_weight, *columns;
    const int64_t *order;
    int64_t n, d, probes;  /* 0 or OSV_PROBES columns follow the d terms */
    double centre, spread; /* of the events' residuals at the estimate */
};

struct residual_scores_loops {
    void (*score_probes)(const struct residual_ranks *ranks, double *scores);
    /* The lower triangle of the covariance of all k = d + probes scores. `work` holds k (k + 9) / 2 + 1. */
    void (*covariance)(const struct residual_ranks *ranks, double *work, double *covariance);
};

OSV_DECLARE_LOOPS(residual_scores)

#endif
