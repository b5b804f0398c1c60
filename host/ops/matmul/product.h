// A checked matrix product, as the reference and the kernels take it.
#ifndef VXK_OPS_MATMUL_PRODUCT_H
#define VXK_OPS_MATMUL_PRODUCT_H

#include "device/device.h"

// Steps are in elements.
typedef struct vxk_matrices {
    vxk_tensor batch; // a view of the first element of each matrix, in the shape of the output's batch
    int64_t row_step, column_step;
} vxk_matrices;

// `a` has `rows` by `depth` elements, and `b` has `depth` by `columns`. Only `depth` may be 0.
typedef struct vxk_product {
    int64_t rows, columns, depth;
    vxk_matrices a, b, c, y;
    bool adds; // there is a `c`
    float alpha, beta;
} vxk_product;

// On any device but the reference, from the body of a vxk_call().
vxk_status vxk_product_run(vxk_device *device, const vxk_product *product);

#endif
