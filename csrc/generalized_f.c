#include "generalized_f.h"

#include <math.h>

#include "vector_math.h"

enum { NODES = 8, BLOCK = 128 };

/* Panels end where g passes FAR. Past REMOTE, differences of g are lost to rounding, and a series serves. */
#define FAR 32.0
#define REMOTE 1e6
/* Stands in for an a or b of 0. */
#define TINY 1e-60

/* Nodes, then weights: Gauss-Legendre on (0, 1), and Gauss-Laguerre with its factor exp(-x) taken out. */
static const double legendre[2][NODES] = {
    {0.019855071751231884, 0.10166676129318664, 0.2372337950418355, 0.4082826787521751,
     0.591717321247825, 0.7627662049581645, 0.8983332387068134, 0.9801449282487681},
    {0.05061426814518813, 0.11119051722668724, 0.15685332293894363, 0.181341891689181,
     0.181341891689181, 0.15685332293894363, 0.11119051722668724, 0.05061426814518813},
};
static const double laguerre[2][NODES] = {
    {0.170279632305101, 0.9037017767993799, 2.2510866298661307, 4.266700170287659,
     7.0459054023934655, 10.758516010180996, 15.740678641278004, 22.863131736889265},
    {0.43772341049291136, 1.0338693476655976, 1.6697097656587758, 2.3769247017585995,
     3.2085409133479263, 4.268575510825132, 5.818083368671922, 8.906226215292211},
};

struct shape {
    double a, b, per_a, per_b, per_sum;
};

OSV_INLINE struct shape shape_of(double a, double b)
{
    return (struct shape){a, b, 1.0 / a, 1.0 / b, 1.0 / (a + b)};
}

/* g and its first two derivatives. Where an exponential would overflow, g is a straight line. */
OSV_INLINE double exponent(double a, double b, double per_a, double per_b, double per_sum, double w,
                           double *slope, double *bend)
{
    const double below = w < 500.0 * per_a ? w : 500.0 * per_a;
    const double inside = below > -500.0 * per_b ? below : -500.0 * per_b;
    const double up = osv_exp_excess(a * inside), down = osv_exp_excess(-b * inside);
    const double excess = (b * up + a * down) * per_sum;
    /* exp(x) - 1 is the excess plus x, until x is so low that the 1 is lost in that sum. */
    const double rise = a * inside < -40.0 ? -1.0 : up + a * inside;
    const double fall = b * inside > 40.0 ? -1.0 : down - b * inside;
    *slope = (rise - fall) * per_sum / (1.0 + excess);
    *bend = fabs((1.0 + a * *slope) * (1.0 - b * *slope));
    return osv_log1p(excess) * (per_a * per_b) + (w - inside) * (w > 0.0 ? per_b : -per_a);
}

static void exponents(struct shape s, const double *w, int64_t n, double *g, double *slope, double *bend)
{
    OSV_SIMD
    for (int64_t i = 0; i < n; i++)
        g[i] = exponent(s.a, s.b, s.per_a, s.per_b, s.per_sum, w[i], slope + i, bend + i);
}

/* For each of up to BLOCK intervals, which start at `from` and have the signed length `span` (or, if `far`,
 * decay over it): the integrals of exp(offset - g) and of that times the distance from `from`. */
static void integrate(struct shape s, const double *from, const double *span, const double *far,
                      const double *offset, int64_t n, double *area, double *moment)
{
    for (int64_t i = 0; i < n; i++) area[i] = moment[i] = 0.0;
    for (int k = 0; k < NODES; k++) {
        const double near_node = legendre[0][k], near_weight = legendre[1][k];
        const double far_node = laguerre[0][k], far_weight = laguerre[1][k];
        double distance[BLOCK], level[BLOCK], slope[BLOCK], bend[BLOCK];
        OSV_SIMD
        for (int64_t i = 0; i < n; i++) {
            distance[i] = span[i] * (far[i] > 0.0 ? far_node : near_node);
            const double w = from[i] + distance[i];
            level[i] = offset[i] - exponent(s.a, s.b, s.per_a, s.per_b, s.per_sum, w, slope + i, bend + i);
        }
        OSV_SIMD
        for (int64_t i = 0; i < n; i++) {
            const double weight = fabs(span[i]) * (far[i] > 0.0 ? far_weight : near_weight);
            const double term = weight * osv_exp(level[i] < 1.0 ? level[i] : 1.0);
            area[i] += term;
            moment[i] += term * distance[i];
        }
    }
}

static void prepare_side(double a, double b, struct genf_side *side)
{
    const struct shape s = shape_of(a, b);
    /* g has complex singularities pi / (a + b) from here, so panels must be short near it. */
    const double corner = a > b ? log(a / b) * s.per_sum : 0.0;
    double span[BLOCK], far[BLOCK] = {0.0}, offset[BLOCK] = {0.0}, w = 0.0, slope, bend;
    int64_t last = 0;
    for (;; last++) {
        side->knot[last] = w;
        if (exponent(a, b, s.per_a, s.per_b, s.per_sum, w, &slope, &bend) > FAR || last == OSV_GENF_KNOTS - 1)
            break;
        span[last] =
            fmin(1.5 * s.per_sum + 0.5 * fmax(w - corner, 0.0), 1.0 / (0.25 * slope + 0.8 * sqrt(bend)));
        w += span[last];
    }
    span[last] = 1.0 / slope;
    far[last] = 1.0;
    side->a = a;
    side->b = b;
    side->count = last + 1;
    integrate(s, side->knot, span, far, offset, side->count, side->area, side->moment);
    double area = 0.0, moment = 0.0;
    for (int64_t k = last; k >= 0; k--) {
        side->moment[k] = moment += side->moment[k] + side->knot[k] * side->area[k];
        side->area[k] = area += side->area[k];
    }
}

static void prepare(double Q, double P, struct genf_law *law)
{
    const double larger =
        fmax((sqrt(Q * Q + 2.0 * P) + fabs(Q)) / 2.0, TINY), smaller = fmax(P / (2.0 * larger), TINY);
    const double a = Q < 0.0 ? smaller : larger, b = Q < 0.0 ? larger : smaller;
    prepare_side(a, b, &law->right);
    prepare_side(b, a, &law->left);
    law->total = law->right.area[0] + law->left.area[0];
}

static void density(const struct genf_law *law, const double *w, int64_t n, double *value, double *slope,
                    double *bend)
{
    const double log_total = log(law->total);
    exponents(shape_of(law->right.a, law->right.b), w, n, value, slope, bend);
    for (int64_t i = 0; i < n; i++) value[i] += log_total;
}

/* The last knot at or below a distance from the mode. */
static int64_t panel_of(const struct genf_side *side, double distance)
{
    int64_t panel = 0;
    for (int64_t left = side->count; left > 1; left -= left / 2)
        panel += side->knot[panel + left / 2] <= distance ? left / 2 : 0;
    return panel;
}

/* Each point's tail is integrated away from the mode, so that both tails keep their relative accuracy. */
static void survival_block(const struct genf_law *law, const double *w, int64_t n, double *value,
                           double *slope, double *bend, double *mean)
{
    const struct shape s = shape_of(law->right.a, law->right.b);
    const double total = law->total, whole_moment = law->right.moment[0] - law->left.moment[0];
    double g[BLOCK], span[BLOCK], far[BLOCK], area[BLOCK], moment[BLOCK];
    double outer_area[BLOCK], outer_moment[BLOCK];
    exponents(s, w, n, g, slope, bend);
    for (int64_t i = 0; i < n; i++) {
        const struct genf_side *side = w[i] < 0.0 ? &law->left : &law->right;
        const int64_t next = panel_of(side, fabs(w[i])) + 1, is_far = next == side->count;
        far[i] = (double)is_far;
        span[i] = is_far ? 1.0 / slope[i] : copysign(side->knot[next], w[i] + 0.0) - w[i];
        outer_area[i] = is_far ? 0.0 : side->area[next];
        outer_moment[i] = is_far ? 0.0 : side->moment[next];
    }
    integrate(s, w, span, far, g, n, area, moment);
    OSV_SIMD
    for (int64_t i = 0; i < n; i++) {
        /* `ratio` is the tail over the density, and `reach` the tail's mean less w. */
        const double height = osv_exp(-g[i]), per_height = far[i] > 0.0 ? 0.0 : 1.0 / height;
        const double curving = bend[i] * span[i] * span[i];
        const double ratio =
            g[i] > REMOTE ? fabs(span[i]) * (1.0 - curving) : area[i] + outer_area[i] * per_height;
        const double outer = (w[i] < 0.0 ? -outer_moment[i] : outer_moment[i]) - w[i] * outer_area[i];
        const double reach =
            g[i] > REMOTE ? span[i] * (1.0 - 2.0 * curving) : (moment[i] + outer * per_height) / ratio;
        const double tail = ratio * height, rest = total - tail;
        const double hazard = w[i] < 0.0 ? height / rest : 1.0 / ratio;
        const double rise = g[i] > REMOTE && w[i] > 0.0 ? bend[i] : hazard * (hazard - slope[i]);
        value[i] = w[i] < 0.0 ? -osv_log1p(-tail / total) : g[i] - osv_log(ratio / total);
        slope[i] = hazard;
        bend[i] = rise > 0.0 ? rise : 0.0;
        moment[i] = w[i] < 0.0 ? (whole_moment - tail * (w[i] + reach)) / rest : w[i] + reach;
    }
    if (mean) memcpy(mean, moment, (size_t)n * sizeof *mean);
}

static void survival(const struct genf_law *law, const double *w, int64_t n, double *value, double *slope,
                     double *bend, double *mean)
{
    for (int64_t i = 0; i < n; i += BLOCK) {
        const int64_t count = n - i < BLOCK ? n - i : BLOCK;
        survival_block(law, w + i, count, value + i, slope + i, bend + i, mean ? mean + i : 0);
    }
}

OSV_INLINE double dot(const double *first, const double *second, int64_t n)
{
    double sum = 0.0;
    OSV_SIMD_SUM(sum)
    for (int64_t i = 0; i < n; i++) sum += first[i] * second[i];
    return sum;
}

static double add_patients(const struct genf_law *law, int events, const double *log_time,
                           const double *weight, const double *columns, int64_t stride, int64_t n, int64_t d,
                           const double *coef, double scale, double *gradient, double *hessian)
{
    const double per_scale = 1.0 / scale;
    double loss = 0.0;
    for (int64_t first = 0; first < n; first += BLOCK) {
        const int64_t count = n - first < BLOCK ? n - first : BLOCK;
        const double *x = columns + first;
        double w[BLOCK], value[BLOCK], slope[BLOCK], bend[BLOCK], mixed[BLOCK];
        for (int64_t i = 0; i < count; i++) w[i] = log_time[first + i];
        for (int64_t j = 0; j < d; j++)
            for (int64_t i = 0; i < count; i++) w[i] -= coef[j] * x[j * stride + i];
        for (int64_t i = 0; i < count; i++) w[i] *= per_scale;
        if (events) density(law, w, count, value, slope, bend);
        else survival_block(law, w, count, value, slope, bend, 0);
        loss += dot(value, weight + first, count);
        for (int64_t i = 0; i < count; i++) {
            slope[i] *= weight[first + i];
            bend[i] *= weight[first + i];
            mixed[i] = slope[i] + bend[i] * w[i];
        }
        for (int64_t j = 0; j < d; j++) gradient[j] -= dot(slope, x + j * stride, count) * per_scale;
        gradient[d] -= dot(slope, w, count);
        if (!hessian) continue;
        for (int64_t j = 0; j < d; j++) {
            for (int64_t i = 0; i < count; i++)
                value[i] = bend[i] * x[j * stride + i] * (per_scale * per_scale);
            for (int64_t k = 0; k <= j; k++) hessian[j * (d + 1) + k] += dot(value, x + k * stride, count);
            hessian[d * (d + 1) + j] += dot(mixed, x + j * stride, count) * per_scale;
        }
        hessian[d * (d + 1) + d] += dot(mixed, w, count);
    }
    return loss;
}

OSV_DEFINE_LOOPS(generalized_f) = {prepare, density, survival, add_patients};
