// Dense tensors in memory of their own.
#ifndef VXK_TRIAL_TENSORS_H
#define VXK_TRIAL_TENSORS_H

#include <voxkern/buffer.h>

typedef struct vxk_tensors {
    vxk_tensor *items;
    size_t count;
} vxk_tensors;

// In buffers of `device`, or in host memory if that is NULL. The caller frees them, after a failure too.
// They take the types and shapes of `likes` in turn, and those beyond `like_count` that of the last.
vxk_status vxk_tensors_create_mixed(vxk_device *device, const vxk_tensor *likes, size_t like_count,
                                    size_t count, vxk_tensors *tensors);

static inline vxk_status vxk_tensors_create(vxk_device *device, const vxk_tensor *like, size_t count,
                                            vxk_tensors *tensors) {
    return vxk_tensors_create_mixed(device, like, 1, count, tensors);
}

void vxk_tensors_free(vxk_tensors *tensors);

#endif
