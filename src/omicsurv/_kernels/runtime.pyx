"""The instruction set that the kernels run on, and what OpenMP offers."""

import os

cdef extern from "variant.h":
    int osv_widest_variant()

cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define OSV_OPENMP _OPENMP
    #else
    #define OSV_OPENMP 0
    #define omp_get_max_threads() 1
    #endif
    """
    const int OSV_OPENMP
    int omp_get_max_threads()

VARIANTS = ("baseline", "avx2", "avx512")[:osv_widest_variant() + 1]
OPENMP_VERSION = OSV_OPENMP

cdef int chosen = 0


cdef int active_variant() noexcept nogil:
    return chosen


def variant():
    return VARIANTS[chosen]


def use_variant(name):
    global chosen
    if name not in VARIANTS:
        raise ValueError(f"OMICSURV_SIMD is {name!r}, but this machine runs only {', '.join(VARIANTS)}.")
    chosen = VARIANTS.index(name)


def openmp_threads():
    return omp_get_max_threads()


use_variant(os.environ.get("OMICSURV_SIMD", "").lower() or VARIANTS[len(VARIANTS) - 1])
