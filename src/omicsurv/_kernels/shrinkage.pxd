from libc.stdint cimport int32_t, int64_t

cdef extern from "shrinkage.h" nogil:
    enum:
        LANES "OSV_FACTOR_LANES"
        ROTATION_BLOCK "OSV_ROTATION_BLOCK"

    struct sparse_rows:
        const int64_t* starts
        const int32_t* columns
        const double* signs

    struct admm_genes:
        const double* target
        const double* threshold
        const double* gain
        const double* fitted
        double* split

    struct shrinkage_loops:
        double (*threshold)(
            const double*, const double*, const double*, const double*, int64_t, double*
        ) noexcept nogil
        double (*rotated)(
            const double*, const double*, int64_t, int64_t, int64_t, const double*, const double*,
            const double*, double*, double*,
        ) noexcept nogil
        void (*multiply)(sparse_rows, int64_t, int64_t, const double*, double*) noexcept nogil
        void (*misfit)(admm_genes, int64_t, double*) noexcept nogil
        double (*update)(admm_genes, int64_t, double, double) noexcept nogil
        void (*begin_descent)(
            int64_t, double, const double*, const double*, double*, double*, double*
        ) noexcept nogil
        void (*descend)(
            int64_t, double, const double*, double*, double*, double*, double*, double*
        ) noexcept nogil
        double (*finish)(admm_genes, int64_t, double, double*) noexcept nogil

    const shrinkage_loops* shrinkage_loops_for(int variant)
