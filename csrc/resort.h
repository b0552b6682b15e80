/* Sorting numbers whose order is roughly known from the step before. */
#ifndef OSV_RESORT_H
#define OSV_RESORT_H

#include <string.h>

#include "variant.h"

/* Gives up, leaving a valid permutation, once it has made more than `budget` moves. */
static int insertion_sort(double *key, int64_t *order, int64_t n, int64_t budget)
{
    double largest = key[0];
    for (int64_t k = 1; k < n; k++) {
        const double moving = key[k];
        if (moving >= largest) {
            largest = moving;
            continue;
        }
        const int64_t patient = order[k];
        int64_t place = k;
        do {
            key[place] = key[place - 1];
            order[place] = order[place - 1];
            place--;
        } while (place > 0 && key[place - 1] > moving);
        key[place] = moving;
        order[place] = patient;
        if ((budget -= k - place) < 0) return 0;
    }
    return 1;
}

/* Deals the values into 2 n buckets of equal width, which leaves few pairs out of order. */
static void deal_into_buckets(const double *value, int64_t n, double *key, int64_t *order, int64_t *spare)
{
    int64_t *bucket = spare, *start = spare + n;
    double low = value[0], high = value[0];
    OSV_SIMD_RANGE(low, high)
    for (int64_t i = 0; i < n; i++) {
        low = value[i] < low ? value[i] : low;
        high = value[i] > high ? value[i] : high;
    }
    const double last = (double)(2 * n - 1), per_unit = last / (high - low);
    OSV_SIMD
    for (int64_t i = 0; i < n; i++) {
        const double place = (value[i] - low) * per_unit;
        bucket[i] = (int64_t)(place < last ? place : last); /* also catches NaN */
    }
    memset(start, 0, 2 * (size_t)n * sizeof *start);
    for (int64_t i = 0; i < n; i++) start[bucket[i]]++;
    for (int64_t b = 0, before = 0; b < 2 * n; b++) {
        const int64_t count = start[b];
        start[b] = before;
        before += count;
    }
    for (int64_t i = 0; i < n; i++) order[start[bucket[i]]++] = i;
    for (int64_t k = 0; k < n; k++) key[k] = value[order[k]];
}

static void merge_sort(double *key, int64_t *order, int64_t n, double *spare_key, int64_t *spare_order)
{
    for (int64_t run = 1; run < n; run *= 2) {
        memcpy(spare_key, key, (size_t)n * sizeof *key);
        memcpy(spare_order, order, (size_t)n * sizeof *order);
        for (int64_t first = 0; first + run < n; first += 2 * run) {
            const int64_t middle = first + run, end = middle + run < n ? middle + run : n;
            /* Once the left run is spent, the rest of the right run is already in place. */
            for (int64_t left = first, right = middle, k = first; left < middle; k++) {
                const int64_t from_right = right < end && spare_key[right] < spare_key[left];
                const int64_t source = from_right ? right : left;
                key[k] = spare_key[source];
                order[k] = spare_order[source];
                right += from_right;
                left += 1 - from_right;
            }
        }
    }
}

static void resort(const double *value, int64_t n, int64_t *order, double *sorted, double *spare,
                   int64_t *spare_index)
{
    int64_t descents = 0;
    for (int64_t k = 0; k < n; k++) sorted[k] = value[order[k]];
    OSV_SIMD_SUM(descents)
    for (int64_t k = 1; k < n; k++) descents += sorted[k] < sorted[k - 1];
    if (!descents || (4 * descents < n && insertion_sort(sorted, order, n, 4 * n))) return;
    deal_into_buckets(value, n, sorted, order, spare_index);
    /* Outliers and clusters crowd the buckets. */
    if (!insertion_sort(sorted, order, n, 16 * n)) merge_sort(sorted, order, n, spare, spare_index);
}

#endif
