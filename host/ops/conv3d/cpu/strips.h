// The scratch layout of kernels/portable/conv3d_strips.h.
#ifndef VXK_OPS_CONV3D_CPU_STRIPS_H
#define VXK_OPS_CONV3D_CPU_STRIPS_H

#include "ops/conv3d/cpu/portable.h"

// For `args` with its staged pitch and its strip, and staged elements of `element_size` bytes. Returns the
// cycles of staging `channels` and of writing.
double vxk_lay_out_strips(const vxk_conv3d_op *op, conv3d_args *args, int channels, int element_size);

#endif
