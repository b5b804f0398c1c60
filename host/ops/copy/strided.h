// The strided copy behind every operator that only moves elements. Call these from the body of a vxk_call(),
// on any device but the reference, with its views or with parts of them that are not empty.
#ifndef VXK_OPS_COPY_STRIDED_H
#define VXK_OPS_COPY_STRIDED_H

#include "device/device.h"

// One loop of a copy, with its steps in elements. A `from` of 0 repeats the source.
typedef struct vxk_copy_loop {
    int64_t extent, from, to;
} vxk_copy_loop;

enum { VXK_MAX_COPY_LOOPS = 2 * VXK_MAX_RANK };

// Runs nested loops, given in any order. Of `x` and `y` it uses only the type, the buffer and the offset.
vxk_status vxk_copy_loops(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y,
                          const vxk_copy_loop *loops, int count);

// y = x, for views of one shape.
vxk_status vxk_copy_view(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y);

// Both copy between `count` views of one shape and as many slots of a larger tensor. Slot i is the view
// `slot`, moved by i * `step` elements.
vxk_status vxk_copy_to_slots(vxk_device *device, const vxk_tensor *xs, size_t count, const vxk_tensor *slot,
                             int64_t step);
vxk_status vxk_copy_from_slots(vxk_device *device, const vxk_tensor *slot, int64_t step, const vxk_tensor *ys,
                               size_t count);

#endif
