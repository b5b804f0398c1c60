#include "device/cpu/features.h"

#include "base/numbers.h"
#include "base/text.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__) || defined(__arm__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

// A level is there if its own feature is. As a mask, it lets through that feature and those it `keeps`.
static const struct {
    const char *name;
    unsigned feature, keeps;
} levels[] = {
    {"baseline", 0, 0},
    {"avx2", VXK_CPU_AVX2, 0},
    {"avx2_vnni", VXK_CPU_AVX2_VNNI, VXK_CPU_AVX2},
    {"avx512", VXK_CPU_AVX512, VXK_CPU_AVX2},
    {"avx512_vnni", VXK_CPU_AVX512_VNNI, VXK_CPU_AVX2 | VXK_CPU_AVX512 | VXK_CPU_AVX512_VBMI},
    {"neon", VXK_CPU_NEON, 0},
    {"neon_dot", VXK_CPU_NEON_DOT, VXK_CPU_NEON},
};

static unsigned read_features(void) {
    unsigned features = 0;
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    features = VXK_CPU_AVX2;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    if (__get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && eax & bit_AVXVNNI) features |= VXK_CPU_AVX2_VNNI;
    if (!__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq") ||
        !__builtin_cpu_supports("avx512vl"))
        return features;
    features |= VXK_CPU_AVX512;
    if (__builtin_cpu_supports("avx512vnni")) features |= VXK_CPU_AVX512_VNNI;
    if (__builtin_cpu_supports("avx512vbmi")) features |= VXK_CPU_AVX512_VBMI;
#elif defined(__aarch64__)
    features = VXK_CPU_NEON | (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? VXK_CPU_NEON_DOT : 0);
#elif defined(__arm__)
    // VFPv4 brings fused multiply-add and the f16 conversions.
    if (getauxval(AT_HWCAP) & HWCAP_NEON && getauxval(AT_HWCAP) & HWCAP_VFPv4) features = VXK_CPU_NEON;
#endif
    return features;
}

static void derive_traits(vxk_cpu *cpu) {
    for (size_t i = 0; i < VXK_COUNT(levels); i++)
        if ((cpu->features & levels[i].feature) == levels[i].feature) cpu->level = levels[i].name;
    cpu->lanes = cpu->features & VXK_CPU_AVX512 ? 16 : cpu->features & VXK_CPU_AVX2 ? 8 : 4;
    bool arm64 = cpu->features & VXK_CPU_NEON && sizeof(void *) == 8;
    cpu->registers = cpu->features & VXK_CPU_AVX512 || arm64 ? 32 : 16;
    bool vnni = cpu->features & (cpu->lanes == 16 ? VXK_CPU_AVX512_VNNI : VXK_CPU_AVX2_VNNI);
    cpu->wide_dot = cpu->lanes > 4 && !vnni;
    snprintf(cpu->defines, sizeof cpu->defines, "-DLANES=%d -DREGISTERS=%d -DHAS_VNNI=%d -DHAS_VBMI=%d",
             cpu->lanes, cpu->registers, vnni, (cpu->features & VXK_CPU_AVX512_VBMI) != 0);
}

static vxk_status mask_features(const char *highest_level, unsigned *features) {
    char names[128] = "";
    for (size_t i = 0; i < VXK_COUNT(levels); i++) {
        if (strcmp(levels[i].name, highest_level) == 0) {
            *features &= levels[i].feature | levels[i].keeps;
            return VXK_OK;
        }
        vxk_append(names, sizeof names, "%s%s", i ? ", " : "", levels[i].name);
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown CPU level '%s'; use one of %s", highest_level, names);
}

vxk_status vxk_cpu_detect(const char *highest_level, vxk_cpu *cpu) {
    // Arm kernels do not report cache sizes.
    enum { TYPICAL_CORE_CACHE = 512 << 10, TYPICAL_SHARED_CACHE = 4 << 20 };
    // A server reports the cache of the whole chip, of which a few cores get only part.
    enum { MOST_SHARED_CACHE = 32 << 20 };
    long cache = sysconf(_SC_LEVEL2_CACHE_SIZE), shared = sysconf(_SC_LEVEL3_CACHE_SIZE);
    *cpu = (vxk_cpu){.features = read_features(),
                     .core_cache = cache > 0 ? (size_t)cache : TYPICAL_CORE_CACHE,
                     .shared_cache =
                         shared > 0 ? (size_t)vxk_min(shared, MOST_SHARED_CACHE) : TYPICAL_SHARED_CACHE};
    if (highest_level) VXK_TRY(mask_features(highest_level, &cpu->features));
    cpu->signed_dot = cpu->features & VXK_CPU_NEON;
    derive_traits(cpu);
    return VXK_OK;
}

void vxk_cpu_fit_to_driver(vxk_cpu *cpu, int native_lanes) {
    if (native_lanes < 16) cpu->features &= ~(VXK_CPU_AVX512 | VXK_CPU_AVX512_VNNI | VXK_CPU_AVX512_VBMI);
    if (native_lanes < 8) cpu->features &= ~(VXK_CPU_AVX2 | VXK_CPU_AVX2_VNNI);
    cpu->signed_dot = false;
    derive_traits(cpu);
}
