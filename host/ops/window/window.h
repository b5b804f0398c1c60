// Runs pooling and resizing on their kernels, from the body of a vxk_call() on any device but the reference.
#ifndef VXK_OPS_WINDOW_WINDOW_H
#define VXK_OPS_WINDOW_WINDOW_H

#include "device/device.h"
#include "lib/window_args.h"

// `kind` is WINDOW_MAX or the like. The axes get their extents and strides from the views.
vxk_status vxk_launch_window(vxk_device *device, int kind, vxk_layout layout, const window_axis axes[3],
                             const vxk_tensor *x, const vxk_tensor *y);

#endif
