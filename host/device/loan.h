// Host memory lent to a device for one call.
#ifndef VXK_DEVICE_LOAN_H
#define VXK_DEVICE_LOAN_H

#include "device/device.h"

// Where a tensor that is not empty lies. `base` is 0 for host memory.
typedef struct vxk_placement {
    uintptr_t base;
    uint64_t begin, end;
    vxk_tensor *view;
    bool written;
} vxk_placement;

// OpenCL forbids two buffers over one byte, so a loan may hold several tensors.
typedef struct vxk_loan {
    vxk_buffer buffer;
    const vxk_placement *first, *end;
    char *memory;
    char *landing; // where the buffer comes back to, if not straight to `memory`
} vxk_loan;

// Lends the tensor at `first` and those that interleave with it, and points their views at the loan's buffer.
// The placements are sorted by address. A failure leaves nothing to end.
vxk_status vxk_loan_begin(vxk_device *device, const vxk_placement *first, const vxk_placement *end,
                          vxk_loan *loan);

// Queues the way back for what was written.
vxk_status vxk_loan_fetch(vxk_loan *loan);

// Call once the device has finished.
void vxk_loan_end(vxk_loan *loan, bool succeeded);

#endif
