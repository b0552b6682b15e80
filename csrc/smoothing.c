#include "smoothing.h"

#include "vector_math.h"

#define CHUNK 256
#define PAD OSV_ROW_PADDING

OSV_INLINE void gaussians(const double *restrict points, int64_t n, int64_t d, const double *restrict target,
                          double *restrict kernel)
{
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) {
        double distance = 0.0;
        for (int64_t a = 0; a < d; a++) {
            const double gap = points[j * d + a] - target[a];
            distance += gap * gap;
        }
        kernel[j] = -0.5 * distance;
    }
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) kernel[j] = osv_exp(kernel[j]);
}

/* Four running sums hide the latency of the additions. */
OSV_INLINE void add_rows(const double *restrict kernel, int64_t n, const double *restrict rows, int64_t width,
                         int columns, double *restrict out)
{
    double first[2 * PAD] = {0}, second[2 * PAD] = {0}, third[2 * PAD] = {0}, fourth[2 * PAD] = {0};
    int64_t j = 0;
    for (; j + 4 <= n; j += 4) {
        const double *row = rows + j * width;
        OSV_SIMD
        for (int c = 0; c < columns; c++) {
            first[c] += kernel[j] * row[c];
            second[c] += kernel[j + 1] * row[width + c];
            third[c] += kernel[j + 2] * row[2 * width + c];
            fourth[c] += kernel[j + 3] * row[3 * width + c];
        }
    }
    for (; j < n; j++) {
        OSV_SIMD
        for (int c = 0; c < columns; c++) first[c] += kernel[j] * rows[j * width + c];
    }
    OSV_SIMD
    for (int c = 0; c < columns; c++) out[c] += (first[c] + second[c]) + (third[c] + fourth[c]);
}

static void sum_near(const double *points, int64_t n, int64_t d, const double *values, int64_t width,
                     const double *target, double *out)
{
    double kernel[CHUNK];
    memset(out, 0, (size_t)width * sizeof(double));
    for (int64_t start = 0; start < n; start += CHUNK) {
        const int64_t count = n - start < CHUNK ? n - start : CHUNK;
        const double *rows = values + start * width;
        if (d == 1) gaussians(points + start, count, 1, target, kernel);
        else if (d == 2) gaussians(points + 2 * start, count, 2, target, kernel);
        else gaussians(points + d * start, count, d, target, kernel);
        int64_t c = 0;
        for (; c + 2 * PAD <= width; c += 2 * PAD) add_rows(kernel, count, rows + c, width, 2 * PAD, out + c);
        if (c < width) add_rows(kernel, count, rows + c, width, PAD, out + c);
    }
}

static void spread(const double *points, int64_t n, const double *values, int64_t width, double origin,
                   double *nodes)
{
    for (int64_t j = 0; j < n; j++) {
        double weights[6];
        const int64_t first = osv_six_point_weights((points[j] - origin) * OSV_NODES_PER_BANDWIDTH, weights);
        for (int64_t block = 0; block < width; block += PAD) {
            const double *restrict row = values + j * width + block;
            for (int k = 0; k < 6; k++) {
                double *restrict node = nodes + (first + k) * width + block;
                OSV_SIMD
                for (int c = 0; c < PAD; c++) node[c] += weights[k] * row[c];
            }
        }
    }
}

OSV_DEFINE_LOOPS(smoothing) = {sum_near, spread};
