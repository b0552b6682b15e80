#include "cox.h"

#include "vector_math.h"

/* Below this the square of a risk set's reciprocal would overflow. */
#define LEAST_RISK 1e-150

OSV_INLINE double log_risk(double risk) { return risk > LEAST_RISK ? osv_log(risk) : NAN; }

/* Takes `events` times the log, mean and covariance of a risk set. */
OSV_INLINE void subtract_risk_set(
    const double *restrict at_risk, double events, int64_t k, double *restrict mean, double *restrict value,
    double *restrict score, double *restrict information, const int64_t lanes)
{
    const double *products = at_risk + (1 + k) * lanes;
    double inverse[OSV_LANES];
    OSV_EACH_LANE(lanes) {
        inverse[l] = 1.0 / at_risk[l];
        value[l] -= events * log_risk(at_risk[l]);
    }
    for (int64_t a = 0; a < k; a++) {
        double *row = information + a * k * lanes;
        OSV_EACH_LANE(lanes) {
            mean[a * lanes + l] = at_risk[(1 + a) * lanes + l] * inverse[l];
            score[a * lanes + l] -= events * mean[a * lanes + l];
        }
        for (int64_t b = 0; b <= a; b++) {
            OSV_EACH_LANE(lanes) {
                const double product = products[b * lanes + l] * inverse[l];
                row[b * lanes + l] += events * (product - mean[a * lanes + l] * mean[b * lanes + l]);
            }
        }
        products += (a + 1) * lanes;
    }
}

/* Efron's rule: the tied events leave the risk set in `steps` equal parts. The steps enter only through
 * five sums, so the matrix is visited once however many events tie. */
OSV_INLINE void subtract_tied_risk_sets(
    const double *restrict at_risk, const double *restrict tied, double events, int64_t steps, int64_t k,
    double *restrict value, double *restrict score, double *restrict information, const int64_t lanes)
{
    double all[OSV_LANES] = {0}, gone[OSV_LANES] = {0};
    double all_all[OSV_LANES] = {0}, all_gone[OSV_LANES] = {0}, gone_gone[OSV_LANES] = {0};
    const double share = events / (double)steps;
    for (int64_t step = 0; step < steps; step++) {
        const double fraction = (double)step / (double)steps;
        OSV_EACH_LANE(lanes) {
            const double risk = at_risk[l] - fraction * tied[l], inverse = 1.0 / risk, part = share * inverse;
            value[l] -= share * log_risk(risk);
            all[l] += part;
            gone[l] += part * fraction;
            all_all[l] += part * inverse;
            all_gone[l] += part * inverse * fraction;
            gone_gone[l] += part * inverse * fraction * fraction;
        }
    }
    for (int64_t a = 0, packed = 1 + k; a < k; a++) {
        double by_all[OSV_LANES], by_gone[OSV_LANES];
        OSV_EACH_LANE(lanes) {
            const double whole = at_risk[(1 + a) * lanes + l], part = tied[(1 + a) * lanes + l];
            score[a * lanes + l] -= all[l] * whole - gone[l] * part;
            by_all[l] = all_all[l] * whole - all_gone[l] * part;
            by_gone[l] = all_gone[l] * whole - gone_gone[l] * part;
        }
        for (int64_t b = 0; b <= a; b++, packed++) {
            OSV_EACH_LANE(lanes) {
                information[(a * k + b) * lanes + l] +=
                    all[l] * at_risk[packed * lanes + l] - gone[l] * tied[packed * lanes + l] -
                    (by_all[l] * at_risk[(1 + b) * lanes + l] - by_gone[l] * tied[(1 + b) * lanes + l]);
            }
        }
    }
}

/* A weight counts patients, so an event of weight 2 is two tied events. */
OSV_INLINE int64_t efron_steps(double events, int64_t rows)
{
    const double most = 1000.0 * (double)rows;
    return (int64_t)((events < most ? events : most) + 0.5);
}

OSV_INLINE void partial_likelihood(
    const struct cox_model *model, const double *coef, double *restrict value, double *restrict score,
    double *restrict information, const int64_t lanes)
{
    const struct cohort cohort = model->cohort;
    const int64_t n = cohort.n, k = count_terms(&cohort), moments = count_moments(k) * lanes;
    double *index = model->work, *risk = index + n * lanes, *at_risk = risk + n * lanes;
    double *tied = at_risk + moments, *x = tied + moments;
    double low[OSV_LANES], high[OSV_LANES], mass[OSV_LANES];

    linear_index(&cohort, coef, index, low, high, lanes);
    for (int64_t i = 0; i < n; i++) {
        OSV_EACH_LANE(lanes) index[i * lanes + l] -= high[l];
    }
    OSV_SIMD
    for (int64_t i = 0; i < n * lanes; i++) risk[i] = osv_exp(index[i]);
    memset(value, 0, sizeof(double) * (size_t)lanes);
    memset(score, 0, sizeof(double) * (size_t)(k * lanes));
    memset(information, 0, sizeof(double) * (size_t)(k * k * lanes));

    for (int64_t last = n - 1, first; last >= 0; last = first - 1) {
        if (last == n - 1 || cohort.stratum[last] != cohort.stratum[last + 1])
            memset(at_risk, 0, sizeof(double) * (size_t)moments);
        double events = cohort.event[last] ? cohort.weight[last] : 0.0;
        for (first = last; first > 0 && are_tied_events(&cohort, first - 1, last); first--)
            events += cohort.weight[first - 1];
        const int64_t steps = model->efron ? efron_steps(events, last - first + 1) : 1;
        const double emphasis = model->time_weight ? model->time_weight[last] : 1.0;
        if (steps > 1) memset(tied, 0, sizeof(double) * (size_t)moments);

        for (int64_t i = first; i <= last; i++) {
            const double weight = cohort.weight[i];
            load_row(&cohort, i, x, lanes);
            OSV_EACH_LANE(lanes) mass[l] = weight * risk[i * lanes + l];
            add_moments(steps > 1 ? tied : at_risk, mass, x, k, lanes);
            if (!cohort.event[i]) continue;
            OSV_EACH_LANE(lanes) value[l] += emphasis * weight * index[i * lanes + l];
            for (int64_t a = 0; a < k; a++) {
                OSV_EACH_LANE(lanes) score[a * lanes + l] += emphasis * weight * x[a * lanes + l];
            }
        }
        if (steps > 1) {
            for (int64_t m = 0; m < moments; m++) at_risk[m] += tied[m];
            subtract_tied_risk_sets(at_risk, tied, emphasis * events, steps, k, value, score, information, lanes);
        } else if (events > 0.0) {
            subtract_risk_set(at_risk, emphasis * events, k, x, value, score, information, lanes);
        }
    }

    for (int64_t a = 0; model->ridge && a < k; a++) {
        OSV_EACH_LANE(lanes) {
            const double pull = model->ridge[a] * coef[a * lanes + l];
            value[l] -= pull * coef[a * lanes + l] / 2;
            score[a * lanes + l] -= pull;
            information[(a * k + a) * lanes + l] += model->ridge[a];
        }
    }
}

static void one_model(void *model, const double *coef, double *value, double *score, double *information)
{
    partial_likelihood(model, coef, value, score, information, 1);
}

static void gene_lanes(void *model, const double *coef, double *value, double *score, double *information)
{
    partial_likelihood(model, coef, value, score, information, OSV_LANES);
}

OSV_DEFINE_LOOPS(cox) = {one_model, gene_lanes};
