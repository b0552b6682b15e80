/* A file of loops exports one table of function pointers per instruction set.
 *
 * Its header defines `struct NAME_loops` and calls OSV_DECLARE_LOOPS(NAME); its source ends with
 * `OSV_DEFINE_LOOPS(NAME) = {...};`. Callers get a table from NAME_loops_for(variant).
 */
#ifndef OSV_VARIANT_H
#define OSV_VARIANT_H

#include <stdint.h>

enum { OSV_BASELINE, OSV_AVX2, OSV_AVX512 };

/* The widest variant that this build holds and this processor and its system can run. */
int osv_widest_variant(void);

#ifdef OSV_X86_VARIANTS
#define OSV_DECLARE_LOOPS(name)                                                   \
    extern const struct name##_loops name##_baseline, name##_avx2, name##_avx512; \
    static inline const struct name##_loops *name##_loops_for(int variant)        \
    {                                                                             \
        if (variant == OSV_AVX512) return &name##_avx512;                         \
        return variant == OSV_AVX2 ? &name##_avx2 : &name##_baseline;             \
    }
#else
#define OSV_DECLARE_LOOPS(name)                                            \
    extern const struct name##_loops name##_baseline;                      \
    static inline const struct name##_loops *name##_loops_for(int variant) \
    {                                                                      \
        (void)variant;                                                     \
        return &name##_baseline;                                           \
    }
#endif

#define OSV_JOIN_EXPANDED(name, variant) name##_##variant
#define OSV_JOIN(name, variant) OSV_JOIN_EXPANDED(name, variant)
#define OSV_DEFINE_LOOPS(name) const struct name##_loops OSV_JOIN(name, OSV_VARIANT)

/* MSVC's `omp simd` switches on fast floating point, so it gets plain loops. */
#if defined(_MSC_VER) && !defined(__clang__)
#define OSV_SIMD
#define OSV_SIMD_SUM(...)
#define OSV_SIMD_RANGE(low, high)
#define OSV_UNROLL
#define OSV_PREFETCH(pointer, ahead) (void)(pointer)
#define OSV_INLINE static __forceinline
#else
#define OSV_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define OSV_SIMD OSV_PRAGMA(omp simd)
#define OSV_SIMD_SUM(...) OSV_PRAGMA(omp simd reduction(+ : __VA_ARGS__))
#define OSV_SIMD_RANGE(low, high) OSV_PRAGMA(omp simd reduction(min : low) reduction(max : high))
#define OSV_UNROLL OSV_PRAGMA(GCC unroll 16)
#define OSV_PREFETCH(pointer, ahead) \
    __builtin_prefetch((const void *)((uintptr_t)(pointer) + (ahead) * sizeof *(pointer)))
#define OSV_INLINE static inline __attribute__((always_inline))
#endif

#endif
