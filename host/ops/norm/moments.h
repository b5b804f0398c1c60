// The stages of a norm, which a graph schedules apart so that convolutions can take over the first and last.
//
//   moments: dense f32 [batch][part][3][channel], for each part of the voxels their count (which may be 0),
//            their mean, and the sum of their squared distances from it
//   terms:   dense f32 [batch][3][channel], the a, b and c of y = (x - a) * b + c
#ifndef VXK_OPS_NORM_MOMENTS_H
#define VXK_OPS_NORM_MOMENTS_H

#include <voxkern/norm.h>

static inline float vxk_norm_epsilon(const vxk_norm_params *params) {
    return params->epsilon > 0 ? params->epsilon : 1e-5F;
}

// Checks the operands of either norm. Those after `x` may be NULL.
vxk_status vxk_norm_check(const vxk_norm_params *params, const vxk_tensor *x, const vxk_tensor *scale,
                          const vxk_tensor *bias, const vxk_tensor *mean, const vxk_tensor *variance);

// The parts in which vxk_moments() measures a tensor of this shape.
int64_t vxk_moment_parts(const vxk_device *device, vxk_layout layout, const vxk_tensor *x);

vxk_status vxk_moments(vxk_device *device, vxk_layout layout, const vxk_tensor *x, const vxk_tensor *moments);

// Merges any number of parts. `scale` and `bias` are dense f32.
vxk_status vxk_norm_terms(vxk_device *device, const vxk_norm_params *params, const vxk_tensor *moments,
                          const vxk_tensor *scale, const vxk_tensor *bias, const vxk_tensor *terms);

#endif
