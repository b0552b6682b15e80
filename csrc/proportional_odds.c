/* A patient with r = exp(index) survives with probability f = 1 / (1 + G r), and has a hazard proportional to
 * r f. With slope = d log G / d coef, the gradient of the log hazard is y = f (x + slope), up to a constant. */
#include "proportional_odds.h"

enum { LANES = OSV_LANES };

struct sweep {
    const struct odds_model *model;
    struct nodes nodes;
    int64_t k, size;
    double *index, *at_risk, *leaving; /* [n][lanes], then r times the moments: [nodes][size][lanes] */
    double *failing;                   /* 1 and the terms of tied events: [nodes][1 + k][lanes] */
    double *row, *cubed;               /* [size][lanes] */
    double *x, *slope, *mean, *shifted, *exposure, *carried; /* [k][lanes] */
    double odds[LANES], log_odds_variance[LANES], risk_left[LANES], risk_at_refill[LANES];
    double *value, *score, *information;
};

OSV_INLINE double emphasis(const struct sweep *sweep, int64_t term, int64_t i)
{
    return sweep->model->trend && term == sweep->k - 1 ? sweep->model->trend[i] : 1.0;
}

/* Adds `share` of row i to the moments on the nodes, and to the total risk. */
static void add_row(struct sweep *sweep, int64_t i, double share, double *moments)
{
    double ones[LANES], mass[LANES];
    OSV_EACH_LANE(LANES) {
        ones[l] = 1.0;
        mass[l] = share * osv_exp(sweep->index[i * LANES + l]);
        sweep->risk_left[l] += mass[l];
    }
    memset(sweep->row, 0, sizeof(double) * (size_t)(sweep->size * LANES));
    load_row(&sweep->model->cohort, i, sweep->x, LANES);
    add_moments(sweep->row, ones, sweep->x, sweep->k, LANES);
    spread_over_nodes(&sweep->nodes, sweep->index + i * LANES, mass, sweep->row, sweep->size, moments);
}

/* Patients leave by subtraction, so the sums are made afresh before cancellation eats their digits. */
static void refill_if_drained(struct sweep *sweep, int64_t first)
{
    int drained = 0;
    for (int l = 0; l < LANES; l++) drained |= sweep->risk_left[l] <= 1e-4 * sweep->risk_at_refill[l];
    if (!drained) return;
    memset(sweep->at_risk, 0, sizeof(double) * (size_t)(sweep->nodes.count * sweep->size * LANES));
    memset(sweep->risk_left, 0, sizeof sweep->risk_left);
    for (int64_t i = first; i < sweep->model->cohort.n; i++) add_row(sweep, i, 1.0, sweep->at_risk);
    memcpy(sweep->risk_at_refill, sweep->risk_left, sizeof sweep->risk_left);
}

/* Adds `share` of the log survival of events of one risk, given their sums of 1 and the terms. */
OSV_INLINE void add_failure(struct sweep *sweep, int64_t i, double share, const double *risk, const double *sums)
{
    double survival[LANES];
    OSV_EACH_LANE(LANES) {
        survival[l] = 1.0 / (1.0 + sweep->odds[l] * risk[l]);
        sweep->value[l] += share * sums[l] * osv_log(survival[l]);
    }
    for (int64_t a = 0; a < sweep->k; a++) {
        const double part = share * emphasis(sweep, a, i), *x = sums + (1 + a) * LANES;
        const double *slope = sweep->slope + a * LANES;
        OSV_EACH_LANE(LANES) sweep->score[a * LANES + l] += part * survival[l] * (x[l] + slope[l] * sums[l]);
    }
}

/* Counts the event's index, and leaves 1 and its terms in `row`. */
OSV_INLINE void load_event(struct sweep *sweep, int64_t i)
{
    OSV_EACH_LANE(LANES) {
        sweep->value[l] += sweep->index[i * LANES + l];
        sweep->row[l] = 1.0;
    }
    load_row(&sweep->model->cohort, i, sweep->row + LANES, LANES);
}

/* The error in log G moves each score by `exposure`; it then decays by `kept` and gains the variance fresh². */
static void carry_baseline_error(struct sweep *sweep, const double *kept, const double *fresh)
{
    const int64_t k = sweep->k;
    const double *exposure = sweep->exposure;
    double *carried = sweep->carried, *variance = sweep->log_odds_variance;
    for (int64_t a = 0; a < k; a++) {
        for (int64_t b = 0; b <= a; b++) {
            OSV_EACH_LANE(LANES) {
                sweep->model->baseline_variance[(a * k + b) * LANES + l] +=
                    exposure[a * LANES + l] * (carried[b * LANES + l] + exposure[b * LANES + l] * variance[l]) +
                    exposure[b * LANES + l] * carried[a * LANES + l];
            }
        }
    }
    for (int64_t a = 0; a < k; a++) {
        OSV_EACH_LANE(LANES)
        carried[a * LANES + l] = kept[l] * (carried[a * LANES + l] + exposure[a * LANES + l] * variance[l]);
    }
    OSV_EACH_LANE(LANES) variance[l] = kept[l] * kept[l] * variance[l] + fresh[l] * fresh[l];
}

/* Takes the risk set's part in one event at row i, and steps G. */
static void subtract_risk_set(struct sweep *sweep, int64_t i)
{
    const int64_t k = sweep->k, size = sweep->size;
    double *restrict cubed = sweep->cubed, *restrict mean = sweep->mean, *restrict slope = sweep->slope;
    double *restrict shifted = sweep->shifted;
    double total[LANES] = {0}, squared[LANES] = {0}, inverse[LANES], kept[LANES], fresh[LANES];

    memset(cubed, 0, sizeof(double) * (size_t)(size * LANES));
    memset(mean, 0, sizeof(double) * (size_t)(k * LANES));
    for (int64_t c = 0; c < sweep->nodes.count; c++) {
        const double *moments = sweep->at_risk + c * size * LANES;
        double f2[LANES], f3[LANES];
        OSV_EACH_LANE(LANES) {
            const double f = 1.0 / (1.0 + sweep->odds[l] * sweep->nodes.risk[c * LANES + l]);
            f2[l] = f * f;
            f3[l] = f * f2[l];
            total[l] += f * moments[l];
            squared[l] += f2[l] * moments[l];
        }
        for (int64_t a = 0; a < k; a++) {
            OSV_EACH_LANE(LANES) mean[a * LANES + l] += f2[l] * moments[(1 + a) * LANES + l];
        }
        for (int64_t m = 0; m < size; m++) {
            OSV_EACH_LANE(LANES) cubed[m * LANES + l] += f3[l] * moments[m * LANES + l];
        }
    }

    OSV_EACH_LANE(LANES) {
        inverse[l] = 1.0 / total[l];
        sweep->value[l] -= total[l] > 1e-300 ? osv_log(total[l]) : NAN;
    }
    for (int64_t a = 0, packed = 1 + k; a < k; a++) {
        const double part = emphasis(sweep, a, i);
        OSV_EACH_LANE(LANES) {
            const int64_t at = a * LANES + l;
            mean[at] = (mean[at] + slope[at] * squared[l]) * inverse[l];
            shifted[at] = cubed[LANES + at] + slope[at] * cubed[l];
            sweep->score[at] -= part * mean[at];
            sweep->exposure[at] = part * (shifted[at] - mean[at] * squared[l]) * inverse[l];
        }
        for (int64_t b = 0; b <= a; b++, packed++) {
            const double both = part * emphasis(sweep, b, i);
            OSV_EACH_LANE(LANES) {
                const int64_t at = a * LANES + l, by = b * LANES + l;
                const double product = cubed[packed * LANES + l] + slope[at] * cubed[LANES + by] + shifted[at] * slope[by];
                sweep->information[(a * k + b) * LANES + l] += both * (product * inverse[l] - mean[at] * mean[by]);
            }
        }
    }

    OSV_EACH_LANE(LANES) {
        sweep->odds[l] += inverse[l];
        fresh[l] = inverse[l] / sweep->odds[l];
        kept[l] = 1.0 - fresh[l] * squared[l] * inverse[l];
    }
    for (int64_t a = 0; a < k; a++) {
        OSV_EACH_LANE(LANES) slope[a * LANES + l] -= fresh[l] * mean[a * LANES + l];
    }
    if (sweep->model->trend) carry_baseline_error(sweep, kept, fresh);
}

static void pass_event(struct sweep *sweep, int64_t i)
{
    double risk[LANES];
    OSV_EACH_LANE(LANES) risk[l] = osv_exp(sweep->index[i * LANES + l]);
    load_event(sweep, i);
    add_failure(sweep, i, 1.0, risk, sweep->row);
    subtract_risk_set(sweep, i);
}

/* As in Efron's rule, an equal part of every tied event fails and leaves at each step. */
static void pass_tied_events(struct sweep *sweep, int64_t first, int64_t end)
{
    const int64_t nodes = sweep->nodes.count, count = nodes * sweep->size * LANES, terms = 1 + sweep->k;
    const double part = 1.0 / (double)(end - first);
    memset(sweep->leaving, 0, sizeof(double) * (size_t)count);
    memset(sweep->failing, 0, sizeof(double) * (size_t)(nodes * terms * LANES));
    for (int64_t i = first; i < end; i++) {
        add_row(sweep, i, -1.0, sweep->leaving);
        load_event(sweep, i);
        spread_over_nodes(&sweep->nodes, sweep->index + i * LANES, sweep->row, sweep->row, terms, sweep->failing);
    }
    for (int64_t i = first; i < end; i++) {
        for (int64_t c = 0; c < nodes; c++)
            add_failure(sweep, i, part, sweep->nodes.risk + c * LANES, sweep->failing + c * terms * LANES);
        subtract_risk_set(sweep, i);
        OSV_SIMD
        for (int64_t m = 0; m < count; m++) sweep->at_risk[m] += part * sweep->leaving[m];
    }
}

static void gene_lanes(void *context, const double *coef, double *value, double *score, double *information)
{
    const struct odds_model *model = context;
    const struct cohort *cohort = &model->cohort;
    const int64_t k = count_terms(cohort), size = count_moments(k);
    struct sweep sweep = {.model = model, .k = k, .size = size, .value = value, .score = score};
    sweep.information = information;
    sweep.index = model->work + NODES_WORK_SIZE;
    place_nodes(&sweep.nodes, cohort, coef, sweep.index, model->work);
    sweep.x = sweep.index + cohort->n * LANES;
    sweep.slope = sweep.x + k * LANES;
    sweep.mean = sweep.slope + k * LANES;
    sweep.shifted = sweep.mean + k * LANES;
    sweep.exposure = sweep.shifted + k * LANES;
    sweep.carried = sweep.exposure + k * LANES;
    sweep.row = sweep.carried + k * LANES;
    sweep.cubed = sweep.row + size * LANES;
    sweep.at_risk = sweep.cubed + size * LANES;
    sweep.leaving = sweep.at_risk + sweep.nodes.count * size * LANES;
    sweep.failing = sweep.leaving + sweep.nodes.count * size * LANES;

    memcpy(value, sweep.nodes.spoiled, sizeof(double) * LANES);
    memset(sweep.x, 0, sizeof(double) * (size_t)(6 * k * LANES));
    memset(score, 0, sizeof(double) * (size_t)(k * LANES));
    memset(information, 0, sizeof(double) * (size_t)(k * k * LANES));
    if (model->trend) memset(model->baseline_variance, 0, sizeof(double) * (size_t)(k * k * LANES));

    for (int64_t first = 0, end; first < cohort->n; first = end) {
        for (end = first + 1; end < cohort->n && are_tied_events(cohort, first, end);) end++;
        refill_if_drained(&sweep, first);
        if (end - first > 1) {
            pass_tied_events(&sweep, first, end);
            continue;
        }
        if (cohort->event[first]) pass_event(&sweep, first);
        add_row(&sweep, first, -1.0, sweep.at_risk);
    }
}

OSV_DEFINE_LOOPS(proportional_odds) = {gene_lanes};
