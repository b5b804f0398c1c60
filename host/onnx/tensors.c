#include "onnx/tensors.h"

#include "base/numbers.h"
#include "base/text.h"
#include <inttypes.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "raw_data is used as it is");

enum { ABSENT = -1, EXTERNAL_LOCATION = 1 };

static const struct {
    const char *name;
    int dtype;
} data_types[] = {
    {"undefined", ABSENT},      {"float", VXK_F32},       {"uint8", VXK_U8},          {"int8", VXK_S8},
    {"uint16", VXK_U16},        {"int16", VXK_S16},       {"int32", VXK_S32},         {"int64", VXK_S64},
    {"string", ABSENT},         {"bool", VXK_BOOL},       {"float16", VXK_F16},       {"double", VXK_F64},
    {"uint32", VXK_U32},        {"uint64", VXK_U64},      {"complex64", ABSENT},      {"complex128", ABSENT},
    {"bfloat16", ABSENT},       {"float8e4m3fn", ABSENT}, {"float8e4m3fnuz", ABSENT}, {"float8e5m2", ABSENT},
    {"float8e5m2fnuz", ABSENT}, {"uint4", ABSENT},        {"int4", ABSENT},
};

vxk_status vxk_onnx_dtype(int64_t data_type, vxk_dtype *dtype) {
    if ((uint64_t)data_type >= VXK_COUNT(data_types))
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "type number %" PRId64 " is not supported", data_type);
    if (data_types[data_type].dtype == ABSENT)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "type %s is not supported", data_types[data_type].name);
    *dtype = (vxk_dtype)data_types[data_type].dtype;
    return VXK_OK;
}

vxk_status vxk_onnx_check_rank(size_t rank) {
    if (rank <= VXK_MAX_RANK) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "rank %zu is over the limit of %d", rank, VXK_MAX_RANK);
}

vxk_status vxk_onnx_declare(int64_t data_type, size_t rank, vxk_tensor *tensor) {
    VXK_TRY(vxk_onnx_check_rank(rank));
    *tensor = (vxk_tensor){.rank = (int)rank};
    return vxk_onnx_dtype(data_type, &tensor->dtype);
}

vxk_status vxk_onnx_check_size(const vxk_tensor *tensor) {
    int64_t count = 1;
    for (int i = 0; i < tensor->rank; i++) {
        VXK_REQUIRE(tensor->shape[i] >= 0, "%s has a negative extent", TENSOR_TEXT(tensor));
        if (!vxk_multiply(count, vxk_max(1, tensor->shape[i]), &count) || count > ONNX_MAX_ELEMENTS)
            return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s is over the limit of 2^40 elements",
                            TENSOR_TEXT(tensor));
    }
    return VXK_OK;
}

onnx_tensor_text vxk_onnx_format_tensor(const vxk_tensor *tensor) {
    onnx_tensor_text shown = {""};
    vxk_append(shown.text, sizeof shown, "%s %s", vxk_dtype_name(tensor->dtype),
               vxk_format_list(tensor->shape, tensor->rank).text);
    return shown;
}

vxk_status vxk_onnx_view_tensor(const VxkOnnx__Tensor *proto, vxk_tensor *tensor) {
    VXK_TRY(vxk_onnx_declare(proto->data_type, proto->n_dims, tensor));
    for (int i = 0; i < tensor->rank; i++) tensor->shape[i] = proto->dims[i];
    tensor->data = proto->raw_data.data;
    return VXK_OK;
}

typedef struct typed_field {
    size_t *count;
    void *values;
    size_t size; // of one value
} typed_field;

static typed_field typed_field_of(VxkOnnx__Tensor *proto, vxk_dtype dtype) {
    switch (dtype) {
    case VXK_F32: return (typed_field){&proto->n_float_data, proto->float_data, sizeof(float)};
    case VXK_F64: return (typed_field){&proto->n_double_data, proto->double_data, sizeof(double)};
    case VXK_S64: return (typed_field){&proto->n_int64_data, proto->int64_data, sizeof(int64_t)};
    case VXK_U32:
    case VXK_U64: return (typed_field){&proto->n_uint64_data, proto->uint64_data, sizeof(uint64_t)};
    default: return (typed_field){&proto->n_int32_data, proto->int32_data, sizeof(int32_t)};
    }
}

// A narrow type keeps its bits at the low end of each value, so it packs in place.
static ProtobufCBinaryData pack_typed(typed_field field, size_t element_size) {
    ProtobufCBinaryData raw = {*field.count * element_size, field.values};
    for (size_t i = 0; element_size < field.size && i < *field.count; i++)
        memmove(raw.data + i * element_size, raw.data + i * field.size, element_size);
    *field.count = 0;
    return raw;
}

static vxk_status gather_bytes(onnx_folder *folder, onnx_pool *pool, VxkOnnx__Tensor *proto,
                               vxk_tensor *tensor) {
    size_t size = 0;
    VXK_TRY(vxk_onnx_check_size(tensor));
    VXK_TRY(vxk_tensor_bytes(tensor, &size));
    if (proto->data_location == EXTERNAL_LOCATION) {
        VXK_TRY(vxk_onnx_read_external(folder, pool, proto, size, &proto->raw_data.data));
        proto->raw_data.len = size;
        proto->has_data_location = false;
        proto->n_external_data = 0;
    } else if (!proto->raw_data.len) {
        proto->raw_data = pack_typed(typed_field_of(proto, tensor->dtype), vxk_dtype_size(tensor->dtype));
    }
    proto->has_raw_data = true;
    VXK_REQUIRE(proto->raw_data.len == size, "it holds %zu bytes, and %s needs %zu", proto->raw_data.len,
                TENSOR_TEXT(tensor), size);
    for (size_t i = 0; tensor->dtype == VXK_BOOL && i < size; i++)
        proto->raw_data.data[i] = proto->raw_data.data[i] != 0;
    return VXK_OK;
}

vxk_status vxk_onnx_load_tensor(onnx_folder *folder, onnx_pool *pool, VxkOnnx__Tensor *proto) {
    vxk_tensor tensor;
    return vxk_onnx_view_tensor(proto, &tensor) == VXK_OK ? gather_bytes(folder, pool, proto, &tensor)
                                                          : VXK_OK;
}
