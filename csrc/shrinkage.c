#include "shrinkage.h"

#include <math.h>

enum { LANES = OSV_FACTOR_LANES, BLOCK = OSV_ROTATION_BLOCK };

OSV_INLINE double soft(double value, double threshold)
{
    const double below = value < threshold ? value : threshold;
    return value - (below > -threshold ? below : -threshold);
}

static double threshold(const double *target, const double *threshold, const double *gain,
                        const double *counted, int64_t genes, double *out)
{
    double value = 0.0;
    OSV_SIMD_SUM(value)
    for (int64_t j = 0; j < genes; j++) {
        const double excess = soft(target[j], threshold[j]);
        out[j] = gain[j] * excess;
        value += counted[j] * out[j] * excess;
    }
    return value / 2;
}

static double rotated(const double *moving, const double *fixed, int64_t stride, int64_t genes, int64_t q,
                      const double *rotation, const double *threshold, const double *gain, double *slope,
                      double *bend)
{
    double value = 0.0, loading[BLOCK], active[BLOCK];
    for (int64_t l = 0; l < q; l++) {
        for (int64_t j = 0; j < genes; j++) loading[j] = fixed ? fixed[l * stride + j] : 0.0;
        /* Factors go in pairs; an odd one out is paired with itself at no weight. */
        for (int64_t k = 0; k < q; k += 2) {
            const double *first = moving + k * stride, *second = k + 1 < q ? first + stride : first;
            const double a = rotation[k * q + l], b = k + 1 < q ? rotation[(k + 1) * q + l] : 0.0;
            OSV_SIMD
            for (int64_t j = 0; j < genes; j++) loading[j] += a * first[j] + b * second[j];
        }
        OSV_SIMD_SUM(value)
        for (int64_t j = 0; j < genes; j++) {
            const double excess = soft(loading[j], threshold[j]), slope_j = gain[j];
            active[j] = fabs(loading[j]) >= threshold[j] ? slope_j : 0.0;
            loading[j] = slope_j * excess;
            value += loading[j] * excess;
        }
        for (int64_t k = 0; k < q; k += 2) {
            const double *first = moving + k * stride, *second = k + 1 < q ? first + stride : first;
            double slope_1 = 0.0, slope_2 = 0.0, bend_1 = 0.0, bend_2 = 0.0;
            OSV_SIMD_SUM(slope_1, slope_2, bend_1, bend_2)
            for (int64_t j = 0; j < genes; j++) {
                slope_1 += first[j] * loading[j];
                slope_2 += second[j] * loading[j];
                bend_1 += first[j] * first[j] * active[j];
                bend_2 += second[j] * second[j] * active[j];
            }
            slope[k * q + l] += slope_1;
            bend[k * q + l] += bend_1;
            if (k + 1 < q) {
                slope[(k + 1) * q + l] += slope_2;
                bend[(k + 1) * q + l] += bend_2;
            }
        }
    }
    return value / 2;
}

OSV_INLINE void add_entry(struct sparse_rows matrix, int64_t entry, const double *in, double *sum)
{
    const double *row = in + (int64_t)matrix.columns[entry] * LANES;
    OSV_SIMD
    for (int v = 0; v < LANES; v++) sum[v] += matrix.signs[entry] * row[v];
}

static void multiply(struct sparse_rows matrix, int64_t first, int64_t last, const double *in, double *out)
{
    for (int64_t row = first; row < last; row++) {
        double even[LANES] = {0.0}, odd[LANES] = {0.0};
        int64_t entry = matrix.starts[row];
        const int64_t end = matrix.starts[row + 1];
        for (; entry + 1 < end; entry += 2) {
            add_entry(matrix, entry, in, even);
            add_entry(matrix, entry + 1, in, odd);
        }
        if (entry < end) add_entry(matrix, entry, in, even);
        OSV_SIMD
        for (int v = 0; v < LANES; v++) out[row * LANES + v] = even[v] + odd[v];
    }
}

static void misfit(struct admm_genes genes, int64_t count, double *out)
{
    for (int64_t j = 0; j < count; j++) {
        const double limit = genes.threshold[j], gain = genes.gain[j];
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = j * LANES + v;
            const double sparse = gain * soft(genes.split[at], limit);
            out[at] = sparse + (genes.target[at] - genes.split[at]) / 2 - genes.fitted[at];
        }
    }
}

OSV_INLINE double sum_lanes(const double *lanes)
{
    double total = 0.0;
    for (int v = 0; v < LANES; v++) total += lanes[v];
    return total;
}

static double update(struct admm_genes genes, int64_t count, double pull, double relaxation)
{
    double squares[LANES] = {0.0};
    for (int64_t j = 0; j < count; j++) {
        const double limit = genes.threshold[j], gain = genes.gain[j];
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = j * LANES + v;
            const double sparse = gain * soft(genes.split[at], limit);
            const double blend = sparse + (genes.target[at] - genes.split[at]) / 2;
            const double gap = blend + pull * (genes.fitted[at] - blend) - sparse;
            genes.split[at] += relaxation * gap;
            squares[v] += gap * gap;
        }
    }
    return sum_lanes(squares);
}

static void begin_descent(int64_t sets, double ridge, const double *inverse_diagonal, const double *solution,
                          double *residual, double *direction, double *size)
{
    double squares[LANES] = {0.0};
    for (int64_t s = 0; s < sets; s++) {
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = s * LANES + v;
            residual[at] -= ridge * solution[at];
            direction[at] = inverse_diagonal[s] * residual[at];
            squares[v] += direction[at] * residual[at];
        }
    }
    for (int v = 0; v < LANES; v++) size[v] = squares[v];
}

static void descend(int64_t sets, double ridge, const double *inverse_diagonal, double *product,
                    double *solution, double *residual, double *direction, double *size)
{
    double curvature[LANES] = {0.0}, squares[LANES] = {0.0}, step[LANES], memory[LANES];
    for (int64_t s = 0; s < sets; s++) {
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = s * LANES + v;
            product[at] += ridge * direction[at];
            curvature[v] += product[at] * direction[at];
        }
    }
    for (int v = 0; v < LANES; v++) step[v] = curvature[v] > 0.0 ? size[v] / curvature[v] : 0.0;
    for (int64_t s = 0; s < sets; s++) {
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = s * LANES + v;
            solution[at] += step[v] * direction[at];
            residual[at] -= step[v] * product[at];
            squares[v] += inverse_diagonal[s] * residual[at] * residual[at];
        }
    }
    for (int v = 0; v < LANES; v++) {
        memory[v] = size[v] > 0.0 ? squares[v] / size[v] : 0.0;
        size[v] = squares[v];
    }
    for (int64_t s = 0; s < sets; s++) {
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = s * LANES + v;
            direction[at] = inverse_diagonal[s] * residual[at] + memory[v] * direction[at];
        }
    }
}

static double finish(struct admm_genes genes, int64_t count, double weight, double *out)
{
    /* At weight 1 only B = GV is feasible, so the objective is taken there. */
    const double coupling = weight < 1.0 ? weight / (1.0 - weight) : 0.0, tied = weight < 1.0 ? 0.0 : 1.0;
    double value[LANES] = {0.0};
    for (int64_t j = 0; j < count; j++) {
        const double limit = genes.threshold[j], gain = genes.gain[j], curvature = 1.0 / gain;
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            const int64_t at = j * LANES + v;
            const double sparse = gain * soft(genes.split[at], limit), gap = genes.fitted[at] - sparse;
            const double loading = sparse + tied * gap;
            value[v] += loading * (genes.target[at] - curvature * loading / 2) - limit * fabs(loading) -
                        coupling * gap * gap / 2;
            out[at] = sparse;
        }
    }
    return sum_lanes(value);
}

OSV_DEFINE_LOOPS(shrinkage) = {threshold, rotated, multiply, misfit, update, begin_descent, descend, finish};
