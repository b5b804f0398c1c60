// ONNX's element types and stored tensors, as ours.
#ifndef VXK_ONNX_TENSORS_H
#define VXK_ONNX_TENSORS_H

#include "onnx/files.h"
#include "onnx/printable.h"
#include "tensor/element.h"
#include "tensor/tensor.h"

// Of any tensor, declared or computed. Sums and products of extents with attributes then cannot overflow.
#define ONNX_MAX_ELEMENTS (INT64_C(1) << 40)

// From a number of TensorProto.DataType. Like those below, VXK_ERROR_UNSUPPORTED if we have no such thing.
vxk_status vxk_onnx_dtype(int64_t data_type, vxk_dtype *dtype);

// The type and the rank. The extents are left zero.
vxk_status vxk_onnx_declare(int64_t data_type, size_t rank, vxk_tensor *tensor);

vxk_status vxk_onnx_check_rank(size_t rank);
vxk_status vxk_onnx_check_size(const vxk_tensor *tensor);

// Checks the data against the shape, and moves typed and external data into raw_data. Leaves a tensor whose
// type or rank we do not have as it is: that is only a fault if a node needs it.
vxk_status vxk_onnx_load_tensor(onnx_folder *folder, onnx_pool *pool, VxkOnnx__Tensor *proto);

// A dense view of a loaded tensor.
vxk_status vxk_onnx_view_tensor(const VxkOnnx__Tensor *proto, vxk_tensor *tensor);

// "f32 [1, 2, 3]"
typedef struct onnx_tensor_text {
    char text[VXK_MAX_RANK * 22 + 16];
} onnx_tensor_text;
onnx_tensor_text vxk_onnx_format_tensor(const vxk_tensor *tensor);
#define TENSOR_TEXT(tensor) (vxk_onnx_format_tensor(tensor).text)

#endif
