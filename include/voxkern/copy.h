// Operators that only move elements, bit for bit, for every type. They need no preparation.
//
// An output has the type and shape that the matching *_output function describes, and any strides. It must
// not overlap an input, another output or itself. The *_output functions need no device and read no data.
#ifndef VOXKERN_COPY_H
#define VOXKERN_COPY_H

#include <voxkern/device.h>

// y = x, between any two views of one shape: transposes, slices, uploads and downloads.
VXK_API vxk_status vxk_copy(vxk_device *device, const vxk_tensor *x, const vxk_tensor *y);

// Nearest-neighbour upsampling of a rank-5 tensor.
typedef struct vxk_upsample3d_params {
    int64_t factors[3]; // depth, height, width; each at least 1
    vxk_layout layout;
} vxk_upsample3d_params;

VXK_API vxk_status vxk_upsample3d_output(const vxk_upsample3d_params *params, const vxk_tensor *x,
                                         vxk_tensor *y);
VXK_API vxk_status vxk_upsample3d(vxk_device *device, const vxk_upsample3d_params *params,
                                  const vxk_tensor *x, const vxk_tensor *y);

// NumPy's tile: repeats and shape are aligned at the last axis, and the shorter is extended with ones.
typedef struct vxk_tile_params {
    int rank; // entries of `repeats`
    int64_t repeats[VXK_MAX_RANK];
} vxk_tile_params;

// Fills in the parameters that repeat one axis of `x` `count` times. A negative axis counts from the end.
VXK_API vxk_status vxk_tile_along_axis(const vxk_tensor *x, int axis, int64_t count, vxk_tile_params *params);
VXK_API vxk_status vxk_tile_output(const vxk_tile_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_tile(vxk_device *device, const vxk_tile_params *params, const vxk_tensor *x,
                            const vxk_tensor *y);

// Joins `count` tensors of one type and shape along a new axis. A negative axis counts from the output's end.
VXK_API vxk_status vxk_stack_output(int axis, const vxk_tensor *xs, size_t count, vxk_tensor *y);
VXK_API vxk_status vxk_stack(vxk_device *device, int axis, const vxk_tensor *xs, size_t count,
                             const vxk_tensor *y);

// Splits `x` along an axis into `count` tensors without it. `y` describes each of them.
VXK_API vxk_status vxk_unstack_output(int axis, const vxk_tensor *x, vxk_tensor *y, size_t *count);
VXK_API vxk_status vxk_unstack(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *ys,
                               size_t count);

// Joins `count` tensors that differ at most in their extent along `axis`.
VXK_API vxk_status vxk_concat_output(int axis, const vxk_tensor *xs, size_t count, vxk_tensor *y);
VXK_API vxk_status vxk_concat(vxk_device *device, int axis, const vxk_tensor *xs, size_t count,
                              const vxk_tensor *y);

// The reverse. The extents of `ys` along `axis` say where to cut, and add up to that of `x`.
VXK_API vxk_status vxk_split(vxk_device *device, int axis, const vxk_tensor *x, const vxk_tensor *ys,
                             size_t count);

typedef enum vxk_pad_mode {
    VXK_PAD_CONSTANT = 0,
    VXK_PAD_EDGE,    // repeats the outermost element
    VXK_PAD_REFLECT, // mirrors about the outermost element, as often as it takes
} vxk_pad_mode;

typedef struct vxk_pad_params {
    int64_t before[VXK_MAX_RANK],
        after[VXK_MAX_RANK]; // for each axis; a negative count crops, before any padding
    vxk_pad_mode mode;
    double value; // the constant
} vxk_pad_params;

VXK_API vxk_status vxk_pad_output(const vxk_pad_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_pad(vxk_device *device, const vxk_pad_params *params, const vxk_tensor *x,
                           const vxk_tensor *y);

#endif
