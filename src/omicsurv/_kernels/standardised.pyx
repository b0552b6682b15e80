"""Products with a standardised matrix Z, which is made a block at a time and never held whole."""

from cython.parallel cimport prange, threadid
from libc.stdint cimport int64_t
from scipy.linalg.cython_blas cimport dgemm, dsyrk

from omicsurv._kernels.runtime cimport active_variant

import numpy as np

from omicsurv._kernels.threads import thread_count

cdef extern from "standardise.h" nogil:
    struct standardise_loops:
        void (*gene)(const double*, int64_t, double, double, double*) noexcept nogil
        void (*patient)(
            const double*, const int64_t*, int64_t, const double*, const double*, double*
        ) noexcept nogil
    const standardise_loops* standardise_loops_for(int variant)

cdef enum:
    GENES_PER_BLOCK = 256
    # Sums over genes are cut into slabs by size alone, so the number of threads cannot change them.
    MAX_SLABS = 16
    WORK_PER_THREAD = 1_000_000


cdef class _Blocks:
    """Column j of Z is (values[:, columns[j]] - mean[j]) * scale[j]."""

    cdef const double[:, :] values
    cdef const int64_t[::1] columns
    cdef const double[::1] mean, scale
    cdef int64_t n, p
    cdef bint by_patient
    cdef const standardise_loops* loops

    def __init__(self, values, columns, mean, scale):
        self.values, self.columns, self.mean, self.scale = values, columns, mean, scale
        self.n, self.p = self.values.shape[0], self.columns.shape[0]
        self.by_patient = self.values.strides[1] == sizeof(double) or self.values.shape[1] == 1
        if not (self.by_patient or self.values.strides[0] == sizeof(double) or self.n == 1):
            raise ValueError("values must be contiguous along one axis")
        if not 0 < self.n < 2**31 or not 0 < self.p == self.mean.shape[0] == self.scale.shape[0]:
            raise ValueError("values must have rows, and each column a mean and a scale")
        if columns[0] < 0 or columns[self.p - 1] >= self.values.shape[1] or (np.diff(columns) <= 0).any():
            raise ValueError("columns must ascend within the columns of values")
        self.loops = standardise_loops_for(active_variant())

    cdef int fill(self, int64_t first, int64_t end, double* block) noexcept nogil:
        """Writes the next block in the memory order of the values, and returns its number of genes."""
        cdef int64_t i, j, genes = min(GENES_PER_BLOCK, end - first)
        if self.by_patient:
            for i in range(self.n):
                self.loops.patient(
                    &self.values[i, 0], &self.columns[first], genes, &self.mean[first], &self.scale[first],
                    block + i * genes,
                )
        else:
            for j in range(first, first + genes):
                self.loops.gene(
                    &self.values[0, self.columns[j]], self.n, self.mean[j], self.scale[j],
                    block + (j - first) * self.n,
                )
        return <int>genes

    cdef void sum_slab(
        self, int64_t first, int64_t end, const double* right, int width, double* block, double* total
    ) noexcept nogil:
        """Z times `right` over a range of genes; without `right`, the lower triangle of Z Z'."""
        cdef int n = <int>self.n, genes, lead
        cdef double one = 1.0, keep = 0.0
        cdef char* plain = "N"
        cdef char* turned = "T"
        cdef char* upper = "U"
        while first < end:
            genes = self.fill(first, end, block)
            lead = genes if self.by_patient else n
            if right == NULL:
                dsyrk(
                    upper, turned if self.by_patient else plain, &n, &genes, &one, block, &lead, &keep,
                    total, &n,
                )
            else:
                dgemm(
                    plain, plain if self.by_patient else turned, &width, &n, &genes, &one,
                    <double*>right + first * width, &width, block, &lead, &keep, total, &width,
                )
            first += genes
            keep = 1.0

    cdef sum_slabs(self, const double* right, int width):
        cdef int64_t slabs = 1, wave, slab
        cdef int64_t work = self.n * self.p * width
        while 2 * slabs <= min(MAX_SLABS, self.p // GENES_PER_BLOCK, work // WORK_PER_THREAD):
            slabs *= 2
        cdef int threads = min(thread_count(), slabs), count
        total, part_array = np.zeros((self.n, width)), np.zeros((threads, self.n, width))
        cdef double[:, :, ::1] parts = part_array
        cdef double[:, ::1] blocks = np.empty((threads, self.n * min(GENES_PER_BLOCK, self.p)))
        for wave in range(0, slabs, threads):
            count = min(threads, slabs - wave)
            for slab in prange(count, nogil=True, num_threads=count):
                self.sum_slab(
                    self.p * (wave + slab) // slabs, self.p * (wave + slab + 1) // slabs, right, width,
                    &blocks[slab, 0], &parts[slab, 0, 0],
                )
            for part in part_array[:count]:
                total += part
        return total

    cdef void weigh_block(
        self, int64_t first, const double* right, int width, double* block, double* out
    ) noexcept nogil:
        cdef int n = <int>self.n, genes = self.fill(first, self.p, block)
        cdef int lead = genes if self.by_patient else n
        cdef double one = 1.0, zero = 0.0
        cdef char* plain = "N"
        cdef char* turned = "T"
        dgemm(
            plain, turned if self.by_patient else plain, &width, &genes, &n, &one, <double*>right, &width,
            block, &lead, &zero, out + first * width, &width,
        )


def gram(values, columns, mean, scale):
    """Z Z'."""
    cdef _Blocks z = _Blocks(values, columns, mean, scale)
    product = z.sum_slabs(NULL, <int>z.n)
    cdef double[:, ::1] entries = product
    cdef int64_t i, j
    with nogil:
        for i in range(z.n):
            for j in range(i):
                entries[j, i] = entries[i, j]
    return product


def times(values, columns, mean, scale, const double[:, ::1] right):
    """Z right."""
    cdef _Blocks z = _Blocks(values, columns, mean, scale)
    if right.shape[0] != z.p or not 0 < right.shape[1] < 2**31:
        raise ValueError("right must have a row for each column of Z")
    return z.sum_slabs(&right[0, 0], <int>right.shape[1])


def transposed_times(values, columns, mean, scale, const double[:, ::1] right):
    """Z' right."""
    cdef _Blocks z = _Blocks(values, columns, mean, scale)
    if right.shape[0] != z.n or not 0 < right.shape[1] < 2**31:
        raise ValueError("right must have a row for each row of Z")
    cdef int threads = min(thread_count(), 1 + z.n * z.p * right.shape[1] // WORK_PER_THREAD)
    product = np.empty((z.p, right.shape[1]))
    cdef double[:, ::1] out = product, blocks = np.empty((threads, z.n * min(GENES_PER_BLOCK, z.p)))
    cdef int64_t first
    for first in prange(0, z.p, GENES_PER_BLOCK, nogil=True, num_threads=threads):
        z.weigh_block(first, &right[0, 0], <int>right.shape[1], &blocks[threadid(), 0], &out[0, 0])
    return product
