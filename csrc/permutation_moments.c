#include "permutation_moments.h"

#include <string.h>

enum { LANES = OSV_LANES };

OSV_INLINE void project_out(const double *restrict direction, int64_t first, int64_t end, double *restrict batch)
{
    double overlap[LANES] = {0}, squares = 0.0;
    for (int64_t i = first; i < end; i++) {
        squares += direction[i] * direction[i];
        OSV_EACH_LANE(LANES) overlap[l] += direction[i] * batch[i * LANES + l];
    }
    OSV_EACH_LANE(LANES) overlap[l] /= squares;
    for (int64_t i = first; i < end; i++) {
        OSV_EACH_LANE(LANES) batch[i * LANES + l] -= direction[i] * overlap[l];
    }
}

OSV_INLINE void add_surplus(const double *restrict excess, int64_t first, int64_t end, const double *restrict batch,
                            const double *restrict squares, struct score_cumulants *restrict result)
{
    const double share = 1.0 / (double)(end - first);
    for (int64_t i = first; i < end; i++) {
        OSV_EACH_LANE(LANES) {
            const double value = batch[i * LANES + l], term = (value * value - share * squares[l]) * excess[i];
            result->surplus[l] += term;
            result->surplus_variance[l] += term * term;
        }
    }
}

static void gene_lanes(
    const struct permuted_residuals *null, double *restrict batch, struct score_cumulants *restrict result)
{
    for (int64_t i = 0; i < null->n; i++) {
        const double spread = null->spread[i];
        OSV_EACH_LANE(LANES) batch[i * LANES + l] *= spread;
    }
    for (int64_t a = 0; a < null->terms; a++) project_out(null->basis + a * null->n, 0, null->n, batch);

    memset(result, 0, sizeof *result);
    for (int64_t group = 0, first = 0; group < null->groups; first = null->ends[group++]) {
        const double *factor = null->factors + group * OSV_CUMULANT_FACTORS;
        double score[LANES] = {0}, squares[LANES] = {0}, cubes[LANES] = {0}, fourths[LANES] = {0};
        project_out(null->spread, first, null->ends[group], batch);
        for (int64_t i = first; i < null->ends[group]; i++) {
            const double residual = null->residual[i];
            OSV_EACH_LANE(LANES) {
                const double value = batch[i * LANES + l], square = value * value;
                score[l] += value * residual;
                squares[l] += square;
                cubes[l] += square * value;
                fourths[l] += square * square;
            }
        }
        add_surplus(null->excess, first, null->ends[group], batch, squares, result);
        OSV_EACH_LANE(LANES) {
            result->score[l] += score[l];
            result->second[l] += factor[0] * squares[l];
            result->third[l] += factor[1] * cubes[l];
            result->fourth[l] += factor[2] * fourths[l] + factor[3] * squares[l] * squares[l];
        }
    }
}

OSV_DEFINE_LOOPS(permutation_moments) = {gene_lanes};
