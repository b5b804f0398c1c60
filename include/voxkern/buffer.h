// Device memory.
#ifndef VOXKERN_BUFFER_H
#define VOXKERN_BUFFER_H

#include <voxkern/device.h>

// The contents start undefined. `size` may be 0.
VXK_API vxk_status vxk_buffer_create(vxk_device *device, size_t size, vxk_buffer **buffer);

// Queued work that uses the buffer still completes.
VXK_API void vxk_buffer_destroy(vxk_buffer *buffer);

VXK_API size_t vxk_buffer_size(const vxk_buffer *buffer);

// Both wait for queued work and for the transfer. vxk_copy() transfers strided tensors.
VXK_API vxk_status vxk_buffer_write(vxk_buffer *buffer, size_t offset, size_t size, const void *source);
VXK_API vxk_status vxk_buffer_read(vxk_buffer *buffer, size_t offset, size_t size, void *destination);

// Waits for queued work and exposes the whole buffer, without a copy where the device shares host memory.
// Operators refuse the buffer until it is unmapped.
VXK_API vxk_status vxk_buffer_map(vxk_buffer *buffer, void **data);
VXK_API vxk_status vxk_buffer_unmap(vxk_buffer *buffer);

#endif
