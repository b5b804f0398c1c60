#include "trial/tensors.h"

#include "base/error.h"
#include "base/memory.h"
#include <stdlib.h>
#include <string.h>

vxk_status vxk_tensors_create(vxk_device *device, const vxk_tensor *like, size_t count,
                              vxk_tensors *tensors) {
    *tensors = (vxk_tensors){0};
    VXK_TRY(vxk_tensor_bytes(like, &tensors->bytes));
    tensors->items = vxk_calloc((int64_t)count, sizeof *tensors->items);
    if (!tensors->items) return VXK_ERROR_MEMORY;
    for (; tensors->count < count; tensors->count++) {
        vxk_tensor *item = &tensors->items[tensors->count];
        *item = (vxk_tensor){.dtype = like->dtype, .rank = like->rank};
        memcpy(item->shape, like->shape, sizeof item->shape);
        if (device) {
            VXK_TRY(vxk_buffer_create(device, tensors->bytes, &item->buffer));
        } else {
            item->data = vxk_allocate_aligned(tensors->bytes, 1);
            if (!item->data) return VXK_ERROR_MEMORY;
        }
    }
    return VXK_OK;
}

void vxk_tensors_free(vxk_tensors *tensors) {
    for (size_t i = 0; i < tensors->count; i++) {
        vxk_buffer_destroy(tensors->items[i].buffer);
        free(tensors->items[i].data);
    }
    free(tensors->items);
    *tensors = (vxk_tensors){0};
}
