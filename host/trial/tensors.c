#include "trial/tensors.h"

#include "base/error.h"
#include "base/memory.h"
#include "tensor/tensor.h"
#include <stdlib.h>

vxk_status vxk_tensors_create_mixed(vxk_device *device, const vxk_tensor *likes, size_t like_count,
                                    size_t count, vxk_tensors *tensors) {
    *tensors = (vxk_tensors){0};
    tensors->items = vxk_calloc((int64_t)count, sizeof *tensors->items);
    if (!tensors->items) return VXK_ERROR_MEMORY;
    for (; tensors->count < count; tensors->count++) {
        const vxk_tensor *like = &likes[tensors->count < like_count ? tensors->count : like_count - 1];
        vxk_tensor *item = &tensors->items[tensors->count];
        size_t bytes = 0;
        VXK_TRY(vxk_tensor_bytes(like, &bytes));
        *item = vxk_dense_like(like);
        if (device) {
            VXK_TRY(vxk_buffer_create(device, bytes, &item->buffer));
        } else {
            item->data = vxk_allocate_aligned(bytes, 1);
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
