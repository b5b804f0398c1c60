// A term of a sum is the product of two floats, or with QUANTIZED the dot product of two groups of 8-bit
// values. Either way a lane is 32 bits, so both travel as vectors of floats.
#ifndef VXK_KERNELS_CONV3D_TERMS_H
#define VXK_KERNELS_CONV3D_TERMS_H

#include "portable/dot_product.h"

#ifdef QUANTIZED
#define TERM_CHANNELS (4 / VALUE_BYTES)
typedef vint sum_vector;
typedef int unaligned_int __attribute__((aligned(1), may_alias));
INLINE vint splat_lane(GLOBAL const void *from) { return SPLAT_INT(*(GLOBAL const unaligned_int *)from); }
INLINE vint add_term_of_input(vint sums, GLOBAL const void *input, vint weights) {
    return add_dot_products_of_inputs(sums, *(GLOBAL const unaligned_int *)input, weights);
}
INLINE vint add_term_of_weight(vint sums, vint inputs, GLOBAL const void *weight) {
    return add_dot_products_of_weights(sums, inputs, *(GLOBAL const unaligned_int *)weight);
}
#else
#define TERM_CHANNELS 1
typedef vec sum_vector;
INLINE vec splat_lane(GLOBAL const void *from) { return SPLAT(*(GLOBAL const float *)from); }
INLINE vec add_term_of_input(vec sums, GLOBAL const void *input, vec weights) {
    return add_product(sums, splat_lane(input), weights);
}
INLINE vec add_term_of_weight(vec sums, vec inputs, GLOBAL const void *weight) {
    return add_product(sums, inputs, splat_lane(weight));
}
#endif

INLINE sum_vector load_lanes(GLOBAL const void *from) {
    return AS_TYPE(sum_vector, load_vec((GLOBAL const float *)from));
}

#endif
