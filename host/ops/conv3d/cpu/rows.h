// The rows of the table that are shaped for CPUs, each followed by a comma.
#ifndef VXK_OPS_CONV3D_CPU_ROWS_H
#define VXK_OPS_CONV3D_CPU_ROWS_H

#include "ops/conv3d/algorithm.h"

extern const vxk_conv3d_algorithm vxk_conv3d_direct, vxk_conv3d_depthwise, vxk_conv3d_planar,
    vxk_conv3d_planar_winograd, vxk_conv3d_winograd, vxk_conv3d_compact_winograd;

#define VXK_CONV3D_CPU_ROWS                                                                                  \
    &vxk_conv3d_direct, &vxk_conv3d_depthwise, &vxk_conv3d_planar, &vxk_conv3d_planar_winograd,              \
        &vxk_conv3d_winograd, &vxk_conv3d_compact_winograd,

#endif
