// How a Winograd convolution is cut into tiles and slabs, and what that should cost.
#ifndef VXK_OPS_CONV3D_GPU_WINOGRAD_PLAN_H
#define VXK_OPS_CONV3D_GPU_WINOGRAD_PLAN_H

#include "ops/conv3d/gpu/gemm_plan.h"

typedef struct vxk_winograd_plan {
    int tiles[3];       // outputs of a tile on each axis
    bool clblast;       // whether it multiplies, in place of `gemm`
    vxk_gemm_plan gemm; // without a split
    int64_t grid[3];    // tiles on each axis
    int64_t planes, points, tile_count;
    int64_t batch; // points in one call of CLBlast
    int64_t pitch; // of the products
    // The products of one slab, as a pointwise convolution with a group for each point and a voxel for each
    // tile. It has no voxels if not even one tile fits.
    vxk_conv3d_problem product;
    double seconds;
} vxk_winograd_plan;

// vxk_winograd_plan.product for a slab of one tile.
vxk_conv3d_problem vxk_winograd_product(const vxk_conv3d_problem *p, int tile);

// Without `gemm`, CLBlast multiplies.
vxk_winograd_plan vxk_winograd_make_plan(vxk_device *device, const vxk_conv3d_problem *p, int tile,
                                         const vxk_gemm_plan *gemm);

static inline int64_t vxk_winograd_slab(const vxk_winograd_plan *plan) { return plan->product.axes[2].out; }

// The bytes of a slab's transformed input, and of its products.
int64_t vxk_winograd_input_bytes(const vxk_winograd_plan *plan);
int64_t vxk_winograd_product_bytes(const vxk_winograd_plan *plan);

#endif
