/* K components span d r, d^2 r, ..., d^K r, for the response r and the powered eigenvalues d.
 *
 * At large powers d covers hundreds of orders of magnitude, and the usual recurrence loses its small
 * entries to rounding in the large ones. Newton's basis spans the same spaces without cancellation:
 * each vector is the one before times (d - d_pivot), the pivot being that vector's largest entry.
 */
#include "continuum.h"

#include <math.h>

#include "vector_math.h"

enum { LANES = 8 };

/* A response coordinate this far below the whole is rounding, which a large power would magnify. */
static const double NEGLIGIBLE = 1e-14;
/* Powered eigenvalues below the exponential of this are carried as logarithms. */
static const double LOWEST_LOG = -550.0;

static double dot(const double *a, const double *b, int64_t n)
{
    double lanes[LANES] = {0}, rest = 0.0;
    int64_t j = 0;
    for (; j + LANES <= n; j += LANES) {
        OSV_SIMD
        for (int k = 0; k < LANES; k++) lanes[k] += a[j + k] * b[j + k];
    }
    for (; j < n; j++) rest += a[j] * b[j];
    return rest + (((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7])));
}

static int64_t largest_entry(const double *values, int64_t n)
{
    double lanes[LANES] = {0}, largest = 0.0;
    int64_t j = 0;
    for (; j + LANES <= n; j += LANES) {
        OSV_SIMD
        for (int k = 0; k < LANES; k++) lanes[k] = fabs(values[j + k]) > lanes[k] ? fabs(values[j + k]) : lanes[k];
    }
    for (; j < n; j++) largest = fabs(values[j]) > largest ? fabs(values[j]) : largest;
    for (int k = 0; k < LANES; k++) largest = lanes[k] > largest ? lanes[k] : largest;
    for (j = 0; j < n - 1 && fabs(values[j]) != largest;) j++;
    return j;
}

static void log_spectrum(const double *eigenvalues, int64_t n, double tie, double *logs)
{
    const double scale = 1.0 / eigenvalues[0];
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) logs[j] = osv_log(eigenvalues[j] * scale);
    for (int64_t j = 1, leader = 0; j < n; j++) {
        if (eigenvalues[leader] - eigenvalues[j] <= tie) logs[j] = logs[leader];
        else leader = j;
    }
}

/* Each function below writes up to `count` basis vectors, and returns how many there are. */

static int64_t newton_basis(const double *logs, const double *response, int64_t n, double power, int64_t count,
                            double *rows, double *powered)
{
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) {
        powered[j] = osv_exp(power * logs[j]);
        rows[j] = powered[j] * response[j];
    }
    for (int64_t k = 0; k < count; k++) {
        double *row = rows + k * n;
        const int64_t pivot = largest_entry(row, n);
        if (fabs(row[pivot]) < 1e-300) return k;
        const double scale = 1.0 / row[pivot], node = powered[pivot];
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) row[j] *= scale;
        if (k + 1 == count) break;
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) row[n + j] = row[j] * (powered[j] - node);
    }
    return count;
}

/* Entry j is factor_j * exp(power * level_j), so that nothing underflows. */
static int64_t newton_basis_in_logs(const double *logs, const double *response, int64_t n, double power,
                                    int64_t count, double *rows, double *level, double *factor)
{
    for (int64_t j = 0; j < n; j++) {
        level[j] = logs[j];
        factor[j] = response[j];
    }
    for (int64_t k = 0; k < count; k++) {
        double *row = rows + k * n, top = -INFINITY;
        for (int64_t j = 0; j < n; j++) top = factor[j] != 0.0 && level[j] > top ? level[j] : top;
        if (isinf(top)) return k;
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) row[j] = factor[j] * osv_exp(level[j] < top ? power * (level[j] - top) : 0.0);
        const int64_t pivot = largest_entry(row, n);
        const double scale = 1.0 / row[pivot], node = logs[pivot];
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) {
            const double gap = logs[j] - node;
            row[j] *= scale;
            level[j] += gap > 0.0 ? gap : 0.0;
            factor[j] *= copysign(1.0 - osv_exp(-power * fabs(gap)), gap);
        }
    }
    return count;
}

/* Principal components. Tied eigenvalues make one component, as they do at every finite power. */
static int64_t principal_basis(const double *logs, const double *response, int64_t n, int64_t count, double *rows)
{
    int64_t k = 0;
    for (int64_t first = 0, end; first < n && k < count; first = end, k++) {
        double *row = rows + k * n;
        memset(row, 0, (size_t)n * sizeof *row);
        for (end = first; end < n && logs[end] == logs[first]; end++) row[end] = response[end];
        if (row[first + largest_entry(row + first, end - first)] == 0.0) row[first] = 1.0;
    }
    return k;
}

static void components(const double *logs, const double *response, int64_t n, double power, int64_t count,
                       double *rows, double *coefficients, double *work)
{
    const double size = fabs(response[largest_entry(response, n)]), shrink = size > 1e-300 ? 1.0 / size : 0.0;
    double *cleaned = work;
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) cleaned[j] = fabs(response[j] * shrink) > NEGLIGIBLE ? response[j] * shrink : 0.0;

    int64_t found;
    if (isinf(power)) found = principal_basis(logs, cleaned, n, count, rows);
    else if (power * logs[n - 1] > LOWEST_LOG) found = newton_basis(logs, cleaned, n, power, count, rows, work + n);
    else found = newton_basis_in_logs(logs, cleaned, n, power, count, rows, work + n, work + 2 * n);

    /* The basis is triangular with its largest entries on the diagonal: one Gram-Schmidt pass is enough. */
    for (int64_t k = 0; k < found; k++) {
        double *row = rows + k * n;
        const double along = dot(row, response, n), scale = copysign(1.0 / sqrt(dot(row, row, n)), along);
        coefficients[k] = along * scale;
        OSV_SIMD
        for (int64_t j = 0; j < n; j++) row[j] *= scale;
        for (double *later = row + n; later < rows + found * n; later += n) {
            const double overlap = dot(row, later, n);
            OSV_SIMD
            for (int64_t j = 0; j < n; j++) later[j] -= overlap * row[j];
        }
    }
    memset(rows + found * n, 0, (size_t)((count - found) * n) * sizeof *rows);
    memset(coefficients + found, 0, (size_t)(count - found) * sizeof *coefficients);
}

OSV_DEFINE_LOOPS(continuum) = {log_spectrum, components, dot};
