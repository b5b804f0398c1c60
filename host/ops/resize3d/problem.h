// A resize with all defaults filled in and all checks passed.
#ifndef VXK_OPS_RESIZE3D_PROBLEM_H
#define VXK_OPS_RESIZE3D_PROBLEM_H

#include <voxkern/resize3d.h>

// Output voxel i lies at (start + i * step) / unit in the input, and beyond either end takes the end's value.
// For the nearest voxel the rounding is folded into `start`, so that the position only has to be cut.
typedef struct vxk_resize3d_axis {
    int64_t in, out, start, step, unit;
} vxk_resize3d_axis;

typedef struct vxk_resize3d_problem {
    vxk_interpolation interpolation;
    vxk_layout layout;
    vxk_resize3d_axis axes[3];
    vxk_tensor output;
} vxk_resize3d_problem;

vxk_status vxk_resize3d_resolve(const vxk_resize3d_params *params, const vxk_tensor *x,
                                vxk_resize3d_problem *problem);

void vxk_resize3d_reference(const vxk_resize3d_problem *problem, const vxk_tensor *x, const vxk_tensor *y);

#endif
