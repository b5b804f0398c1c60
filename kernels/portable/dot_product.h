// The 8-bit dot product: each lane of the sums gains the products of the inputs and signed weights in it.
// Inputs are signed on NEON and unsigned elsewhere, as vxk_cpu.signed_dot tells the host.
// The function `_of_inputs` has the same inputs in every lane, and `_of_weights` the same weights.
#ifndef VXK_KERNELS_DOT_PRODUCT_H
#define VXK_KERNELS_DOT_PRODUCT_H

#include "portable/elements.h"

#ifndef HAS_VNNI
#define HAS_VNNI 0
#endif

// Without VNNI, x86 multiplies pairs of 16-bit values. Its inputs and weights come widened, two to a lane, as
// vxk_cpu.wide_dot tells the host.
#define VALUE_BYTES (LANES > 4 && !HAS_VNNI ? 2 : 1)

#if NEON
INLINE vint add_dot_products_of_inputs(vint sums, int four_inputs, vint weights) {
    int8x8_t inputs = vcreate_s8((uint)four_inputs);
#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_lane_s32(sums, (int8x16_t)weights, inputs, 0);
#else
    // The first two weights of every lane, and the last two.
    int16x4x2_t pairs = vuzp_s16(vget_low_s16((int16x8_t)weights), vget_high_s16((int16x8_t)weights));
    sums = vpadalq_s16(sums, vmull_s8((int8x8_t)pairs.val[0], (int8x8_t)vdup_lane_s16((int16x4_t)inputs, 0)));
    return vpadalq_s16(sums, vmull_s8((int8x8_t)pairs.val[1], (int8x8_t)vdup_lane_s16((int16x4_t)inputs, 1)));
#endif
}

INLINE vint add_dot_products_of_weights(vint sums, vint inputs, int four_weights) {
    return add_dot_products_of_inputs(sums, four_weights, inputs);
}
#else
typedef VECTOR_OF(short, 2 * LANES) vpairs16;
typedef VECTOR_OF(ushort, 2 * LANES) vpairs16u;

INLINE vpairs16 even_bytes_signed(vint v) { return AS_TYPE(vpairs16, AS_TYPE(vpairs16u, v) << 8) >> 8; }
INLINE vpairs16 odd_bytes_signed(vint v) { return AS_TYPE(vpairs16, v) >> 8; }

// Adds a[2i] * b[2i] + a[2i + 1] * b[2i + 1] to lane i. Each product fits 16 bits.
INLINE vint add_pair_products(vint sums, vpairs16 a, vpairs16 b) {
#if X86_BITS
    vuint products;
    __asm__("vpmaddwd %2, %1, %0" : "=v"(products) : "v"(a), "v"(b));
    return AS_VINT(AS_VUINT(sums) + products);
#else
    vint products = AS_TYPE(vint, a * b);
    return AS_VINT(AS_VUINT(sums) + AS_VUINT((AS_VINT(AS_VUINT(products) << 16) >> 16) + (products >> 16)));
#endif
}

INLINE vint add_dot_products(vint sums, vint inputs, vint weights) {
#if X86_BITS == 512 && HAS_VNNI
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(inputs), "v"(weights));
    return sums;
#elif X86_BITS == 256 && HAS_VNNI
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(inputs), "x"(weights));
    return sums;
#elif VALUE_BYTES == 2
    return add_pair_products(sums, AS_TYPE(vpairs16, inputs), AS_TYPE(vpairs16, weights));
#else
    sums = add_pair_products(sums, AS_TYPE(vpairs16, inputs) & (short)0xff, even_bytes_signed(weights));
    return add_pair_products(sums, AS_TYPE(vpairs16, AS_TYPE(vpairs16u, inputs) >> 8),
                             odd_bytes_signed(weights));
#endif
}

INLINE vint add_dot_products_of_inputs(vint sums, int four_inputs, vint weights) {
    return add_dot_products(sums, SPLAT_INT(four_inputs), weights);
}

INLINE vint add_dot_products_of_weights(vint sums, vint inputs, int four_weights) {
    return add_dot_products(sums, inputs, SPLAT_INT(four_weights));
}
#endif

#endif
