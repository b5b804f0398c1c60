// Runs a plan on the portable kernels: shapes the tiles, and shares them out.
#include "base/numbers.h"
#include "ops/elementwise/plan.h"
#include "portable/elementwise_args.h"
#include "tensor/element.h"
#include <assert.h>

static_assert(sizeof(tiled_chain_args) + (2 + CHAIN_OPERANDS) * sizeof(uint64_t) <=
                  VXK_MAX_KERNEL_ARGUMENT_BYTES,
              "the arguments fit any driver");

enum { PREFETCH_BYTES = 4096 };

// In elements.
enum {
    GROUP = 128,        // the most that a kernel keeps in registers
    SMALL_TILE = 1024,  // several of these stay in the first cache while tensors stream by
    MOST_STAGED = 1408, // and four of these still do
    LARGE_TILE = 4096,
    LONG_ROW = 512,
    TRANSPOSED_SIDE = 64,
    TASK = 32 << 10,
    WORKER = 16 << 10, // less is not worth waking a thread
    WORKER_TASKS = 4,
};

// Rows that are short and few leave a tile too small. Then the longest axis serves better than the nearest.
static int choose_row_axis(const vxk_chain_plan *plan) {
    int axis = 1;
    for (int i = 2; i < plan->chain.rank && plan->extents[0] * plan->extents[axis] < GROUP; i++)
        if (plan->extents[i] > plan->extents[axis]) axis = i;
    return axis;
}

// Whole groups if it can, else as near to whole cache lines as fits.
static int64_t count_rows(int64_t width) {
    int64_t unit = GROUP / vxk_gcd(width, GROUP);
    while (unit * width > MOST_STAGED) unit /= 2;
    return vxk_max(SMALL_TILE / width / unit, 1) * unit;
}

static void shape_tile(const vxk_chain_plan *plan, tiled_chain_args *args) {
    int transposed = vxk_chain_transposed_axis(plan);
    args->row_axis = transposed ? transposed : choose_row_axis(plan);
    int64_t width = plan->extents[0], rows = plan->extents[args->row_axis];
    if (transposed) {
        width =
            vxk_min(width, LARGE_TILE / vxk_min(rows, TRANSPOSED_SIDE) / TRANSPOSED_SIDE * TRANSPOSED_SIDE);
        rows = vxk_min(rows, vxk_max(LARGE_TILE / width / TRANSPOSED_SIDE, 1) * TRANSPOSED_SIDE);
    } else if (width >= LONG_ROW) {
        width = vxk_min(width, plan->exact && args->lane_size > 2 ? SMALL_TILE : LARGE_TILE);
        rows = 1;
    } else {
        rows = vxk_min(rows, count_rows(width));
    }
    args->width = (int)width;
    args->rows = (int)rows;
    args->tiles = vxk_chain_element_count(plan) / plan->extents[0] / plan->extents[args->row_axis] *
                  vxk_ceil_div(plan->extents[0], width) * vxk_ceil_div(plan->extents[args->row_axis], rows);
    // A slot also has room for a group of each operand. An odd count of lines keeps slots off each other's
    // sets.
    int64_t elements = vxk_max(width * rows, (int64_t)CHAIN_OPERANDS * GROUP) + SLOT_SLACK;
    args->slot_bytes = (int)(vxk_ceil_div(elements * (int64_t)sizeof(int64_t), 64) | 1) * 64;
}

// The low bytes of sums and products need only the low bytes of their terms. Minima and maxima need whole
// values, so those must all be of one type.
static int choose_lane_size(const vxk_chain_plan *plan) {
    const chain_args *chain = &plan->chain;
    int64_t size = vxk_chain_element_size(plan, 0);
    vxk_dtype dtype = (vxk_dtype)chain->types[0];
    bool only_sums = true, only_compares = true;
    for (const chain_step *step = chain->steps; step < chain->steps + chain->step_count; step++) {
        only_sums &= step->kind <= STEP_MUL;
        only_compares &= (step->kind == STEP_MIN || step->kind == STEP_MAX) &&
                         (step->operand || (double)vxk_saturate(step->alpha, dtype) == step->alpha);
    }
    for (int i = 1; i < chain->operand_count; i++) {
        only_sums &= vxk_chain_element_size(plan, i) == size && chain->types[i] != TYPE_BOOL;
        only_compares &= chain->types[i] == dtype;
    }
    bool stays_narrow = chain->step_count > 0 && dtype != VXK_BOOL && (only_sums || only_compares);
    return stays_narrow ? (int)size : (int)sizeof(int64_t);
}

vxk_status vxk_chain_on_cpu(vxk_device *device, const vxk_chain_plan *plan) {
    tiled_chain_args args = {.chain = plan->chain, .lane_size = choose_lane_size(plan)};
    for (int i = 0; i < plan->chain.rank; i++) args.extents[i] = plan->extents[i];
    shape_tile(plan, &args);
    int64_t count = vxk_chain_element_count(plan);
    args.workers = (int)vxk_max(1, vxk_min(device->info.compute_units, count / WORKER));
    args.tasks = (int)vxk_max(args.workers, vxk_min(count / TASK, (int64_t)args.workers * WORKER_TASKS));
    args.ahead =
        count / args.workers * (int64_t)sizeof(float) > (int64_t)device->cpu.core_cache ? PREFETCH_BYTES : 0;
    args.output_ahead = plan->in_place ? 0 : args.ahead;
    args.streams = !plan->in_place && vxk_cpu_streams(&device->cpu, count * vxk_chain_element_size(plan, 0));
    VXK_TRY(
        vxk_device_grow(device, &device->staging,
                        (size_t)args.workers * (plan->chain.operand_count + SPARE_SLOTS) * args.slot_bytes));

    vxk_buffer *buffers[2 + CHAIN_OPERANDS] = {&device->tickets, &device->staging};
    for (int i = 0; i < CHAIN_OPERANDS; i++) buffers[2 + i] = plan->buffers[i];
    vxk_launch launch = {NULL, buffers, VXK_COUNT(buffers), .args = &args, .args_size = sizeof args};
    VXK_TRY(plan->exact ? VXK_PORTABLE_KERNEL(device, "elementwise_exact", &launch.kernel)
                        : VXK_PORTABLE_KERNEL(device, "elementwise", &launch.kernel));
    return vxk_device_launch_workers(device, launch, args.workers);
}
