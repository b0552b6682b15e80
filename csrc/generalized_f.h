/* The standard generalized F law in Prentice's form (Q, P), with all its limits in one formula.
 *
 * With a - b = Q and a b = P / 2, the density is exp(-g(w)) / total, where
 *     g(w) = log[(a exp(-b w) + b exp(a w)) / (a + b)] / (a b).
 * It is log-concave with its mode at 0. Tail areas, tail means and the total all come from one Gaussian
 * quadrature of it, so nothing cancels as Q or P goes to 0, as it does in the incomplete beta function.
 */
#ifndef OSV_GENERALIZED_F_H
#define OSV_GENERALIZED_F_H

#include "variant.h"

enum { OSV_GENF_KNOTS = 128 };

/* The side w >= 0 of exp(-g), cut into panels. The other side is the same with a and b exchanged. */
struct genf_side {
    double a, b;
    int64_t count;
    /* The integrals of exp(-g) and of w exp(-g) beyond each knot. */
    double knot[OSV_GENF_KNOTS], area[OSV_GENF_KNOTS], moment[OSV_GENF_KNOTS];
};

struct genf_law {
    struct genf_side right, left;
    double total;
};

/* Each function of points writes minus a logarithm, and its first and second derivatives in w. */
struct generalized_f_loops {
    /* For |Q| up to 1e4 and P from 0 to 1e8. */
    void (*prepare)(double Q, double P, struct genf_law *law);
    void (*density)(const struct genf_law *law, const double *w, int64_t n, double *value, double *slope,
                    double *bend);
    /* `mean`, unless null, gets E[W | W > w]. */
    void (*survival)(const struct genf_law *law, const double *w, int64_t n, double *value, double *slope,
                     double *bend, double *mean);
    /* Adds the weighted terms of n patients, all events or all censored, to minus the log-likelihood of
     * W = (log_time - columns' coef) / scale, which it returns, and to its derivatives in (coef, log scale).
     * The d columns lie `stride` apart. `hessian`, (d + 1) x (d + 1), may be null; its lower half is used. */
    double (*add_patients)(const struct genf_law *law, int events, const double *log_time,
                           const double *weight, const double *columns, int64_t stride, int64_t n, int64_t d,
                           const double *coef, double scale, double *gradient, double *hessian);
};

OSV_DECLARE_LOOPS(generalized_f)

#endif
