// Fitting 8-bit inputs and weights to the dot product of kernels/portable/dot_product.h.
#ifndef VXK_OPS_CONV3D_CPU_BYTES_H
#define VXK_OPS_CONV3D_CPU_BYTES_H

#include "ops/conv3d/algorithm.h"
#include <string.h>

// The staged input values, and the weights, that share the 32 bits of a term.
static inline int vxk_term_values(const vxk_conv3d_op *op) {
    return !op->problem.quantized ? 1 : op->device->cpu.wide_dot ? 2 : 4;
}

// Stores one of a term's weights.
static inline void vxk_set_weight(const vxk_conv3d_op *op, int32_t *term, int64_t index, int weight) {
    if (op->device->cpu.wide_dot)
        memcpy((char *)term + index * 2, &(int16_t){(int16_t)weight}, 2);
    else
        ((int8_t *)term)[index] = (int8_t)weight;
}

// What staging XORs a byte with, to get the signedness that the dot product takes.
int vxk_byte_flip(const vxk_conv3d_op *op);

// The input's zero point after that; 0 for floats.
int vxk_staged_zero(const vxk_conv3d_op *op);

// What to add to the filter's weights for them to fit a signed byte: mostly 0, which saves summing the
// windows.
int vxk_weight_offset(const vxk_conv3d_op *op);

#endif
