// A pooling with all defaults filled in and all checks passed.
#ifndef VXK_OPS_POOL3D_PROBLEM_H
#define VXK_OPS_POOL3D_PROBLEM_H

#include <voxkern/pool3d.h>

// In ceil mode the last window may reach beyond `pad_after`.
typedef struct vxk_pool3d_axis {
    int64_t in, out, kernel, stride, dilation, pad_before, pad_after;
} vxk_pool3d_axis;

typedef struct vxk_pool3d_problem {
    vxk_pool_kind kind;
    vxk_layout layout;
    bool counts_padding;
    vxk_pool3d_axis axes[3];
    vxk_tensor output;
} vxk_pool3d_problem;

void vxk_pool3d_reference(const vxk_pool3d_problem *problem, const vxk_tensor *x, const vxk_tensor *y);

#endif
