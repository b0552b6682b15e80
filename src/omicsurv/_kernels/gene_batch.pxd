from libc.stdint cimport int64_t

from omicsurv._kernels.cox cimport cohort


cdef extern from "gene_batch.h" nogil:
    struct gene_source:
        const char* values
        int64_t patient_stride, gene_stride, n
        const int64_t* patient

    struct gene_batch_loops:
        void (*load)(const gene_source*, const int64_t*, int64_t, double*, double*) noexcept nogil
        void (*add_probe)(const cohort*, const double*, int, double*) noexcept nogil

    const gene_batch_loops* gene_batch_loops_for(int variant)


cdef struct GeneFit:
    double coef, se, log_likelihood, statistic, skewness, kurtosis
    int64_t degrees, ending

cdef enum:
    FITTED, COLLINEAR, INFINITE, UNCONVERGED


cdef class GeneLoop:
    cdef gene_source source
    cdef int64_t n_genes, work_size
    cdef object kept_alive

    cdef void load(self, const int64_t* genes, int64_t count, double* batch, double* scale) noexcept nogil
    cdef int fit_batch(self, const int64_t* genes, int64_t count, double* work, GeneFit* fits) noexcept nogil


cdef void test_probes(
    int64_t d, int64_t probes, const double* score, double* slope, const double* covariance,
    double least_pivot, double* work, GeneFit* fit,
) noexcept nogil
cdef double bilinear(const double* lower, int64_t k, const double* left, const double* right) noexcept nogil
