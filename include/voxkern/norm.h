// Normalisation of f32 and f16 tensors: y = (x - mean) / sqrt(variance + epsilon) * scale + bias.
#ifndef VOXKERN_NORM_H
#define VOXKERN_NORM_H

#include <voxkern/device.h>

// `x` has rank 2 or more. Its first axis is the batch, and the channels are its last axis or its second.
typedef struct vxk_norm_params {
    vxk_layout layout;
    int64_t groups; // of adjacent channels that share their statistics; default one per channel
    float epsilon;  // default 1e-5
} vxk_norm_params;

// The tensors after `x` have one f32 or f16 value per channel, and `scale` and `bias` may be NULL. `y` has
// the type and shape of `x`, and may be the very same view.

// Instance and group norm: the statistics are those of each batch entry, and are summed in f32.
VXK_API vxk_status vxk_norm(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *x,
                            const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *y);

// With given statistics. `groups` is not read.
VXK_API vxk_status vxk_batch_norm(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *x,
                                  const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *mean,
                                  const vxk_tensor *variance, const vxk_tensor *y);

#endif
