// A row of the conv3d table, and what a row is given to work with.
#ifndef VXK_OPS_CONV3D_ALGORITHM_H
#define VXK_OPS_CONV3D_ALGORITHM_H

#include "device/device.h"
#include "lib/conv3d_args.h"
#include "ops/conv3d/filter.h"
#include "ops/conv3d/fusion.h"

enum { VXK_MAX_SETTINGS = 8, VXK_MAX_OP_BUFFERS = 6 };

// One way to run a problem.
typedef struct vxk_conv3d_choice {
    const struct vxk_conv3d_algorithm *algorithm;
    int settings[VXK_MAX_SETTINGS];
    // Estimated seconds. On a CPU they are for one thread, so that the thread count never changes a result.
    double run_cost;
    double setup_cost; // of packing the weights, which counts for a convolution that runs once
    bool tuned;        // set by the selector
} vxk_conv3d_choice;

struct vxk_conv3d_op {
    vxk_device *device;
    vxk_conv3d_problem problem;
    const vxk_conv3d_problem *joined; // the problem whose phases `problem` joins, or NULL
    vxk_conv3d_filter filter;         // kept after prepare() only on the reference device
    vxk_conv3d_fusion fusion;
    bool in_network;
    bool estimates; // buffers are only counted
    vxk_conv3d_choice choice;
    vxk_conv3d_info info;
    int64_t moment_parts;
    void *state; // the algorithm's, of state_size zeroed bytes
    vxk_buffer *buffers[VXK_MAX_OP_BUFFERS];
    int buffer_count;
    struct vxk_conv3d_piece *pieces; // the phases of a split problem, each an operator of its own
};

// The views of one run. Those that the fusion does not ask for are of some other buffer.
typedef struct vxk_conv3d_operands {
    vxk_tensor x, y;
    vxk_conv3d_extras extras;
} vxk_conv3d_operands;

typedef struct vxk_conv3d_offers vxk_conv3d_offers;

// `choice.algorithm` is filled in.
void vxk_conv3d_offer(vxk_conv3d_offers *offers, vxk_conv3d_choice choice);

// How an algorithm meets a transposed or upsampling problem.
typedef enum vxk_phase_support {
    VXK_PHASES_APART,  // it gets each phase as an ordinary problem
    VXK_PHASES_JOINED, // it gets them as one where vxk_conv3d_join_phases() can
    VXK_PHASES_WHOLE,  // it gets the problem as it is
} vxk_phase_support;

// All three run with the device locked, and never for an empty output. An empty input comes as a view of
// some other buffer.
typedef struct vxk_conv3d_algorithm {
    const char *name;
    const char *setting_names[VXK_MAX_SETTINGS];
    size_t state_size;
    vxk_phase_support phases;
    bool fuses_norms; // every algorithm adds a residual
    // Offers choices and returns NULL, or returns why it declines. `op` has its device, problem and filter.
    const char *(*propose)(const vxk_conv3d_op *op, vxk_conv3d_offers *offers);
    // Builds kernels, packs weights and sets op->info.workspace. After VXK_ERROR_BUILD or
    // VXK_ERROR_UNSUPPORTED the next best choice is tried.
    vxk_status (*prepare)(vxk_conv3d_op *op);
    vxk_status (*run)(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands);
} vxk_conv3d_algorithm;

static inline bool vxk_conv3d_is_split(const vxk_conv3d_op *op, const vxk_conv3d_algorithm *algorithm) {
    return vxk_conv3d_is_phased(&op->problem) && algorithm->phases != VXK_PHASES_WHOLE;
}

// Writes the `size` bytes of `packed`, which start undefined.
typedef void (*vxk_conv3d_packer)(const vxk_conv3d_op *op, void *packed);

// A buffer that `pack` fills and the operator owns; none if it only estimates.
vxk_status vxk_conv3d_pack(vxk_conv3d_op *op, int64_t size, vxk_conv3d_packer pack, vxk_buffer **buffer);

// Packs the terms buffer of lib/conv3d_args.h. For an 8-bit kernel that sums (x - zero + input_offset) times
// the filter's weights, padding included, the bias takes `input_offset` out again.
vxk_status vxk_conv3d_pack_epilogue(vxk_conv3d_op *op, int input_offset, epilogue_args *args,
                                    vxk_buffer **terms);

epilogue_args vxk_conv3d_activation_args(const vxk_activation *activation);

// The input or the output as kernels take it.
volume_view vxk_conv3d_view(const vxk_conv3d_op *op, const vxk_tensor *view);

#endif
