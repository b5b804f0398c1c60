// A norm with all defaults filled in and all checks passed.
#ifndef VXK_OPS_NORM_PROBLEM_H
#define VXK_OPS_NORM_PROBLEM_H

#include "ops/norm/moments.h"

typedef struct vxk_norm_problem {
    int axis; // of the channels
    int64_t batch, channels, group_size;
    float epsilon;
} vxk_norm_problem;

// The order of the inputs of a norm, or of its terms, where the moments stand first. Those not given are
// empty.
enum { VXK_NORM_X, VXK_NORM_SCALE, VXK_NORM_BIAS, VXK_NORM_MEAN, VXK_NORM_VARIANCE, VXK_NORM_INPUTS };

// The rows of a record of moments.
enum { VXK_MOMENT_COUNT, VXK_MOMENT_MEAN, VXK_MOMENT_SQUARES, VXK_MOMENTS };

static inline int vxk_norm_axis(vxk_layout layout, const vxk_tensor *x) {
    return layout == VXK_NCDHW ? 1 : x->rank - 1;
}

// All of these take the views of a vxk_call().
vxk_status vxk_launch_norm(vxk_device *device, const vxk_norm_problem *problem, const vxk_tensor *inputs,
                           const vxk_tensor *y);
vxk_status vxk_launch_moments(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *moments);
vxk_status vxk_launch_norm_terms(vxk_device *device, const vxk_norm_problem *problem,
                                 const vxk_tensor *inputs, const vxk_tensor *terms);

void vxk_norm_reference(const vxk_norm_problem *problem, const vxk_tensor *inputs, const vxk_tensor *y);
void vxk_moments_reference(int axis, const vxk_tensor *x, const vxk_tensor *moments);
void vxk_norm_terms_reference(const vxk_norm_problem *problem, const vxk_tensor *inputs,
                              const vxk_tensor *terms);

#endif
