// Other ways to look at a tensor's memory. They need no device and move nothing; vxk_copy() of a view does.
//
// A view has its strides written out, and the memory fields of `x`, which may be unset. Negative axes count
// from the end. `view` may be `x`.
#ifndef VOXKERN_VIEW_H
#define VOXKERN_VIEW_H

#include <voxkern/tensor.h>

typedef struct vxk_shape {
    int rank;
    int64_t extents[VXK_MAX_RANK];
} vxk_shape;

// The same elements in the same order, last axis fastest. One extent may be -1, for what is left.
// VXK_ERROR_UNSUPPORTED says that no strides can express it, so that `x` needs a dense copy first.
VXK_API vxk_status vxk_reshape_view(const vxk_shape *shape, const vxk_tensor *x, vxk_tensor *view);

// Broadcasts `x` and `shape` against each other, as NumPy does.
VXK_API vxk_status vxk_expand_view(const vxk_shape *shape, const vxk_tensor *x, vxk_tensor *view);

typedef struct vxk_transpose_params {
    int rank;               // entries of `axes`; 0 reverses the axes
    int axes[VXK_MAX_RANK]; // for each axis of the view, the axis of `x`
} vxk_transpose_params;

VXK_API vxk_status vxk_transpose_view(const vxk_transpose_params *params, const vxk_tensor *x,
                                      vxk_tensor *view);

// Python's start:stop:step along `axis`. Bounds count from the end if negative, and are clamped, so that
// INT64_MAX and INT64_MIN stand for the ends.
typedef struct vxk_range {
    int axis;
    int64_t start, stop;
    int64_t step; // default 1
} vxk_range;

typedef struct vxk_slice_params {
    int count;
    vxk_range ranges[VXK_MAX_RANK];
} vxk_slice_params;

VXK_API vxk_status vxk_slice_view(const vxk_slice_params *params, const vxk_tensor *x, vxk_tensor *view);

#endif
