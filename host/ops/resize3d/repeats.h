#ifndef VXK_OPS_RESIZE3D_REPEATS_H
#define VXK_OPS_RESIZE3D_REPEATS_H

#include <voxkern/resize3d.h>

// Whether a valid resize does what vxk_upsample3d() does with `factors`.
bool vxk_resize3d_repeats(const vxk_resize3d_params *params, const vxk_tensor *x, int64_t factors[3]);

#endif
