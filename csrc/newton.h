/* Newton's method with step halving, for one problem or for several side by side.
 *
 * Problems that share a size run in `lanes`: the lane is the last, contiguous axis of every array, so an
 * objective can vectorise across them. With one lane the arrays are ordinary vectors and matrices.
 * Scale the parameters so that a change of 1 is a sizeable one.
 */
#ifndef OSV_NEWTON_H
#define OSV_NEWTON_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "variant.h"

/* Overwrites the lower triangle with its Cholesky factor. A column that the earlier ones determine, or
 * whose pivot is at most `least_pivot`, is left out: its diagonal becomes 0. */
static inline void osv_cholesky(double *matrix, int64_t k, double least_pivot)
{
    for (int64_t a = 0; a < k; a++) {
        double *row = matrix + a * k, pivot = row[a];
        for (int64_t b = 0; b < a; b++) {
            const double *above = matrix + b * k;
            double entry = row[b];
            for (int64_t c = 0; c < b; c++) entry -= row[c] * above[c];
            row[b] = above[b] > 0.0 ? entry / above[b] : 0.0;
            pivot -= row[b] * row[b];
        }
        row[a] = pivot > least_pivot && pivot > 1e-11 * row[a] ? sqrt(pivot) : 0.0;
    }
}

/* Solves in place; the columns that were left out get 0. */
static inline void osv_cholesky_solve(const double *factor, int64_t k, double *vector)
{
    for (int64_t a = 0; a < k; a++) {
        double entry = vector[a];
        for (int64_t b = 0; b < a; b++) entry -= factor[a * k + b] * vector[b];
        vector[a] = factor[a * k + a] > 0.0 ? entry / factor[a * k + a] : 0.0;
    }
    for (int64_t a = k - 1; a >= 0; a--) {
        vector[a] = factor[a * k + a] > 0.0 ? vector[a] / factor[a * k + a] : 0.0;
        for (int64_t b = 0; b < a; b++) vector[b] -= factor[a * k + b] * vector[a];
    }
}

/* At point[k][lanes], fills value[lanes] (NaN where undefined), its gradient score[k][lanes], and the lower
 * triangle of information[k][k][lanes]: minus the Hessian, or a positive definite stand-in for it. */
typedef void (*osv_objective)(void *context, const double *point, double *value, double *score, double *information);

struct osv_newton {
    osv_objective objective;
    void *context;
    int64_t k, lanes, max_evaluations;
    double tolerance;   /* on score' information^-1 score: the squared distance left, in standard errors */
    double least_pivot; /* information below this is rounding error */
};

/* The inverse information. A parameter that was left out, or is still striding although the objective has
 * levelled off (its maximum is at infinity), gets an infinite variance. */
static inline void osv_newton_covariance(const double *factor, const double *step, int64_t k, double *covariance)
{
    for (int64_t a = 0; a < k; a++) {
        double *row = covariance + a * k;
        for (int64_t b = 0; b < k; b++) row[b] = a == b;
        osv_cholesky_solve(factor, k, row);
        if (factor[a * k + a] == 0.0 || fabs(step[a]) > 0.01) row[a] = INFINITY;
    }
}

/* Maximises from point[k][lanes], which ends as the best point found, with its value[lanes].
 * covariance[lanes][k][k] is written for the lanes that converged. Returns -1 if memory ran out, else 0. */
static inline int osv_maximise(
    const struct osv_newton *problem, double *point, double *value, double *covariance, uint8_t *converged)
{
    const int64_t k = problem->k, lanes = problem->lanes;
    double *trial = malloc(sizeof(double) * (size_t)((k * k + 3 * k + 1) * lanes + k * k));
    if (!trial) return -1;
    double *trial_value = trial + k * lanes, *score = trial_value + lanes, *steps = score + k * lanes;
    double *information = steps + k * lanes, *factor = information + k * k * lanes;
    int64_t running = lanes;

    memcpy(trial, point, sizeof(double) * (size_t)(k * lanes));
    memset(steps, 0, sizeof(double) * (size_t)(k * lanes));
    memset(converged, 0, (size_t)lanes);
    for (int64_t lane = 0; lane < lanes; lane++) value[lane] = -INFINITY;

    for (int64_t evaluation = 0; running && evaluation < problem->max_evaluations; evaluation++) {
        problem->objective(problem->context, trial, trial_value, score, information);
        for (int64_t lane = 0; lane < lanes; lane++) {
            if (converged[lane]) continue;
            double *step = steps + lane * k, shrink = 0.5;
            if (trial_value[lane] >= value[lane] - 1e-11 * (1.0 + fabs(value[lane]))) {
                double decrement = 0.0, longest = 0.0, reach = 4.0;
                value[lane] = trial_value[lane];
                for (int64_t a = 0; a < k; a++) {
                    point[a * lanes + lane] = trial[a * lanes + lane];
                    step[a] = score[a * lanes + lane];
                    for (int64_t b = 0; b <= a; b++) factor[a * k + b] = information[(a * k + b) * lanes + lane];
                }
                osv_cholesky(factor, k, problem->least_pivot);
                osv_cholesky_solve(factor, k, step);
                for (int64_t a = 0; a < k; a++) {
                    decrement += step[a] * score[a * lanes + lane];
                    if (fabs(step[a]) > longest) longest = fabs(step[a]);
                    if (fabs(point[a * lanes + lane]) > reach) reach = fabs(point[a * lanes + lane]);
                }
                shrink = longest > reach ? reach / longest : 1.0;
                if (decrement <= problem->tolerance) {
                    osv_newton_covariance(factor, step, k, covariance + lane * k * k);
                    for (int64_t a = 0; a < k; a++) point[a * lanes + lane] += shrink * step[a];
                    value[lane] += decrement / 2;
                    converged[lane] = 1;
                    running--;
                    continue;
                }
            }
            for (int64_t a = 0; a < k; a++) {
                step[a] *= shrink;
                trial[a * lanes + lane] = point[a * lanes + lane] + step[a];
            }
        }
    }
    free(trial);
    return 0;
}

#endif
