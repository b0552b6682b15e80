/* Branch-free exp and log, which compilers vectorise inside OSV_SIMD loops. Both are good to 2 ulp. */
#ifndef OSV_VECTOR_MATH_H
#define OSV_VECTOR_MATH_H

#include <string.h>

#include "variant.h"

#define OSV_LN2_HIGH 0x1.62e42fee00000p-1
#define OSV_LN2_LOW 0x1.a39ef35793c76p-33

OSV_INLINE uint64_t osv_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

OSV_INLINE double osv_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* exp(x) = 2^power (1 + r + excess), with |r| at most log(2) / 2. Returns 2^power. */
OSV_INLINE double osv_split_exp(double x, double *remainder, double *excess)
{
    /* Adding 1.5 * 2^52 leaves the nearest integer in the low bits. */
    const double rounder = 0x1.8p52;
    const double shifted = x * 0x1.71547652b82fep0 + rounder;
    const double power = shifted - rounder;
    const double r = (x - power * OSV_LN2_HIGH) - power * OSV_LN2_LOW;
    const double r2 = r * r, r4 = r2 * r2;
    const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const double high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));
    *remainder = r;
    *excess = r2 * (low + r4 * (middle + r4 * high));
    return osv_from_bits((osv_bits(shifted) + 1023) << 52);
}

/* For x up to 709. Exactly 0 below -708. */
OSV_INLINE double osv_exp(double x)
{
    double r, excess;
    const double power = osv_split_exp(x, &r, &excess), value = (1.0 + (r + excess)) * power;
    return x < -708.0 ? 0.0 : value;
}

/* exp(x) - 1 - x, without cancelling near 0. For x up to 709. */
OSV_INLINE double osv_exp_excess(double x)
{
    double r, excess;
    const double power = osv_split_exp(x < -700.0 ? -700.0 : x, &r, &excess);
    return (power - 1.0) + (power * r - x) + power * excess;
}

/* For positive, normal, finite x. */
OSV_INLINE double osv_log(double x)
{
    /* Split x into 2^power * m with m between sqrt(1/2) and sqrt(2); log m = 2 atanh((m - 1)/(m + 1)). */
    const uint64_t root_half = 0x3fe6a09e667f3bcdu, one = 0x3ff0000000000000u;
    const uint64_t moved = osv_bits(x) + (one - root_half);
    const double power = osv_from_bits(moved >> 52 | 0x4330000000000000u) - (0x1p52 + 1023);
    const double f = osv_from_bits((moved & 0x000fffffffffffffu) + root_half) - 1.0;
    const double s = f / (2.0 + f), z = s * s, z2 = z * z, z4 = z2 * z2;
    const double low = (2.0 / 3 + z * (2.0 / 5)) + z2 * (2.0 / 7 + z * (2.0 / 9));
    const double middle = (2.0 / 11 + z * (2.0 / 13)) + z2 * (2.0 / 15 + z * (2.0 / 17));
    const double tail = z * (low + z4 * (middle + z4 * (2.0 / 19 + z * (2.0 / 21))));
    return power * OSV_LN2_HIGH + (f - (s * (f - tail) - power * OSV_LN2_LOW));
}

/* log(1 + x), for x above -1. Adds back what rounding took from 1 + x. */
OSV_INLINE double osv_log1p(double x)
{
    const double sum = 1.0 + x;
    return osv_log(sum) + (x < 1.0 ? x - (sum - 1.0) : 0.0);
}

#endif
