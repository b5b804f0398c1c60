// Checks and arithmetic on tensor descriptors.
#ifndef VXK_TENSOR_TENSOR_H
#define VXK_TENSOR_TENSOR_H

#include "base/text.h"
#include <voxkern/tensor.h>

// `role` is what messages call the tensor: "input", "weights".

// The type, the rank, the extents, and that their product fits.
vxk_status vxk_check_shape(const vxk_tensor *tensor, const char *role);

// That `tensor` has the type and shape of `expected`.
vxk_status vxk_check_matches(const vxk_tensor *tensor, const vxk_tensor *expected, const char *role);

// Checks the shape, the strides and the memory fields. `view` is the same tensor with its strides written
// out, and 0 for the stride of a unit axis.
vxk_status vxk_make_view(const vxk_tensor *tensor, const char *role, vxk_tensor *view);

// The same for a tensor that need have no memory.
vxk_status vxk_make_layout(const vxk_tensor *tensor, const char *role, vxk_tensor *view);

// These five are for checked shapes.
int64_t vxk_element_count(const vxk_tensor *tensor);
size_t vxk_dense_bytes(const vxk_tensor *tensor);
bool vxk_same_shape(const vxk_tensor *a, const vxk_tensor *b);
vxk_tensor vxk_dense_like(const vxk_tensor *tensor);   // its type and shape alone
vxk_tensor vxk_with_strides(const vxk_tensor *tensor); // written out, as in a view

// The bytes from a view's lowest element to the end of its highest, counted like `offset`.
typedef struct vxk_extent {
    int64_t begin, end;
} vxk_extent;
vxk_extent vxk_view_extent(const vxk_tensor *view);

// Which axis of a rank-5 tensor holds the channels, and which the first of depth, height and width.
static inline int vxk_channel_axis(vxk_layout layout) { return layout == VXK_NCDHW ? 1 : 4; }
static inline int vxk_depth_axis(vxk_layout layout) { return layout == VXK_NCDHW ? 2 : 1; }

static inline vxk_shape_text vxk_format_shape(const vxk_tensor *tensor) {
    return vxk_format_list(tensor->shape, tensor->rank);
}

#endif
