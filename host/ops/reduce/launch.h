// Runs reductions on the kernels. Call these from the body of a vxk_call(), on any device but the reference.
#ifndef VXK_OPS_REDUCE_LAUNCH_H
#define VXK_OPS_REDUCE_LAUNCH_H

#include "device/device.h"
#include "lib/reduce_args.h"

typedef struct vxk_reduction {
    int kind; // REDUCE_SUM, which takes the mean, and so on
    bool reduced[VXK_MAX_RANK];
    bool takes_last;
    int64_t parts, part_stride, moment_stride; // of moments
} vxk_reduction;

// `y` is a view of the rank of `x`. But for a softmax, its strides along the reduced axes are 0.
vxk_status vxk_launch_reduction(vxk_device *device, const vxk_reduction *reduction, const vxk_tensor *x,
                                const vxk_tensor *y);

#endif
