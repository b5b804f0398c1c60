// A planned matrix product, built and packed: a whole convolution, or the middle of a Winograd one.
#ifndef VXK_OPS_CONV3D_GPU_GEMM_H
#define VXK_OPS_CONV3D_GPU_GEMM_H

#include "ops/conv3d/gpu/gemm_plan.h"

typedef struct vxk_gemm {
    vxk_gemm_plan plan;
    vxk_gemm_sizes sizes;
    conv_args args;   // but for the views, the slab's position and size, and the epilogue
    int input_offset; // as vxk_conv3d_pack_epilogue() takes it
    const vxk_kernel *kernel;
    vxk_buffer *weights, *quads; // the second only for the tiled kernel
} vxk_gemm;

// `op->state` starts with a vxk_gemm that has its plan.
vxk_status vxk_gemm_prepare(vxk_conv3d_op *op);

// With `args->raw`, `y` is the workspace and `terms` is not read.
vxk_status vxk_gemm_launch(vxk_device *device, const vxk_gemm *gemm, const conv_args *args, vxk_buffer *terms,
                           vxk_gpu_buffers b);

#endif
