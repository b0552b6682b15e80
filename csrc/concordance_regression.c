#include "concordance_regression.h"

enum { LANES = OSV_LANES };

struct sweep {
    const struct concordance_model *model;
    struct nodes nodes;
    int64_t size;             /* 1 and the terms */
    double *index, *partners; /* [n][lanes], [nodes][size][lanes] */
    double *row, *by_miss, *by_variance; /* each [size][lanes] */
};

OSV_INLINE void add_partner(struct sweep *sweep, int64_t i, double weight)
{
    double mass[LANES];
    OSV_EACH_LANE(LANES) mass[l] = weight;
    load_row(&sweep->model->cohort, i, sweep->row + LANES, LANES);
    spread_over_nodes(&sweep->nodes, sweep->index + i * LANES, mass, sweep->row, sweep->size, sweep->partners);
}

/* Row i against all partners so far. A miss is the model's probability of the order that did not occur. */
OSV_INLINE void meet_partners(
    struct sweep *sweep, int64_t i, const int fails_first, double weight, double *restrict value,
    double *restrict score, double *restrict information)
{
    const int64_t size = sweep->size, k = size - 1;
    double *restrict by_miss = sweep->by_miss, *restrict by_variance = sweep->by_variance;
    double risk[LANES], *x = sweep->row + LANES;

    OSV_EACH_LANE(LANES) risk[l] = osv_exp(sweep->index[i * LANES + l]);
    memset(by_miss, 0, sizeof(double) * (size_t)(size * LANES));
    memset(by_variance, 0, sizeof(double) * (size_t)(size * LANES));
    for (int64_t c = 0; c < sweep->nodes.count; c++) {
        const double *other = sweep->nodes.risk + c * LANES, *partners = sweep->partners + c * size * LANES;
        double miss[LANES], variance[LANES];
        OSV_EACH_LANE(LANES) {
            const double inverse = 1.0 / (risk[l] + other[l]), first = risk[l] * inverse, second = other[l] * inverse;
            miss[l] = fails_first ? second : first;
            variance[l] = first * second;
            if (fails_first) value[l] += weight * partners[l] * osv_log(first);
        }
        for (int64_t m = 0; m < size; m++) {
            OSV_EACH_LANE(LANES) {
                by_miss[m * LANES + l] += miss[l] * partners[m * LANES + l];
                by_variance[m * LANES + l] += variance[l] * partners[m * LANES + l];
            }
        }
    }

    if (sweep->model->residual) sweep->model->residual[i] += (fails_first ? weight : -weight) * by_miss[0];
    load_row(&sweep->model->cohort, i, x, LANES);
    for (int64_t a = 0; a < k; a++) {
        double *influence = sweep->model->influence + (i * k + a) * LANES, curve[LANES];
        OSV_EACH_LANE(LANES) {
            const double pull = weight * (by_miss[l] * x[a * LANES + l] - by_miss[(1 + a) * LANES + l]);
            influence[l] += fails_first ? pull : -pull;
            if (fails_first) score[a * LANES + l] += pull;
            curve[l] = weight * (by_variance[l] * x[a * LANES + l] - by_variance[(1 + a) * LANES + l]);
        }
        /* The two members of a pair together make (x_i - x_j)(x_i - x_j)'. */
        for (int64_t b = 0; b <= a; b++) {
            OSV_EACH_LANE(LANES) information[(a * k + b) * LANES + l] += curve[l] * x[b * LANES + l];
        }
    }
}

static void gene_lanes(void *context, const double *coef, double *value, double *score, double *information)
{
    const struct concordance_model *model = context;
    const struct cohort *cohort = &model->cohort;
    const int64_t n = cohort->n, k = count_terms(cohort);
    struct sweep sweep = {.model = model, .size = 1 + k, .index = model->work + NODES_WORK_SIZE};
    sweep.row = sweep.index + n * LANES;
    sweep.by_miss = sweep.row + sweep.size * LANES;
    sweep.by_variance = sweep.by_miss + sweep.size * LANES;
    sweep.partners = sweep.by_variance + sweep.size * LANES;
    place_nodes(&sweep.nodes, cohort, coef, sweep.index, model->work);
    const size_t partner_bytes = sizeof(double) * (size_t)(sweep.nodes.count * sweep.size * LANES);

    OSV_EACH_LANE(LANES) sweep.row[l] = 1.0;
    memcpy(value, sweep.nodes.spoiled, sizeof(double) * LANES);
    memset(score, 0, sizeof(double) * (size_t)(k * LANES));
    memset(information, 0, sizeof(double) * (size_t)(k * k * LANES));
    memset(model->influence, 0, sizeof(double) * (size_t)(n * k * LANES));
    if (model->residual) memset(model->residual, 0, sizeof(double) * (size_t)n);

    memset(sweep.partners, 0, partner_bytes);
    for (int64_t i = n - 1, entered = n; i >= 0; i--) {
        if (!cohort->event[i]) continue;
        while (entered - 1 > i && !are_tied_events(cohort, i, entered - 1)) add_partner(&sweep, --entered, 1.0);
        meet_partners(&sweep, i, 1, model->pair_weight[i], value, score, information);
    }
    memset(sweep.partners, 0, partner_bytes);
    for (int64_t i = 0, entered = 0; i < n; i++) {
        for (; entered < i && !are_tied_events(cohort, i, entered); entered++) {
            if (cohort->event[entered]) add_partner(&sweep, entered, model->pair_weight[entered]);
        }
        meet_partners(&sweep, i, 0, 1.0, value, score, information);
    }
}

OSV_DEFINE_LOOPS(concordance_regression) = {gene_lanes};
