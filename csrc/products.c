#include "products.h"

/* Tiles are sized to fill the vector registers. */
#if defined(__AVX512F__)
enum { LANES = 8, PATIENTS = 4, PANEL = 8 };
#elif defined(__AVX2__)
enum { LANES = 4, PATIENTS = 3, PANEL = 4 };
#else
enum { LANES = 2, PATIENTS = 3, PANEL = 4 };
#endif
enum { FACTORS = 4 };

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

static void add_moments(const float *row, int64_t genes, double weight, double *sum, double *squares)
{
    OSV_SIMD
    for (int64_t j = 0; j < genes; j++) {
        const double weighted = weight * row[j];
        sum[j] += weighted;
        squares[j] += weighted * row[j];
    }
}

OSV_INLINE void score_tile(const float *const x[PATIENTS], int64_t n, int64_t genes, const double *loadings,
                           int64_t stride, int factors, double *scores, int64_t q)
{
    double sums[PATIENTS][FACTORS][LANES] = {{{0.0}}};
    const int64_t whole = genes - genes % LANES;
    for (int64_t j = 0; j < whole; j += LANES) {
        OSV_SIMD
        for (int v = 0; v < LANES; v++) {
            OSV_UNROLL
            for (int i = 0; i < PATIENTS; i++) {
                OSV_UNROLL
                for (int l = 0; l < factors; l++) sums[i][l][v] += x[i][j + v] * loadings[l * stride + j + v];
            }
        }
    }
    for (int i = 0; i < PATIENTS && i < n; i++) {
        for (int l = 0; l < factors; l++) {
            double total = 0.0;
            for (int v = 0; v < LANES; v++) total += sums[i][l][v];
            for (int64_t j = whole; j < genes; j++) total += x[i][j] * loadings[l * stride + j];
            scores[i * q + l] += total;
        }
    }
}

static void add_scores(const float *x, const int64_t *rows, int64_t n, int64_t genes, const double *loadings,
                       int64_t stride, int64_t q, double *scores)
{
    for (int64_t first = 0; first < n; first += PATIENTS) {
        const float *tile[PATIENTS];
        for (int i = 0; i < PATIENTS; i++) tile[i] = x + rows[first + i < n ? first + i : first];
        for (int64_t l = 0; l < q; l += FACTORS) {
            const double *some = loadings + l * stride;
            double *out = scores + first * q + l;
            if (q - l > 2) {
                if (q - l == 3) score_tile(tile, n - first, genes, some, stride, 3, out, q);
                else score_tile(tile, n - first, genes, some, stride, FACTORS, out, q);
            } else if (q - l == 2) {
                score_tile(tile, n - first, genes, some, stride, 2, out, q);
            } else {
                score_tile(tile, n - first, genes, some, stride, 1, out, q);
            }
        }
    }
}

OSV_INLINE void loading_panel(const float *x, const int64_t *rows, int patients, int64_t genes,
                              const double *scores, int64_t q, double *loadings, int64_t stride)
{
    enum { WIDTH = 2 * LANES };
    const int64_t whole = genes - genes % WIDTH;
    for (int64_t j = 0; j < whole; j += WIDTH) {
        double values[PANEL][WIDTH];
        OSV_UNROLL
        for (int i = 0; i < patients; i++) {
            OSV_SIMD
            for (int v = 0; v < WIDTH; v++) values[i][v] = x[rows[i] + j + v];
        }
        for (int64_t l = 0; l < q; l++) {
            double *out = loadings + l * stride + j;
            OSV_SIMD
            for (int v = 0; v < WIDTH; v++) {
                double total = out[v];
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

static void add_loadings(const float *x, const int64_t *rows, int64_t n, int64_t genes, const double *scores,
                         int64_t q, double *loadings, int64_t stride)
{
    int64_t i = 0;
    for (; i + PANEL <= n; i += PANEL)
        loading_panel(x, rows + i, PANEL, genes, scores + i * q, q, loadings, stride);
    for (; i + 2 <= n; i += 2) loading_panel(x, rows + i, 2, genes, scores + i * q, q, loadings, stride);
    if (i < n) loading_panel(x, rows + i, 1, genes, scores + i * q, q, loadings, stride);
}

OSV_DEFINE_LOOPS(products) = {pack, sum_squares, add_moments, add_scores, add_loadings};
