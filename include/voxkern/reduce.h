// Operators along the axes of an f32 or f16 tensor. They sum in f32. Negative axes count from the end.
#ifndef VOXKERN_REDUCE_H
#define VOXKERN_REDUCE_H

#include <voxkern/device.h>

typedef struct vxk_mean_params {
    int axis_count; // 0 takes all axes
    int axes[VXK_MAX_RANK];
    bool keeps_axes; // with an extent of 1
} vxk_mean_params;

VXK_API vxk_status vxk_mean_output(const vxk_mean_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_mean(vxk_device *device, const vxk_mean_params *params, const vxk_tensor *x,
                            const vxk_tensor *y);

// The index of the largest element. A NaN counts as the largest. The axis has fewer than 2^31 elements.
typedef struct vxk_argmax_params {
    int axis;
    bool keeps_axis; // with an extent of 1
    bool takes_last; // of equal elements, rather than the first
    vxk_dtype dtype; // an integer type that holds every index; default VXK_S64
} vxk_argmax_params;

VXK_API vxk_status vxk_argmax_output(const vxk_argmax_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_argmax(vxk_device *device, const vxk_argmax_params *params, const vxk_tensor *x,
                              const vxk_tensor *y);

// `y` has the type and shape of `x`, and may be the very same view.
VXK_API vxk_status vxk_softmax(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *y);

#endif
