// What portable kernels may assume of this CPU, whether the C compiler or an OpenCL driver builds them.
#ifndef VXK_DEVICE_CPU_FEATURES_H
#define VXK_DEVICE_CPU_FEATURES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <voxkern/status.h>

enum {
    VXK_CPU_AVX2 = 1 << 0, // with FMA and F16C
    VXK_CPU_AVX2_VNNI = 1 << 1,
    VXK_CPU_AVX512 = 1 << 2, // F, BW, DQ and VL
    VXK_CPU_AVX512_VNNI = 1 << 3,
    VXK_CPU_AVX512_VBMI = 1 << 4,
    VXK_CPU_NEON = 1 << 5,
    VXK_CPU_NEON_DOT = 1 << 6,
};

typedef struct vxk_cpu {
    unsigned features;
    const char *level;   // the name of the highest instruction set in `features`
    int lanes;           // floats in a vector
    int registers;       // vectors
    bool signed_dot;     // the 8-bit dot product takes signed inputs, not unsigned ones
    bool wide_dot;       // it takes two 16-bit values to a lane, not four bytes
    size_t core_cache;   // bytes of the largest cache that a core has to itself
    size_t shared_cache; // bytes of the last one
    char defines[96];    // the above, as build options
} vxk_cpu;

// Whether an output of this size is written past the caches: with its input, it would not stay there anyway.
static inline bool vxk_cpu_streams(const vxk_cpu *cpu, int64_t bytes) {
    return bytes >= (int64_t)(cpu->shared_cache / 8 * 3);
}

// `highest_level` masks features, or is NULL.
vxk_status vxk_cpu_detect(const char *highest_level, vxk_cpu *cpu);

// Fits `cpu` to an OpenCL driver's compiler, which may use narrower vectors and has no Arm intrinsics.
void vxk_cpu_fit_to_driver(vxk_cpu *cpu, int native_lanes);

#endif
