#include "secular.h"

#include <math.h>

enum { LANES = 8, MAX_STEPS = 120 };

/* Steps converge cubically, so one this small leaves an error of 1e-15. */
static const double LAST_STEP = 1e-5;

/* Poles are taken in pairs, which halves the divisions. An odd one out gets a weightless partner. */
static void pad_poles(double *poles, double *weights, int64_t count)
{
    poles[count] = -poles[0];
    weights[count] = 0.0;
}

/* The sums of weight / (pole - x)^k for k = 1, 2, 3 at LANES points, without each point's own origin. */
OSV_INLINE void sum_other_poles(const double *poles, const double *weights, int64_t count, const double *origin,
                                const double *offset, double *first, double *second, double *third)
{
    double sum1[LANES] = {0}, sum2[LANES] = {0}, sum3[LANES] = {0};
    for (int64_t j = 0; j < count; j += 2) {
        const double pole_a = poles[j], pole_b = poles[j + 1], weight_a = weights[j], weight_b = weights[j + 1];
        OSV_SIMD
        for (int k = 0; k < LANES; k++) {
            const double a = (pole_a - origin[k]) - offset[k], b = (pole_b - origin[k]) - offset[k];
            const double both = 1.0 / (a * b), over_a = both * b, over_b = both * a;
            const double term_a = (pole_a == origin[k] ? 0.0 : weight_a) * over_a;
            const double term_b = (pole_b == origin[k] ? 0.0 : weight_b) * over_b;
            const double slope_a = term_a * over_a, slope_b = term_b * over_b;
            sum1[k] += term_a + term_b;
            sum2[k] += slope_a + slope_b;
            sum3[k] += slope_a * over_a + slope_b * over_b;
        }
    }
    OSV_SIMD
    for (int k = 0; k < LANES; k++) {
        first[k] = sum1[k];
        second[k] = sum2[k];
        third[k] = sum3[k];
    }
}

/* The root of a model that keeps the origin's term exactly and fits one pole to the sums of the rest. */
OSV_INLINE double next_offset(double offset, double weight, double first, double second, double third)
{
    const double bend = third / second, square = second - first * bend;
    const double linear = first - square * offset + weight * bend, constant = weight * (1.0 + bend * offset);
    const double root = copysign(sqrt(fabs(linear * linear + 4.0 * square * constant)), offset);
    const int same_sign = linear * offset > 0.0;
    return (same_sign ? 2.0 * constant : root - linear) / (same_sign ? linear + root : 2.0 * square);
}

/* Roots that have not converged, packed to the front so that the lanes stay full. */
struct pending {
    double *root, *origin, *offset, *weight, *low, *high, *first, *second, *third, *next;
};

static void evaluate(const double *poles, const double *weights, int64_t count, struct pending at, int64_t n)
{
    for (int64_t m = n; m % LANES; m++) {
        at.origin[m] = at.origin[0];
        at.offset[m] = at.offset[0];
    }
    for (int64_t m = 0; m < n; m += LANES)
        sum_other_poles(poles, weights, count, at.origin + m, at.offset + m, at.first + m, at.second + m,
                        at.third + m);
}

/* Evaluates midway between the poles, and measures each root from the pole whose half holds it. */
static void start(const double *poles, const double *weights, int64_t count, struct pending at)
{
    for (int64_t m = 0; m < count - 1; m++) {
        at.root[m] = (double)m;
        at.origin[m] = poles[m + 1];
        at.offset[m] = (poles[m] - poles[m + 1]) / 2;
    }
    evaluate(poles, weights, count, at, count - 1);
    OSV_SIMD
    for (int64_t m = 0; m < count - 1; m++) {
        const double half = at.offset[m], over = 1.0 / half, above = weights[m], below = weights[m + 1];
        const double upper_pole = poles[m], lower_pole = poles[m + 1];
        const double upper = at.first[m] < below * over ? 1.0 : 0.0;
        at.first[m] -= upper * (above + below) * over;
        at.second[m] -= upper * (above - below) * over * over;
        at.third[m] -= upper * (above + below) * over * over * over;
        at.origin[m] = upper > 0.0 ? upper_pole : lower_pole;
        at.weight[m] = upper > 0.0 ? above : below;
        at.offset[m] = half - 2.0 * upper * half;
        at.low[m] = -upper * half;
        at.high[m] = half - upper * half;
    }
}

/* Narrows each bracket and proposes the next offset, by bisection where the model's root lies outside. */
static void step(struct pending at, int64_t n)
{
    OSV_SIMD
    for (int64_t m = 0; m < n; m++) {
        const double offset = at.offset[m], old_low = at.low[m], old_high = at.high[m];
        const int root_is_above = at.first[m] < at.weight[m] / offset;
        const double low = root_is_above ? offset : old_low, high = root_is_above ? old_high : offset;
        const double next = next_offset(offset, at.weight[m], at.first[m], at.second[m], at.third[m]);
        const int last = fabs(next - offset) <= LAST_STEP * fabs(offset);
        const int sound = last | ((next > low) & (next < high));
        at.next[m] = sound ? next : (low + high) / 2;
        at.low[m] = last ? next : low;
        at.high[m] = last ? next : high;
    }
}

static void solve(double *poles, double *weights, int64_t count, double *origin, double *offset, double *work)
{
    const int64_t size = count + SECULAR_PADDING;
    const struct pending at = {work,            work + size,     work + 2 * size, work + 3 * size,
                               work + 4 * size, work + 5 * size, work + 6 * size, work + 7 * size,
                               work + 8 * size, work + 9 * size};
    int64_t n = count - 1;
    pad_poles(poles, weights, count);
    start(poles, weights, count, at);
    for (int steps = 0; n > 0 && steps < MAX_STEPS; steps++) {
        if (steps) evaluate(poles, weights, count, at, n);
        step(at, n);
        int64_t kept = 0;
        for (int64_t m = 0; m < n; m++) {
            const int64_t root = (int64_t)at.root[m];
            const int open = at.high[m] - at.low[m] > 1e-15 * fabs(at.next[m]);
            origin[root] = at.origin[kept] = at.origin[m];
            offset[root] = at.offset[kept] = at.next[m];
            at.root[kept] = at.root[m];
            at.weight[kept] = at.weight[m];
            at.low[kept] = at.low[m];
            at.high[kept] = at.high[m];
            kept += open;
        }
        n = kept;
    }
    for (int64_t m = count - 1; m % LANES; m++) {
        origin[m] = origin[0];
        offset[m] = offset[0];
    }
}

static void project(double *poles, double *weights, double *numerators, int64_t count, const double *origin,
                    const double *offset, double *sums, double *norms)
{
    pad_poles(poles, weights, count);
    numerators[count] = 0.0;
    for (int64_t m = 0; m < count - 1; m += LANES) {
        double sum[LANES] = {0}, squares[LANES] = {0};
        for (int64_t j = 0; j < count; j += 2) {
            const double pole_a = poles[j], pole_b = poles[j + 1], weight_a = weights[j], weight_b = weights[j + 1];
            const double numerator_a = numerators[j], numerator_b = numerators[j + 1];
            OSV_SIMD
            for (int k = 0; k < LANES; k++) {
                const double a = (pole_a - origin[m + k]) - offset[m + k];
                const double b = (pole_b - origin[m + k]) - offset[m + k];
                const double both = 1.0 / (a * b), over_a = both * b, over_b = both * a;
                sum[k] += numerator_a * over_a + numerator_b * over_b;
                squares[k] += weight_a * over_a * over_a + weight_b * over_b * over_b;
            }
        }
        OSV_SIMD
        for (int k = 0; k < LANES; k++) {
            sums[m + k] = sum[k];
            norms[m + k] = sqrt(squares[k]);
        }
    }
}

OSV_DEFINE_LOOPS(secular) = {solve, project};
