// Cutting a problem into the blocks of the portable kernels.
#ifndef VXK_OPS_CONV3D_CPU_BLOCKS_H
#define VXK_OPS_CONV3D_CPU_BLOCKS_H

#include "ops/conv3d/algorithm.h"
#include "portable/conv3d_args.h"

// How one algorithm wants its blocks.
typedef struct vxk_block_scheme {
    int tiles[3];
    bool transformed;  // by Winograd's algorithm
    bool phased_width; // depth and height always are
    bool depthwise;    // all channels form one group
    bool sliced;       // a task may take some of the output channels
    // Completes `args`, which has its axes and its slice, and returns the cycles that one task takes.
    double (*lay_out)(const vxk_conv3d_op *op, conv3d_args *args);
} vxk_block_scheme;

// Searches for the blocks with which `workers` finish soonest. Returns the estimated seconds, or INFINITY if
// no block fits the workspace. The choice of blocks never changes a result.
double vxk_plan_blocks(const vxk_conv3d_op *op, const vxk_block_scheme *scheme, int workers,
                       conv3d_args *args);

// For lay_out: adds a region to the scratch layout and returns its offset.
i64 vxk_add_scratch(conv3d_args *args, double floats);

// For lay_out: adds the regions that moving rows takes. `floats` hold a row of the input or of the sums.
void vxk_add_row_scratch(const vxk_conv3d_op *op, conv3d_args *args, double floats);

// For lay_out: `floats` rounded up to whole vectors, and to an odd number of cache lines, which keeps streams
// of that pitch out of each other's cache sets. Both stop at a size that no scratch may have.
int vxk_vector_pitch(double floats, int lanes);
int vxk_odd_pitch(double floats);

static inline double vxk_block_voxels(const conv3d_args *a) {
    return (double)a->axes[0].block * a->axes[1].block * a->axes[2].block;
}

static inline double vxk_staged_voxels(const conv3d_args *a) {
    return (double)a->axes[0].span * a->axes[1].span * a->axes[2].span;
}

#endif
