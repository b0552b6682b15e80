#include "residual_scores.h"

#include <math.h>
#include <string.h>

/* Fades out with the risk set, since scores on the last few patients are too rough for a chi-squared law. */
OSV_INLINE double trend(const struct residual_ranks *ranks, double residual, double at_risk)
{
    const double standard = (residual - ranks->centre) / ranks->spread;
    return at_risk / (double)ranks->n * (0.2 + standard / sqrt(4.0 + standard * standard));
}

static void score_probes(const struct residual_ranks *ranks, double *scores)
{
    enum { BLOCK = 256 };
    const double *curved = ranks->columns + ranks->d * ranks->n, *straight = curved + ranks->n;
    double at_risk = 0.0, curved_sum = 0.0, straight_sum = 0.0, curved_score = 0.0, straight_score = 0.0;
    for (int64_t end = ranks->n; end > 0; end -= BLOCK) {
        const int64_t count = end < BLOCK ? end : BLOCK, first = end - count;
        double event[BLOCK], size[BLOCK], curved_gap[BLOCK], straight_gap[BLOCK];
        for (int64_t r = count - 1; r >= 0; r--) {
            const int64_t i = ranks->order[first + r];
            const double weight = fabs(event[r] = ranks->signed_weight[i]);
            size[r] = at_risk += weight;
            curved_gap[r] = at_risk * curved[i] - (curved_sum += weight * curved[i]);
            straight_gap[r] = at_risk * straight[i] - (straight_sum += weight * straight[i]);
        }
        OSV_SIMD_SUM(curved_score, straight_score)
        for (int64_t r = 0; r < count; r++) {
            const double hazard = (event[r] > 0.0 ? event[r] : 0.0) / size[r];
            curved_score += hazard * curved_gap[r];
            straight_score += hazard * straight_gap[r] * trend(ranks, ranks->sorted[first + r], size[r]);
        }
    }
    scores[0] = curved_score;
    scores[1] = straight_score;
}

static void covariance(const struct residual_ranks *ranks, double *work, double *covariance)
{
    const int64_t n = ranks->n, d = ranks->d, k = d + ranks->probes;
    double *x = work, *mean = x + k, *emphasis = mean + k, *at_risk = emphasis + k;
    double beyond = ranks->sorted[n - 1];
    memset(at_risk, 0, sizeof(double) * (size_t)count_moments(k));
    memset(covariance, 0, sizeof(double) * (size_t)(k * k));

    for (int64_t r = n - 1; r >= 0; r--) {
        const int64_t i = ranks->order[r];
        const double weight = fabs(ranks->signed_weight[i]), residual = ranks->sorted[r];
        for (int64_t a = 0; a < k; a++) x[a] = ranks->columns[a * n + i];
        add_moments(at_risk, &weight, x, k, 1);
        if (ranks->signed_weight[i] < 0.0) continue;

        const double inverse = 1.0 / at_risk[0], *products = at_risk + 1 + k;
        for (int64_t a = 0; a < k; a++) {
            mean[a] = at_risk[1 + a] * inverse;
            emphasis[a] = a < d ? residual - beyond : a == d ? 1.0 : trend(ranks, residual, at_risk[0]);
            for (int64_t b = 0; b <= a; b++)
                covariance[a * k + b] += weight * emphasis[a] * emphasis[b] * (products[b] * inverse - mean[a] * mean[b]);
            products += a + 1;
        }
        beyond += weight * inverse * (residual - beyond);
    }
}

OSV_DEFINE_LOOPS(residual_scores) = {score_probes, covariance};
