#include "variant.h"

#ifdef OSV_X86_VARIANTS

#ifdef _MSC_VER
#include <intrin.h>
static void identify(int leaf, unsigned out[4]) { __cpuidex((int *)out, leaf, 0); }
static uint64_t saved_registers(void) { return _xgetbv(0); }
#else
#include <cpuid.h>
static void identify(int leaf, unsigned out[4]) { __cpuid_count(leaf, 0, out[0], out[1], out[2], out[3]); }
static uint64_t saved_registers(void)
{
    unsigned low, high;
    __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return (uint64_t)high << 32 | low;
}
#endif

static int has_all(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

int osv_widest_variant(void)
{
    const unsigned fma_xsave_avx = 1u << 12 | 1u << 27 | 1u << 28, avx2 = 1u << 5;
    const unsigned avx512_f_dq_cd_bw_vl = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    const unsigned ymm_state = 0x06, zmm_state = 0xe6;
    unsigned highest[4], basic[4], extended[4];

    identify(0, highest);
    if (highest[0] < 7) return OSV_BASELINE;
    identify(1, basic);
    identify(7, extended);
    if (!has_all(basic[2], fma_xsave_avx) || !has_all(extended[1], avx2)) return OSV_BASELINE;
    if (!has_all(saved_registers(), ymm_state)) return OSV_BASELINE;
    if (has_all(extended[1], avx512_f_dq_cd_bw_vl) && has_all(saved_registers(), zmm_state)) return OSV_AVX512;
    return OSV_AVX2;
}

#else

int osv_widest_variant(void) { return OSV_BASELINE; }

#endif
