// A run of dense tensors of one type and shape, in memory of their own.
#ifndef VXK_TRIAL_TENSORS_H
#define VXK_TRIAL_TENSORS_H

#include <voxkern/buffer.h>

typedef struct vxk_tensors {
    vxk_tensor *items;
    size_t count;
    size_t bytes; // of each
} vxk_tensors;

// In buffers of `device`, or in host memory if that is NULL. The caller frees them, after a failure too.
vxk_status vxk_tensors_create(vxk_device *device, const vxk_tensor *like, size_t count, vxk_tensors *tensors);

void vxk_tensors_free(vxk_tensors *tensors);

#endif
