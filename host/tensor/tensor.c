#include "tensor/tensor.h"

#include "base/numbers.h"
#include "base/text.h"
#include <inttypes.h>
#include <string.h>

// Sums of a few sizes and offsets below this cannot overflow.
#define MAX_BYTES (PTRDIFF_MAX > INT32_MAX ? INT64_MAX / 16 : INT32_MAX)

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [VXK_F32] = {"f32", 4}, [VXK_F16] = {"f16", 2}, [VXK_U8] = {"u8", 1},   [VXK_S8] = {"s8", 1},
    [VXK_S32] = {"s32", 4}, [VXK_U16] = {"u16", 2}, [VXK_S16] = {"s16", 2}, [VXK_U32] = {"u32", 4},
    [VXK_U64] = {"u64", 8}, [VXK_S64] = {"s64", 8}, [VXK_F64] = {"f64", 8}, [VXK_BOOL] = {"bool", 1},
};

size_t vxk_dtype_size(vxk_dtype dtype) { return (size_t)dtype < VXK_COUNT(dtypes) ? dtypes[dtype].size : 0; }

const char *vxk_dtype_name(vxk_dtype dtype) { return vxk_dtype_size(dtype) ? dtypes[dtype].name : NULL; }

vxk_status vxk_check_shape(const vxk_tensor *tensor, const char *role) {
    VXK_REQUIRE(tensor, "%s is NULL", role);
    int64_t bytes = (int64_t)vxk_dtype_size(tensor->dtype);
    VXK_REQUIRE(bytes, "%s has the unknown type %d", role, (int)tensor->dtype);
    VXK_REQUIRE(tensor->rank >= 0 && tensor->rank <= VXK_MAX_RANK, "%s has rank %d, outside 0 to %d", role,
                tensor->rank, VXK_MAX_RANK);
    for (int i = 0; i < tensor->rank; i++) {
        VXK_REQUIRE(tensor->shape[i] >= 0, "%s has a negative extent: %s", role,
                    vxk_format_shape(tensor).text);
        VXK_REQUIRE(vxk_multiply(bytes, vxk_max(tensor->shape[i], 1), &bytes) && bytes <= MAX_BYTES,
                    "%s is too large: the size of %s %s overflows", role, vxk_dtype_name(tensor->dtype),
                    vxk_format_shape(tensor).text);
    }
    return VXK_OK;
}

vxk_status vxk_check_matches(const vxk_tensor *tensor, const vxk_tensor *expected, const char *role) {
    VXK_TRY(vxk_check_shape(tensor, role));
    VXK_REQUIRE(tensor->dtype == expected->dtype, "%s has type %s, expected %s", role,
                vxk_dtype_name(tensor->dtype), vxk_dtype_name(expected->dtype));
    VXK_REQUIRE(vxk_same_shape(tensor, expected), "%s has shape %s, expected %s", role,
                vxk_format_shape(tensor).text, vxk_format_shape(expected).text);
    return VXK_OK;
}

int64_t vxk_element_count(const vxk_tensor *tensor) {
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++) count *= tensor->shape[i];
    return count;
}

size_t vxk_dense_bytes(const vxk_tensor *tensor) {
    return (size_t)vxk_element_count(tensor) * vxk_dtype_size(tensor->dtype);
}

bool vxk_same_shape(const vxk_tensor *a, const vxk_tensor *b) {
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof(int64_t)) == 0;
}

vxk_tensor vxk_dense_like(const vxk_tensor *tensor) {
    vxk_tensor dense = {.dtype = tensor->dtype, .rank = tensor->rank};
    memcpy(dense.shape, tensor->shape, tensor->rank * sizeof(int64_t));
    return dense;
}

vxk_status vxk_tensor_bytes(const vxk_tensor *tensor, size_t *bytes) {
    VXK_TRY(vxk_check_shape(tensor, "tensor"));
    VXK_REQUIRE(bytes, "the place for the size is NULL");
    *bytes = vxk_dense_bytes(tensor);
    return VXK_OK;
}

vxk_tensor vxk_with_strides(const vxk_tensor *tensor) {
    vxk_tensor view = *tensor;
    bool dense = !view.literal_strides;
    for (int i = 0; i < view.rank; i++) dense = dense && view.strides[i] == 0;
    int64_t dense_stride = 1;
    for (int i = view.rank - 1; i >= 0; i--) {
        if (dense) view.strides[i] = dense_stride;
        if (view.shape[i] == 1) view.strides[i] = 0;
        dense_stride *= view.shape[i];
    }
    view.literal_strides = true;
    return view;
}

static bool is_addressable(int64_t bytes) { return bytes >= -MAX_BYTES && bytes <= MAX_BYTES; }

vxk_status vxk_make_layout(const vxk_tensor *tensor, const char *role, vxk_tensor *view) {
    VXK_TRY(vxk_check_shape(tensor, role));
    *view = vxk_with_strides(tensor);
    if (vxk_element_count(view) == 0) return VXK_OK;

    int64_t size = (int64_t)vxk_dtype_size(view->dtype), span = 0;
    VXK_REQUIRE(is_addressable(view->offset), "%s has the offset %" PRId64 ", which overflows", role,
                view->offset);
    for (int i = 0; i < view->rank; i++) {
        int64_t reach = 0;
        VXK_REQUIRE(vxk_multiply(view->strides[i], (view->shape[i] - 1) * size, &reach) &&
                        is_addressable(reach) && is_addressable(span + imaxabs(reach)),
                    "%s has the strides %s, which overflow", role,
                    vxk_format_list(tensor->strides, tensor->rank).text);
        span += imaxabs(reach);
    }
    return VXK_OK;
}

vxk_status vxk_make_view(const vxk_tensor *tensor, const char *role, vxk_tensor *view) {
    VXK_TRY(vxk_make_layout(tensor, role, view));
    if (vxk_element_count(view) == 0) return VXK_OK;
    VXK_REQUIRE(view->data || view->buffer, "%s has neither data nor a buffer", role);
    VXK_REQUIRE(!view->data || !view->buffer, "%s has both data and a buffer", role);
    size_t size = vxk_dtype_size(view->dtype);
    VXK_REQUIRE((((uintptr_t)view->data + (uintptr_t)view->offset) & (size - 1)) == 0,
                "%s is not aligned to its %zu-byte elements", role, size);
    return VXK_OK;
}

vxk_extent vxk_view_extent(const vxk_tensor *view) {
    if (vxk_element_count(view) == 0) return (vxk_extent){0, 0};
    int64_t size = (int64_t)vxk_dtype_size(view->dtype);
    vxk_extent extent = {view->offset, view->offset + size};
    for (int i = 0; i < view->rank; i++) {
        int64_t reach = view->strides[i] * (view->shape[i] - 1) * size;
        *(reach < 0 ? &extent.begin : &extent.end) += reach;
    }
    return extent;
}
