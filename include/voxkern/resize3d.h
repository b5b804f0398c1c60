// Resizing a rank-5 tensor of f32 or f16, as ONNX defines it. Triples are in the order depth, height, width.
#ifndef VOXKERN_RESIZE3D_H
#define VOXKERN_RESIZE3D_H

#include <voxkern/device.h>

typedef enum vxk_interpolation { VXK_NEAREST = 0, VXK_TRILINEAR } vxk_interpolation;

// Where the output voxel i lies in the input, for a scale s.
typedef enum vxk_coordinates {
    VXK_HALF_PIXEL = 0,       // (i + 1/2) / s - 1/2
    VXK_PYTORCH_HALF_PIXEL,   // the same, but 0 for an output of one voxel
    VXK_HALF_PIXEL_SYMMETRIC, // the same, kept centred where the size was rounded down
    VXK_ALIGN_CORNERS,        // i * (input - 1) / (input * s - 1)
    VXK_ASYMMETRIC,           // i / s
    VXK_TF_HALF_PIXEL,        // (i + 1/2) / s
} vxk_coordinates;

typedef enum vxk_nearest_rule {
    VXK_NEAREST_TIES_DOWN = 0,
    VXK_NEAREST_TIES_UP,
    VXK_NEAREST_FLOOR,
    VXK_NEAREST_CEIL,
} vxk_nearest_rule;

// Each axis has a size, a scale or both, or neither to stay as it is. A scale stands for the simple fraction
// that rounds to it, so 0.7F is 7/10, and all positions are exact.
typedef struct vxk_resize3d_params {
    int64_t size[3]; // default the input's times the scale, rounded down
    float scale[3];  // default the exact ratio of the sizes
    vxk_interpolation interpolation;
    vxk_coordinates coordinates;
    vxk_nearest_rule nearest;
    vxk_layout layout;
} vxk_resize3d_params;

// The nearest voxel also takes u8 and s8.
VXK_API vxk_status vxk_resize3d_output(const vxk_resize3d_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_resize3d(vxk_device *device, const vxk_resize3d_params *params, const vxk_tensor *x,
                                const vxk_tensor *y);

#endif
