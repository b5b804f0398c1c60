// A product in its simplest form, as the CPU and GPU kernels take it.
#ifndef VXK_OPS_MATMUL_PLAN_H
#define VXK_OPS_MATMUL_PLAN_H

#include "device/device.h"
#include "lib/matmul_args.h"

typedef struct vxk_product_plan {
    matmul_args args; // its batch has no axis of extent 1
    int64_t matrices;
    vxk_buffer *a, *b, *c, *y; // all set
} vxk_product_plan;

// With no more rows than this, a product is bound by reading `b`.
enum { VXK_THIN_ROWS = 8 };

vxk_status vxk_product_on_cpu(vxk_device *device, const vxk_product_plan *plan);
vxk_status vxk_product_on_gpu(vxk_device *device, const vxk_product_plan *plan);

#endif
