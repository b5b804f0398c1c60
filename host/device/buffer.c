#include "base/memory.h"
#include "device/device.h"
#include <inttypes.h>
#include <stdlib.h>

vxk_status vxk_buffer_create(vxk_device *device, size_t size, vxk_buffer **buffer) {
    VXK_REQUIRE(buffer, "the place for the buffer is NULL");
    *buffer = NULL;
    VXK_TRY(vxk_device_check(device));
    vxk_buffer allocated = {.device = device, .size = size};
    VXK_TRY(device->backend->allocate(&allocated, NULL, false));
    return vxk_buffer_adopt(allocated, buffer);
}

vxk_status vxk_buffer_adopt(vxk_buffer allocated, vxk_buffer **buffer) {
    *buffer = vxk_calloc(1, sizeof **buffer);
    if (!*buffer) {
        allocated.device->backend->release(&allocated);
        return VXK_ERROR_MEMORY;
    }
    **buffer = allocated;
    vxk_device_retain(allocated.device);
    return VXK_OK;
}

void vxk_buffer_destroy(vxk_buffer *buffer) {
    if (!buffer) return;
    if (buffer->mapped) vxk_buffer_unmap(buffer);
    buffer->device->backend->release(buffer);
    vxk_device_destroy(buffer->device);
    free(buffer);
}

size_t vxk_buffer_size(const vxk_buffer *buffer) { return buffer ? buffer->size : 0; }

static vxk_status check_unmapped(const vxk_buffer *buffer) {
    VXK_REQUIRE(buffer, "the buffer is NULL");
    VXK_REQUIRE(!buffer->mapped, "the buffer is mapped");
    return vxk_device_check(buffer->device);
}

static vxk_status check_transfer(const vxk_buffer *buffer, size_t offset, size_t size, const void *host) {
    VXK_TRY(check_unmapped(buffer));
    VXK_REQUIRE(host || size == 0, "the host pointer for %zu bytes is NULL", size);
    VXK_REQUIRE(offset <= buffer->size && size <= buffer->size - offset,
                "%zu bytes at offset %zu do not fit in a buffer of %zu", size, offset, buffer->size);
    return VXK_OK;
}

vxk_status vxk_buffer_write(vxk_buffer *buffer, size_t offset, size_t size, const void *source) {
    VXK_TRY(check_transfer(buffer, offset, size, source));
    if (size) VXK_TRY(buffer->device->backend->write(buffer, offset, size, source));
    return vxk_device_finish(buffer->device);
}

vxk_status vxk_buffer_read(vxk_buffer *buffer, size_t offset, size_t size, void *destination) {
    VXK_TRY(check_transfer(buffer, offset, size, destination));
    if (size) VXK_TRY(buffer->device->backend->read(buffer, offset, size, destination));
    return vxk_device_finish(buffer->device);
}

vxk_status vxk_buffer_map(vxk_buffer *buffer, void **data) {
    VXK_TRY(check_unmapped(buffer));
    VXK_REQUIRE(data, "the place for the mapped pointer is NULL");
    VXK_TRY(buffer->device->backend->map(buffer, data));
    buffer->mapped = *data;
    return VXK_OK;
}

vxk_status vxk_buffer_unmap(vxk_buffer *buffer) {
    VXK_REQUIRE(buffer && buffer->mapped, "the buffer is not mapped");
    VXK_TRY(vxk_device_check(buffer->device));
    VXK_TRY(buffer->device->backend->unmap(buffer));
    buffer->mapped = NULL;
    return VXK_OK;
}
