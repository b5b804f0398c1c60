// What a graph asks of a convolution beyond the public parameters.
#ifndef VXK_OPS_CONV3D_FUSION_H
#define VXK_OPS_CONV3D_FUSION_H

#include <voxkern/conv3d.h>

typedef struct vxk_conv3d_fusion {
    // The input first goes through a norm's terms and `input_activation`. The padding stays zero.
    bool normalizes;
    vxk_activation input_activation;
    bool adds;     // a residual, after the bias and before the activation
    bool measures; // the moments of the output, after the activation
} vxk_conv3d_fusion;

// Those of the three that this convolution can have on this device, in any combination.
vxk_conv3d_fusion vxk_conv3d_possible_fusion(const vxk_device *device, const vxk_conv3d_params *params,
                                             vxk_dtype dtype);

// With a `fusion`, even an empty one, the choice is for a network, whose weights are cold and add up in
// memory. With `estimates`, the operator has its info and its parts, but no packed weights, and cannot run.
vxk_status vxk_conv3d_create_fused(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                                   const vxk_conv3d_fusion *fusion, bool estimates, vxk_conv3d_op **op);

// The parts per batch entry of the moments that it writes.
int64_t vxk_conv3d_moment_parts(const vxk_conv3d_op *op);

// Each is read only if the fusion asks for it. ops/norm/moments.h has the form of the terms and the moments.
typedef struct vxk_conv3d_extras {
    vxk_tensor terms;
    vxk_tensor residual; // like the output, with any strides; may be the very same view
    vxk_tensor moments;
} vxk_conv3d_extras;

vxk_status vxk_conv3d_run_fused(vxk_conv3d_op *op, const vxk_tensor *x, const vxk_conv3d_extras *extras,
                                const vxk_tensor *y);

#endif
