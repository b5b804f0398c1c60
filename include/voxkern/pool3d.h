// Pooling of a rank-5 tensor of f32 or f16. Triples are in the order depth, height, width.
#ifndef VOXKERN_POOL3D_H
#define VOXKERN_POOL3D_H

#include <voxkern/conv3d.h>

typedef enum vxk_pool_kind { VXK_POOL_MAX = 0, VXK_POOL_AVERAGE } vxk_pool_kind;

typedef struct vxk_pool3d_params {
    vxk_pool_kind kind;
    vxk_layout layout;
    bool global;         // one window over the whole volume; the fields below are not read
    int64_t kernel[3];   // default 1
    int64_t stride[3];   // default the kernel's extent
    int64_t dilation[3]; // default 1
    vxk_padding padding;
    int64_t pad_before[3], pad_after[3];
    bool ceil_mode;      // round the output size up, but start no window in the trailing padding
    bool counts_padding; // in the divisor of an average
} vxk_pool3d_params;

// A maximum also takes u8 and s8. It ignores the padding, and is NaN if its window holds one.
// A window that lies wholly in the padding gives the lowest value of the type, or an average of 0.
VXK_API vxk_status vxk_pool3d_output(const vxk_pool3d_params *params, const vxk_tensor *x, vxk_tensor *y);
VXK_API vxk_status vxk_pool3d(vxk_device *device, const vxk_pool3d_params *params, const vxk_tensor *x,
                              const vxk_tensor *y);

#endif
