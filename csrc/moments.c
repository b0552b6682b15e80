#include "moments.h"

static void sum_gene(const double *values, int64_t n, double shift, double *sum, double *squares)
{
    double first = 0.0, second = 0.0;
    OSV_SIMD_SUM(first, second)
    for (int64_t i = 0; i < n; i++) {
        const double deviation = values[i] - shift;
        first += deviation;
        second += deviation * deviation;
    }
    *sum = first;
    *squares = second;
}

static void add_patient(const double *values, int64_t n, const double *shift, double *sum, double *squares)
{
    OSV_SIMD
    for (int64_t j = 0; j < n; j++) {
        const double deviation = values[j] - shift[j];
        sum[j] += deviation;
        squares[j] += deviation * deviation;
    }
}

OSV_DEFINE_LOOPS(moments) = {sum_gene, add_patient};
