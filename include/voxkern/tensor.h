// Tensors: plain structs that describe memory and own none of it.
#ifndef VOXKERN_TENSOR_H
#define VOXKERN_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <voxkern/status.h>

#define VXK_MAX_RANK 8

typedef enum vxk_dtype {
    VXK_F32 = 0,
    VXK_F16,
    VXK_U8,
    VXK_S8,
    VXK_S32,
    VXK_U16,
    VXK_S16,
    VXK_U32,
    VXK_U64,
    VXK_S64,
    VXK_F64,
    VXK_BOOL,
} vxk_dtype;

// The order of a volume's five axes: batch, depth, height, width and channels.
typedef enum vxk_layout { VXK_NDHWC = 0, VXK_NCDHW } vxk_layout;

typedef struct vxk_buffer vxk_buffer;

// Set either `data` or `buffer`, aligned to the element size. A call returns with its work done if any of
// its tensors is in host memory. With only buffers it returns once the work is queued.
typedef struct vxk_tensor {
    vxk_dtype dtype;
    int rank; // 0 is a scalar
    int64_t shape[VXK_MAX_RANK];
    int64_t strides[VXK_MAX_RANK]; // in elements, of any sign; all zero means dense, last axis fastest
    bool literal_strides;          // all-zero strides mean one element repeated
    void *data;                    // host memory
    vxk_buffer *buffer;            // device memory
    int64_t offset;                // bytes from `data`, or from the start of `buffer`, to element [0, 0, ...]
} vxk_tensor;

// Bytes per element, or 0 for a value outside the enum.
VXK_API size_t vxk_dtype_size(vxk_dtype dtype);

// "f32", "u8" and so on, or NULL for a value outside the enum.
VXK_API const char *vxk_dtype_name(vxk_dtype dtype);

// The bytes that a dense tensor of this type and shape needs. Fails if the shape is invalid or too large.
VXK_API vxk_status vxk_tensor_bytes(const vxk_tensor *tensor, size_t *bytes);

#endif
