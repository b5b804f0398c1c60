#ifndef VXK_OPS_CONV3D_REFERENCE_H
#define VXK_OPS_CONV3D_REFERENCE_H

#include "ops/conv3d/algorithm.h"

// The only algorithm of the reference device, and no row of the table.
extern const vxk_conv3d_algorithm vxk_conv3d_reference;

// The input that `tap` brings to the output `out` along an axis, or -1 for none.
int64_t vxk_conv3d_input_under(const vxk_conv3d_problem *p, int axis, int64_t out, int64_t tap);

#endif
