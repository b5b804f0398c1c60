// Runs a plan on the kernels of kernels/gpu/elementwise.cl.
#include "base/numbers.h"
#include "gpu/elementwise_args.h"
#include "ops/elementwise/plan.h"
#include <assert.h>

static_assert(sizeof(gpu_chain_args) + CHAIN_OPERANDS * sizeof(uint64_t) <= VXK_MAX_KERNEL_ARGUMENT_BYTES,
              "the arguments fit any driver");

enum {
    QUAD = 4,
    GROUP = 128,
    LONG_ROW = 64,   // elements that fill the lanes by themselves
    TILE_WIDTH = 16, // work-items along the row in a group that transposes
    // The most elements in one launch: well under a tenth of a second.
    PHONE_ELEMENTS = 4 << 20,
    DESKTOP_ELEMENTS = 64 << 20,
};

static void swap_axes(vxk_chain_plan *plan, int a, int b) {
    for (int i = -1; i < plan->chain.operand_count; i++) {
        int64_t *values = i < 0 ? plan->extents : plan->chain.operands[i].strides, first = values[a];
        values[a] = values[b];
        values[b] = first;
    }
}

static gpu_chain_args describe(const vxk_chain_plan *plan, int plane_rank) {
    int64_t width = plan->extents[0], size = width * (plane_rank == 2 ? plan->extents[1] : 1);
    gpu_chain_args args = {plan->chain, .plane_rank = plane_rank, .plane_size = (unsigned)size,
                           .planes = (unsigned)(vxk_chain_element_count(plan) / size)};
    for (int i = 0; i < plan->chain.rank; i++) args.extents[i] = divisor_of(plan->extents[i]);
    for (int i = 0; i < plan->chain.operand_count; i++) {
        const i64 *strides = plan->chain.operands[i].strides;
        args.flat |= (strides[0] == vxk_chain_element_size(plan, i) && strides[1] == width * strides[0]) << i;
    }
    return args;
}

// Where an input is transposed, a group takes a few neighbours along its dense axis, and so uses whole lines.
static vxk_status launch_once(vxk_device *device, vxk_chain_plan plan) {
    int transposed = vxk_chain_transposed_axis(&plan);
    if (transposed) swap_axes(&plan, 1, transposed);
    bool in_tiles = transposed && plan.extents[0] >= LONG_ROW;
    gpu_chain_args args = describe(&plan, in_tiles ? 1 : 2);
    size_t items = plan.exact ? args.plane_size : (size_t)vxk_ceil_div(args.plane_size, QUAD);
    // Some drivers compile anew for each shape of group, so there are only three.
    bool is_narrow = items < GROUP || (in_tiles && args.planes >= GROUP / TILE_WIDTH);
    size_t across = items < TILE_WIDTH / 2 ? 1 : is_narrow ? TILE_WIDTH : GROUP;
    vxk_launch launch = {NULL,        plan.buffers,         CHAIN_OPERANDS,          &args,
                         sizeof args, {items, args.planes}, {across, GROUP / across}};
    VXK_TRY(vxk_device_kernel(device, "gpu/elementwise.cl", plan.exact ? "elementwise_exact" : "elementwise",
                              "", &launch.kernel));
    vxk_device_fit_group(device, launch.kernel, launch.local);
    return vxk_device_launch(device, &launch);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the elements
vxk_status vxk_chain_on_gpu(vxk_device *device, const vxk_chain_plan *plan) {
    if (vxk_chain_element_count(plan) <=
        (device->family == VXK_FAMILY_DESKTOP ? DESKTOP_ELEMENTS : PHONE_ELEMENTS))
        return launch_once(device, *plan);
    int longest = 0;
    for (int i = 1; i < plan->chain.rank; i++)
        if (plan->extents[i] >= plan->extents[longest]) longest = i;
    // A power of two keeps the second half aligned.
    int64_t extent = plan->extents[longest],
            first = (int64_t)1 << (63 - __builtin_clzll((uint64_t)extent - 1));
    vxk_chain_plan half = *plan;
    half.extents[longest] = first;
    VXK_TRY(vxk_chain_on_gpu(device, &half));
    half.extents[longest] = extent - first;
    for (chain_operand *operand = half.chain.operands;
         operand < half.chain.operands + half.chain.operand_count; operand++)
        operand->offset += first * operand->strides[longest];
    return vxk_chain_on_gpu(device, &half);
}
