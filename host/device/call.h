// One run of an operator: checks its tensors' memory, and lends host memory to the device.
#ifndef VXK_DEVICE_CALL_H
#define VXK_DEVICE_CALL_H

#include "device/device.h"

// `inputs` and `outputs` are views as vxk_make_view() makes them, in buffers of the locked device. An empty
// input has no buffer. A body may call other operators on them.
typedef vxk_status (*vxk_call_body)(vxk_device *device, const void *context, const vxk_tensor *inputs,
                                    const vxk_tensor *outputs);

// Calls `body` unless every output is empty. Waits for the device if any tensor is in host memory.
vxk_status vxk_call(vxk_device *device, vxk_call_body body, const void *context, const vxk_tensor *inputs,
                    size_t input_count, const vxk_tensor *outputs, size_t output_count);

// The same for an operator whose output may be the very same view as an input from `first_shared` on.
vxk_status vxk_call_in_place(vxk_device *device, vxk_call_body body, const void *context,
                             const vxk_tensor *inputs, size_t input_count, size_t first_shared,
                             const vxk_tensor *outputs, size_t output_count);

// Element [0, 0, ...] of such a view, on the host and reference devices.
static inline char *vxk_view_memory(const vxk_tensor *view) {
    return view->buffer ? (char *)view->buffer->handle + view->offset : NULL;
}

#endif
