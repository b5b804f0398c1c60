// Vectors of LANES 32-bit values. A comparison gives a vint with all bits set where it holds.
#ifndef VXK_KERNELS_VECTOR_H
#define VXK_KERNELS_VECTOR_H

#include "lib/dialect.h"

#ifdef __OPENCL_VERSION__
typedef PASTE(float, LANES) vec;
typedef PASTE(int, LANES) vint;
typedef PASTE(uint, LANES) vuint;
#define AS_VEC(v) PASTE(as_float, LANES)(v)
#define AS_VINT(v) PASTE(as_int, LANES)(v)
#define AS_VUINT(v) PASTE(as_uint, LANES)(v)
#define AS_TYPE(type, v) __builtin_astype(v, type)
#define SPLAT(value) ((vec)(value))
#define SPLAT_INT(value) ((vint)(value))
#else
typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int vint __attribute__((vector_size(4 * LANES)));
typedef uint vuint __attribute__((vector_size(4 * LANES)));
#define AS_VEC(v) ((vec)(v))
#define AS_VINT(v) ((vint)(v))
#define AS_VUINT(v) ((vuint)(v))
#define AS_TYPE(type, v) ((type)(v))
#define SPLAT(value) ((float)(value) - (vec){0})
#define SPLAT_INT(value) ((int)(value) - (vint){0})
#endif

// A CPU compiler that takes GCC's extensions. OpenCL's built-in functions are real calls under some drivers.
#if !defined(__OPENCL_VERSION__) || defined(__x86_64__)
#define GNU_VECTORS 1
#else
#define GNU_VECTORS 0
#endif

// The x86 instructions to use: those of the vector's own width.
#if LANES == 16 && defined(__AVX512BW__)
#define X86_BITS 512
#elif LANES == 8 && defined(__AVX2__)
#define X86_BITS 256
#else
#define X86_BITS 0
#endif

#if defined(__ARM_NEON) && !defined(__OPENCL_VERSION__) && !defined(PLAIN_C)
#define NEON 1
#include <arm_neon.h>
#else
#define NEON 0
#endif

// Loads and stores need only the alignment of an element.
#if GNU_VECTORS
typedef vec unaligned_vec __attribute__((aligned(1), may_alias));
INLINE vec load_vec(GLOBAL const float *from) { return *(GLOBAL const unaligned_vec *)from; }
INLINE void store_vec(GLOBAL float *to, vec v) { *(GLOBAL unaligned_vec *)to = v; }
INLINE vec to_float(vint v) { return __builtin_convertvector(v, vec); }
INLINE vint to_int(vec v) { return __builtin_convertvector(v, vint); }
#else
INLINE vec load_vec(GLOBAL const float *from) { return PASTE(vload, LANES)(0, from); }
INLINE void store_vec(GLOBAL float *to, vec v) { PASTE(vstore, LANES)(v, 0, to); }
INLINE vec to_float(vint v) { return PASTE(convert_float, LANES)(v); }
INLINE vint to_int(vec v) { return PASTE(convert_int, LANES)(v); }
#endif

INLINE vint load_vint(GLOBAL const float *from) { return AS_VINT(load_vec(from)); }

// For inner loops. On 32-bit Arm, GCC keeps plain float arithmetic off NEON, which flushes subnormals there.
INLINE vec add_product(vec sums, vec a, vec b) {
#if NEON && defined(__arm__)
    return vfmaq_f32(sums, a, b);
#else
    return sums + a * b;
#endif
}

INLINE vint choose_int(vint mask, vint yes, vint no) { return (mask & yes) | (~mask & no); }
INLINE vec choose(vint mask, vec yes, vec no) { return AS_VEC(choose_int(mask, AS_VINT(yes), AS_VINT(no))); }

// A NaN passes through.
INLINE vec clamp_vec(vec v, vec low, vec high) {
#if X86_BITS
    __asm__("vmaxps %0, %1, %0\n vminps %0, %2, %0" : "+&v"(v) : "v"(low), "v"(high));
    return v;
#elif NEON
    return vminq_f32(vmaxq_f32(v, low), high);
#else
    v = choose(v < low, low, v);
    return choose(v > high, high, v);
#endif
}

INLINE vint clamp_vint(vint v, vint low, vint high) {
#if X86_BITS
    __asm__("vpmaxsd %0, %1, %0\n vpminsd %0, %2, %0" : "+&v"(v) : "v"(low), "v"(high));
    return v;
#elif NEON
    return vminq_s32(vmaxq_s32(v, low), high);
#else
    v = choose_int(v < low, low, v);
    return choose_int(v > high, high, v);
#endif
}

// floor((a * b + 2^30) / 2^31), for b >= 0.
INLINE vint doubling_high_product(vint a, vint b) {
#if NEON
    return vqrdmulhq_s32(a, b);
#elif X86_BITS
    typedef u64 vpairs __attribute__((vector_size(4 * LANES)));
    vpairs even, odd;
    __asm__("vpmuldq %2, %1, %0" : "=v"(even) : "v"(a), "v"(b));
    __asm__("vpmuldq %2, %1, %0" : "=v"(odd) : "v"(AS_TYPE(vpairs, a) >> 32), "v"(AS_TYPE(vpairs, b) >> 32));
    const u64 low_half = 0xffffffff, rounding = 1 << 30;
    return AS_TYPE(vint, (((even + rounding) >> 31) & low_half) | (((odd + rounding) << 1) & ~low_half));
#elif GNU_VECTORS
    for (int i = 0; i < LANES; i++) a[i] = (int)(((i64)a[i] * b[i] + (1 << 30)) >> 31);
    return a;
#else
    vuint low = AS_VUINT(a) * AS_VUINT(b);
    return AS_VINT((AS_VUINT(mul_hi(a, b)) << 1) + (((low >> 30) + 1) >> 1));
#endif
}

#endif
