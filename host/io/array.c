#include "io/array.h"

#include "base/error.h"
#include "base/memory.h"
#include "tensor/element.h"
#include <stdlib.h>
#include <string.h>

vxk_status vxk_array_create(const vxk_tensor *like, vxk_array *array) {
    VXK_REQUIRE(array, "the place for the array is NULL");
    *array = (vxk_array){0};
    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(like, &size));
    void *data = vxk_allocate_aligned(size, 1);
    if (!data) return VXK_ERROR_MEMORY;
    array->tensor = (vxk_tensor){.dtype = like->dtype, .rank = like->rank, .data = data};
    memcpy(array->tensor.shape, like->shape, sizeof like->shape);
    return VXK_OK;
}

void vxk_array_free(vxk_array *array) {
    if (!array) return;
    free(array->tensor.data);
    *array = (vxk_array){0};
}

bool vxk_is_dense(const vxk_tensor *tensor) {
    bool dense = !tensor->literal_strides;
    for (int i = 0; i < tensor->rank; i++) dense = dense && tensor->strides[i] == 0;
    return dense;
}

vxk_tensor vxk_permute(const vxk_tensor *tensor, int rank, const int *order) {
    int64_t strides[VXK_MAX_RANK] = {0}, dense_stride = 1;
    for (int i = tensor->rank - 1; i >= 0; dense_stride *= tensor->shape[i--])
        strides[i] = vxk_is_dense(tensor) ? dense_stride : tensor->strides[i];
    vxk_tensor view = *tensor;
    view.rank = rank;
    view.literal_strides = true;
    for (int i = 0; i < rank; i++) {
        view.shape[i] = tensor->shape[order[i]];
        view.strides[i] = strides[order[i]];
    }
    return view;
}

vxk_status vxk_open_helper(vxk_device **host) {
    return vxk_device_open(&(vxk_device_params){.name = "host", .cache_dir = "", .threads = 1}, host);
}

vxk_status vxk_array_copy(const vxk_tensor *tensor, vxk_array *array) {
    VXK_TRY(vxk_array_create(tensor, array));
    vxk_device *host = NULL;
    VXK_TRY(vxk_open_helper(&host));
    vxk_status status = vxk_copy(host, tensor, &array->tensor);
    vxk_device_destroy(host);
    return status;
}

vxk_status vxk_array_rescale(vxk_array *array, double slope, double intercept, vxk_dtype dtype) {
    vxk_tensor from = array->tensor, like = from;
    like.dtype = dtype;
    vxk_array scaled;
    VXK_TRY(vxk_array_create(&like, &scaled));
    void *to = scaled.tensor.data;
    int64_t count = 1;
    for (int i = 0; i < from.rank; i++) count *= from.shape[i];
    for (int64_t i = 0; i < count; i++)
        vxk_write_element(to, dtype, i, slope * vxk_read_element(from.data, from.dtype, i) + intercept);
    free(from.data);
    array->tensor = scaled.tensor;
    return VXK_OK;
}

vxk_status vxk_array_convert(vxk_array *array, vxk_dtype dtype) {
    VXK_REQUIRE(array && array->tensor.data, "there is no array to convert");
    VXK_REQUIRE(dtype == VXK_F32 || dtype == VXK_F16, "arrays convert only to f32 and f16");
    // Adding -0 keeps the sign of either zero.
    return array->tensor.dtype == dtype ? VXK_OK : vxk_array_rescale(array, 1, -0.0, dtype);
}
