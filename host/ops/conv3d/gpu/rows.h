// The rows of the table that are shaped for GPUs, each followed by a comma.
#ifndef VXK_OPS_CONV3D_GPU_ROWS_H
#define VXK_OPS_CONV3D_GPU_ROWS_H

#include "ops/conv3d/algorithm.h"

extern const vxk_conv3d_algorithm vxk_conv3d_gpu_direct, vxk_conv3d_gpu_image, vxk_conv3d_gpu_tiled,
    vxk_conv3d_gpu_tensor, vxk_conv3d_gpu_depthwise, vxk_conv3d_gpu_winograd, vxk_conv3d_clblast,
    vxk_conv3d_clblast_winograd;

#define VXK_CONV3D_GPU_ROWS                                                                                  \
    &vxk_conv3d_gpu_direct, &vxk_conv3d_gpu_image, &vxk_conv3d_gpu_tiled, &vxk_conv3d_gpu_tensor,            \
        &vxk_conv3d_gpu_depthwise, &vxk_conv3d_gpu_winograd, &vxk_conv3d_clblast,                            \
        &vxk_conv3d_clblast_winograd,

#endif
