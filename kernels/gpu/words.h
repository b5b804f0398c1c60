// GPU kernels move 32-bit words, and multiply_add() is all that knows what is in one: an f32, two f16 or four
// 8-bit channels. TYPE_U8 stands for both 8-bit types, which differ by conv_args.flip.
#ifndef VXK_KERNELS_GPU_WORDS_H
#define VXK_KERNELS_GPU_WORDS_H

#include "gpu/conv_args.h"
#include "lib/dialect.h"

#if TYPE == TYPE_F32
#define ELEMENT uint
#define SUM float
#elif TYPE == TYPE_F16
#define ELEMENT ushort
#define SUM float
#else
#define ELEMENT uchar
#define SUM uint // unsigned, since a sum may wrap until the bias is in
#endif

typedef ELEMENT element;
typedef PASTE(ELEMENT, 4) element4;
typedef SUM sum;
typedef PASTE(SUM, 4) sum4;

enum { WORD_CHANNELS = 4 / sizeof(element), QUAD_CHANNELS = QUAD_WORDS * WORD_CHANNELS };

#if TYPE == TYPE_F32

INLINE sum multiply_add(uint x, uint w, sum total) { return as_float(x) * as_float(w) + total; }

#elif TYPE == TYPE_F16

#ifdef NATIVE_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
INLINE float2 widen(uint word) { return (float2)((float)as_half2(word).x, (float)as_half2(word).y); }
#else
INLINE float2 widen(uint word) { return vload_half2(0, (const half *)&word); }
#endif

INLINE sum multiply_add(uint x, uint w, sum total) {
    float2 a = widen(x), b = widen(w);
    return a.y * b.y + (a.x * b.x + total);
}

#else

#if defined(DOT_ARM_ACCUMULATE)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_accumulate_int8 : enable
#elif defined(DOT_ARM)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#elif defined(DOT_QCOM)
#pragma OPENCL EXTENSION cl_qcom_dot_product8 : enable
#endif

// Weights are signed. So are inputs, but for Qualcomm's instruction.
INLINE sum multiply_add(uint x, uint w, sum total) {
#if defined(DOT_DP4A)
    __asm__("dp4a.s32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(x), "r"(w));
    return total;
#elif defined(DOT_ARM_ACCUMULATE)
    return arm_dot_acc(as_char4(x), as_char4(w), as_int(total));
#elif defined(DOT_ARM)
    return total + arm_dot(as_char4(x), as_char4(w));
#elif defined(DOT_QCOM)
    return qcom_dot8_acc(w, x, as_int(total));
#elif defined(DOT_KHR)
    return dot_acc_sat_4x8packed_ss_int(x, w, as_int(total));
#else
    char4 a = as_char4(x), b = as_char4(w);
    return total + (a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w);
#endif
}

#endif

INLINE uint word_of(uint4 words, int i) {
    return i == 0 ? words.x : i == 1 ? words.y : i == 2 ? words.z : words.w;
}

INLINE sum multiply_add_quads(uint4 x, uint4 w, sum total) {
    UNROLLED_FOR (int i = 0; i < QUAD_WORDS; i++) total = multiply_add(word_of(x, i), word_of(w, i), total);
    return total;
}

#endif
