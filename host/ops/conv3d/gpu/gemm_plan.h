// The ways to run a convolution as one implicit matrix product, and what each should cost.
#ifndef VXK_OPS_CONV3D_GPU_GEMM_PLAN_H
#define VXK_OPS_CONV3D_GPU_GEMM_PLAN_H

#include "ops/conv3d/gpu/launch.h"
#include "ops/conv3d/gpu/paths.h"

typedef enum vxk_gemm_kind {
    VXK_GEMM_DIRECT, // in registers, from buffers
    VXK_GEMM_IMAGE,  // in registers, with the weights in an image
    VXK_GEMM_TILED,  // through local memory
    VXK_GEMM_TENSOR, // through local memory and the tensor cores
    VXK_GEMM_KINDS
} vxk_gemm_kind;

typedef struct vxk_gemm_shape {
    int voxels, channels; // of a work-item, or of a work-group if tiled
    int group;            // work-items
    int load;             // bits of the input in one load
    int rows, columns;    // of a work-item
} vxk_gemm_shape;

enum { VXK_GEMM_SHAPE_SETTINGS = 4 }; // the first of its fields

typedef struct vxk_gemm_plan {
    vxk_gemm_kind kind;
    vxk_gemm_shape shape;
    int parts; // that the sum is split into
} vxk_gemm_plan;

// What follows from a plan and a problem.
typedef struct vxk_gemm_sizes {
    int64_t groups, row_multiple, slots;
    int64_t pitch;               // output channels of a group, padded
    int64_t depth;               // words of the whole sum, padded
    int64_t length, part_length; // of what is split: a tap's words, or the tiled kernel's steps
    int64_t weight_quads;
    int span_bits;
} vxk_gemm_sizes;

enum { VXK_MAX_GEMM_PLANS = 64 };

typedef struct vxk_gemm_plans {
    int count;
    vxk_gemm_plan items[VXK_MAX_GEMM_PLANS];
} vxk_gemm_plans;

static inline bool vxk_gemm_is_tiled(vxk_gemm_kind kind) { return kind >= VXK_GEMM_TILED; }

// Returns why there is no plan, or NULL.
const char *vxk_gemm_list(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind,
                          vxk_gemm_plans *plans);

// The plan that vxk_gemm_list() gave with these settings.
vxk_gemm_plan vxk_gemm_plan_of(vxk_gemm_kind kind, const int settings[VXK_GEMM_SHAPE_SETTINGS], int parts);

vxk_gemm_sizes vxk_gemm_measure(const vxk_conv3d_problem *p, const vxk_gemm_plan *plan);

// The work-items on each axis for a slab of `slots`.
void vxk_gemm_range(const vxk_gemm_plan *plan, const vxk_gemm_sizes *sizes, int64_t slots, int64_t items[3]);

// How the plan multiplies words. For the tensor cores, plain arithmetic means their stand-in.
vxk_path vxk_gemm_path(vxk_device *device, const vxk_conv3d_problem *p, vxk_gemm_kind kind);

// `bytes` is what the kernel has to move besides its weights.
double vxk_gemm_seconds(vxk_device *device, const vxk_conv3d_problem *p, const vxk_gemm_plan *plan,
                        double bytes);

#endif
