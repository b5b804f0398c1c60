// What all GPU rows do alike: describe a problem to their kernels, estimate launches, and run in slabs.
#ifndef VXK_OPS_CONV3D_GPU_LAUNCH_H
#define VXK_OPS_CONV3D_GPU_LAUNCH_H

#include "base/numbers.h"
#include "device/opencl/gpu.h"
#include "gpu/conv_args.h"
#include "ops/conv3d/algorithm.h"

enum { VXK_GPU_GROUP = 64 }; // work-items in a group, where no setting says otherwise

// NULL, or why a row that is only for the GPU families declines.
const char *vxk_gpu_required(const vxk_device *device);

// The channels in a 32-bit word, and the words that a group's input channels take.
static inline int64_t vxk_gpu_word_channels(const vxk_conv3d_problem *p) {
    return 4 / (int64_t)vxk_dtype_size(p->dtype);
}
static inline int64_t vxk_gpu_words(const vxk_conv3d_problem *p) {
    return vxk_ceil_div(p->cin, vxk_gpu_word_channels(p));
}

// The output voxels, with each row padded to a multiple of `row_multiple`.
int64_t vxk_gpu_slots(const vxk_conv3d_problem *p, int64_t row_multiple);

radix vxk_gpu_radix(int64_t size);

// All that follows from the problem, for a grid of such slots.
conv_args vxk_gpu_describe(const vxk_conv3d_problem *p, int64_t row_multiple);

// The bytes of the input and the output.
double vxk_gpu_tensor_bytes(const vxk_conv3d_problem *p);

// Estimated seconds for one launch. `clocks` counts the instructions of one work-item.
double vxk_gpu_seconds(const vxk_device *device, double items, double clocks, double bytes);

// Estimated seconds for the host to pack the weights once.
double vxk_gpu_packing_seconds(const vxk_conv3d_problem *p);

// How many of `slots`, which take `seconds` together, one launch may have so that it stays far from any
// watchdog and its work-items can be counted in 32 bits. A multiple of `multiple`.
int64_t vxk_gpu_slab_slots(const vxk_device *device, int64_t slots, double seconds, int64_t items_per_slot,
                           int64_t multiple);

// The filter's weights in its own order, as floats, or for 8-bit tensors as ints.
vxk_status vxk_gpu_pack_filter(vxk_conv3d_op *op, vxk_buffer **weights);

// Builds kernels/`file` for the problem's type, with further options.
vxk_status vxk_gpu_kernel(const vxk_conv3d_op *op, const char *file, const char *name,
                          const vxk_kernel **kernel, const char *format, ...) VXK_PRINTF(5, 6);

// Runs work-items in groups of at most `group` along the first axis, on buffers that end at a NULL.
vxk_status vxk_gpu_launch_grid(vxk_device *device, const vxk_kernel *kernel, vxk_buffer *const *buffers,
                               const conv_args *args, const int64_t items[3], int group);
static inline vxk_status vxk_gpu_launch(vxk_device *device, const vxk_kernel *kernel,
                                        vxk_buffer *const *buffers, const conv_args *args, int64_t items,
                                        int group) {
    return vxk_gpu_launch_grid(device, kernel, buffers, args, (int64_t[3]){items}, group);
}

typedef struct vxk_gpu_buffers {
    vxk_buffer *x, *y, *residual;
} vxk_gpu_buffers;

// Adds up raw sums in the workspace and writes them as outputs.
vxk_status vxk_gpu_finish_kernel(const vxk_conv3d_op *op, const vxk_kernel **kernel);
vxk_status vxk_gpu_finish(vxk_device *device, const vxk_kernel *kernel, vxk_buffer *terms, vxk_gpu_buffers b,
                          const conv_args *args);

typedef vxk_status (*vxk_gpu_slab_runner)(const vxk_conv3d_op *op, const conv_args *args, vxk_gpu_buffers b);

// Calls `run` with the views filled in, for one slab of at most `args.slab.count` slots after another.
vxk_status vxk_gpu_run_slabs(const vxk_conv3d_op *op, conv_args args, vxk_gpu_slab_runner run,
                             const vxk_conv3d_operands *operands);

#endif
