// Matrix products of f32 or f16, summed in f32: y = alpha * a b + beta * c.
#ifndef VOXKERN_MATMUL_H
#define VOXKERN_MATMUL_H

#include <voxkern/device.h>

typedef struct vxk_matmul_params {
    bool transposes_a, transposes_b; // their last two axes
    bool scales;                     // without it, alpha and beta are 1
    float alpha, beta;
} vxk_matmul_params;

// As NumPy's matmul: leading axes broadcast, and a vector counts as one row or column. `c` may be NULL, and
// broadcasts to the output.
VXK_API vxk_status vxk_matmul_output(const vxk_matmul_params *params, const vxk_tensor *a,
                                     const vxk_tensor *b, const vxk_tensor *c, vxk_tensor *y);
VXK_API vxk_status vxk_matmul(vxk_device *device, const vxk_matmul_params *params, const vxk_tensor *a,
                              const vxk_tensor *b, const vxk_tensor *c, const vxk_tensor *y);

#endif
