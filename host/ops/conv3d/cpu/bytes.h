// Fitting 8-bit inputs and weights to the dot product of kernels/portable/dot_product.h.
#ifndef VXK_OPS_CONV3D_CPU_BYTES_H
#define VXK_OPS_CONV3D_CPU_BYTES_H

#include "ops/conv3d/algorithm.h"

// The bytes in a term.
enum { QUAD = 4 };

// What staging XORs a byte with, to get the signedness that the dot product takes.
int vxk_byte_flip(const vxk_conv3d_op *op);

// The input's zero point after that; 0 for floats.
int vxk_staged_zero(const vxk_conv3d_op *op);

// What to add to the filter's weights for them to fit a signed byte: mostly 0, which saves summing the
// windows.
int vxk_weight_offset(const vxk_conv3d_op *op);

#endif
