#include "products.h"

/* Tiles are sized to fill the vector registers. */
#if defined(__AVX512F__)
enum { LANES = 16, FACTORS = 8, PANEL = 8 };
#elif defined(__AVX2__)
enum { LANES = 8, FACTORS = 4, PANEL = 4 };
#else
enum { LANES = 4, FACTORS = 4, PANEL = 4 };
#endif
enum { PATIENTS = 3, AHEAD = 256 };

static void pack(const double *values, int64_t step, int64_t genes, const double *mean, const double *scale,
                 float *out)
{
    /* Only a new patient can be this far out; the limit keeps their value finite. */
    const double limit = 1e30, rounder = 0x1.8p31;
    OSV_SIMD
    for (int64_t j = 0; j < genes; j++) {
        double value = (values[j * step] - mean[j]) * scale[j];
        value = value < limit ? value : limit;
        value = value > -limit ? value : -limit;
        out[j] = (float)((value + rounder) - rounder);
    }
}

static double sum_squares(const float *row, int64_t genes)
{
    double total = 0.0;
    OSV_SIMD_SUM(total)
    for (int64_t j = 0; j < genes; j++) total += (double)row[j] * row[j];
    return total;
}

OSV_INLINE void moment_panel(const float *x, const int64_t *rows, const double *weights, int patients,
                             int64_t genes, double *sum, double *squares)
{
    OSV_SIMD
    for (int64_t j = 0; j < genes; j++) {
        double first = sum[j], second = squares[j];
        OSV_UNROLL
        for (int i = 0; i < patients; i++) {
            const double value = x[rows[i] + j], weighted = weights[i] * value;
            first += weighted;
            second += weighted * value;
        }
        sum[j] = first;
        squares[j] = second;
    }
}

static void add_moments(const float *x, const int64_t *rows, const double *weights, int64_t n, int64_t genes,
                        double *sum, double *squares)
{
    int64_t i = 0;
    for (; i + PANEL <= n; i += PANEL) moment_panel(x, rows + i, weights + i, PANEL, genes, sum, squares);
    for (; i < n; i++) moment_panel(x, rows + i, weights + i, 1, genes, sum, squares);
}

static void add_exact_scores(const float *row, int64_t genes, const double *loadings, int64_t stride,
                             int64_t q, double *scores)
{
    for (int64_t l = 0; l < q; l += 4) {
        const double *b[4];
        for (int k = 0; k < 4; k++) b[k] = loadings + (l + k < q ? l + k : l) * stride;
        double first = 0.0, second = 0.0, third = 0.0, fourth = 0.0;
        OSV_SIMD_SUM(first, second, third, fourth)
        for (int64_t j = 0; j < genes; j++) {
            first += row[j] * b[0][j];
            second += row[j] * b[1][j];
            third += row[j] * b[2][j];
            fourth += row[j] * b[3][j];
        }
        const double totals[4] = {first, second, third, fourth};
        for (int k = 0; k < 4 && l + k < q; k++) scores[l + k] += totals[k];
    }
}

OSV_INLINE void score_tile(const float *const x[PATIENTS], int64_t genes, const float *loadings,
                           int64_t stride, int factors, double totals[PATIENTS][FACTORS])
{
    float sums[PATIENTS][FACTORS][LANES] = {{{0.0f}}};
    const int64_t whole = genes - genes % LANES;
    for (int64_t j = 0; j < whole; j += LANES) {
        OSV_UNROLL
        for (int i = 0; i < PATIENTS; i++) OSV_PREFETCH(x[i] + j, AHEAD);
        OSV_UNROLL
        for (int l = 0; l < factors; l++) {
            OSV_SIMD
            for (int v = 0; v < LANES; v++) {
                OSV_UNROLL
                for (int i = 0; i < PATIENTS; i++)
                    sums[i][l][v] += x[i][j + v] * loadings[l * stride + j + v];
            }
        }
    }
    OSV_UNROLL
    for (int i = 0; i < PATIENTS; i++) {
        OSV_UNROLL
        for (int l = 0; l < factors; l++) {
            float total = 0.0f;
            OSV_SIMD_SUM(total)
            for (int v = 0; v < LANES; v++) total += sums[i][l][v];
            totals[i][l] = total;
        }
    }
    for (int64_t j = whole; j < genes; j++)
        for (int i = 0; i < PATIENTS; i++)
            for (int l = 0; l < factors; l++) totals[i][l] += x[i][j] * loadings[l * stride + j];
}

static void add_scores(const float *x, const int64_t *rows, int64_t n, int64_t genes, const float *loadings,
                       int64_t stride, int64_t q, double *scores)
{
    for (int64_t first = 0; first < n; first += PATIENTS) {
        const float *tile[PATIENTS];
        for (int i = 0; i < PATIENTS; i++) tile[i] = x + rows[first + i < n ? first + i : first];
        for (int64_t l = 0; l < q; l += FACTORS) {
            double totals[PATIENTS][FACTORS];
            const float *some = loadings + l * stride;
            if (q - l > OSV_FACTOR_PADDING) score_tile(tile, genes, some, stride, FACTORS, totals);
            else score_tile(tile, genes, some, stride, OSV_FACTOR_PADDING, totals);
            for (int i = 0; i < PATIENTS && first + i < n; i++)
                for (int k = 0; k < FACTORS && l + k < q; k++)
                    scores[(first + i) * q + l + k] += totals[i][k];
        }
    }
}

OSV_INLINE void loading_panel(const float *x, const int64_t *rows, const int64_t *next, int patients,
                              int64_t genes, const float *scores, int64_t q, float *loadings, int64_t stride)
{
    enum { WIDTH = 2 * LANES };
    const int64_t whole = genes - genes % WIDTH;
    for (int64_t j = 0; j < whole; j += WIDTH) {
        float values[PANEL][WIDTH];
        OSV_UNROLL
        for (int i = 0; i < patients; i++) {
            for (int v = 0; v < WIDTH; v += 16) OSV_PREFETCH(x + next[i] + j + v, 0);
            OSV_SIMD
            for (int v = 0; v < WIDTH; v++) values[i][v] = x[rows[i] + j + v];
        }
        for (int64_t l = 0; l < q; l++) {
            float *out = loadings + l * stride + j;
            OSV_SIMD
            for (int v = 0; v < WIDTH; v++) {
                float total = out[v];
                OSV_UNROLL
                for (int i = 0; i < patients; i++) total += values[i][v] * scores[i * q + l];
                out[v] = total;
            }
        }
    }
    for (int64_t j = whole; j < genes; j++)
        for (int64_t l = 0; l < q; l++)
            for (int i = 0; i < patients; i++) loadings[l * stride + j] += x[rows[i] + j] * scores[i * q + l];
}

static void add_loadings(const float *x, const int64_t *rows, int64_t n, int64_t genes, const float *scores,
                         int64_t q, const double *scale, float *sums, int64_t width, double *loadings,
                         int64_t stride)
{
    int64_t i = 0;
    for (int64_t at = 0; at < q * width; at++) sums[at] = 0.0f;
    for (; i + PANEL <= n; i += PANEL) {
        const int64_t *next = rows + (i + 2 * PANEL <= n ? i + PANEL : n - PANEL);
        loading_panel(x, rows + i, next, PANEL, genes, scores + i * q, q, sums, width);
    }
    for (; i < n; i++) loading_panel(x, rows + i, rows + i, 1, genes, scores + i * q, q, sums, width);
    for (int64_t l = 0; l < q; l++) {
        OSV_SIMD
        for (int64_t j = 0; j < genes; j++) loadings[l * stride + j] += sums[l * width + j] * scale[j];
    }
}

static void scale_loadings(const double *loadings, const double *scale, int64_t genes, float *out)
{
    OSV_SIMD
    for (int64_t j = 0; j < genes; j++) out[j] = (float)(loadings[j] * scale[j]);
}

OSV_DEFINE_LOOPS(products) = {pack,       sum_squares,  add_moments,   add_exact_scores,
                              add_scores, add_loadings, scale_loadings};
