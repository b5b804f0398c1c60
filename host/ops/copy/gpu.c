// Runs a plan on the kernels of kernels/gpu/copy.cl.
#include "gpu/copy_args.h"
#include "ops/copy/plan.h"
#include <assert.h>
#include <stdio.h>

static_assert(sizeof(gpu_copy_args) + COPY_DIRECT_PLACES * sizeof(uint64_t) <= VXK_MAX_KERNEL_ARGUMENT_BYTES,
              "the arguments fit any driver");

enum {
    WORD = 4,
    COALESCED_RUN = 128, // bytes; longer runs need no transposition
    MAX_REACH = 1 << 28, // bytes through the source along one axis of a box, whose offsets have 32 bits
    SHORT_AXIS = 128,    // a tile tries to take one of these whole
    // The most in one launch: well under a tenth of a second even where the pattern defeats the caches.
    PHONE_BYTES = 16 << 20,
    DESKTOP_BYTES = 256 << 20,
};

static void add_outer_axis(gpu_copy_args *args, vxk_copy_axis axis) {
    args->axes[args->rank++] = (outer_axis){axis.from, axis.to, divisor_of(axis.extent), 0};
}

// The largest power of two, up to a piece, that divides all of `bits`.
static int alignment_of(int64_t bits) { return 1 << __builtin_ctzll((uint64_t)bits | COPY_PIECE); }

// The bits in which the address of a place, or that of the first byte in it, may not be zero.
static int64_t origin_bits(const vxk_copy_plan *plan, int64_t position) {
    bool in_parts = PLACE_OF(position) > 0;
    const vxk_tensor *views = in_parts ? plan->parts : plan->whole;
    for (int i = 0; i < (in_parts ? plan->part_count : 1); i++) {
        const vxk_buffer *buffer = views[i].buffer;
        position |= views[i].offset;
        if (buffer->borrowed && buffer->device->info.shares_host_memory)
            position |= (int64_t)vxk_dtype_size(views[i].dtype);
    }
    return position;
}

static int unit_of(const vxk_copy_plan *plan) {
    int64_t bits = WORD | plan->axes[0].extent | origin_bits(plan, plan->from) | origin_bits(plan, plan->to);
    for (int i = 1; i < plan->rank; i++) bits |= plan->axes[i].from | plan->axes[i].to;
    return alignment_of(bits);
}

// The pieces that a segment may touch, if the outer axes and `bits` say where it starts.
static divisor count_pieces(const gpu_copy_args *args, bool in_target, int64_t bits, int64_t bytes) {
    for (int i = 0; i < args->rank; i++)
        if (args->axes[i].extent.value > 1) bits |= in_target ? args->axes[i].to : args->axes[i].from;
    return divisor_of(vxk_ceil_div(bytes + COPY_PIECE - alignment_of(bits), COPY_PIECE));
}

// A segment takes up to three axes that are dense in the target.
static void plan_gather(const vxk_copy_plan *plan, int unit, gpu_copy_args *args) {
    int64_t extents[3] = {1, 1, 1}, bytes = plan->axes[0].extent;
    int in_box = 0, next = 1;
    if (bytes > unit) {
        extents[0] = bytes / unit;
        args->box.strides[in_box++] = 1;
    }
    for (; in_box < 3 && next < plan->rank; next++) {
        const vxk_copy_axis *axis = &plan->axes[next];
        if (axis->to != bytes || imaxabs(axis->from) > MAX_REACH / axis->extent) break;
        bytes *= extents[in_box] = axis->extent;
        args->box.strides[in_box++] = (int)(axis->from / unit);
    }
    for (int i = 0; i < 2; i++) args->box.extents[i] = divisor_of(extents[i]);
    for (; next < plan->rank; next++) add_outer_axis(args, plan->axes[next]);
    args->length = (int)(bytes / unit);
    args->target.pieces = count_pieces(args, true, origin_bits(plan, plan->to), bytes);
    args->items = (unsigned)(vxk_copy_bytes(plan) / bytes * args->target.pieces.value);
}

// Whether short runs follow each other along one axis in the source, and along another in the target.
static bool is_transposition(const vxk_device *device, const vxk_copy_plan *plan) {
    int64_t run = plan->axes[0].extent;
    int fastest = vxk_copy_fastest_source_axis(plan);
    return device->local_memory >= COPY_LOCAL_BYTES && run < COALESCED_RUN && fastest > 1 &&
           plan->axes[fastest].from == run && plan->axes[1].to == run && plan->axes[1].from != 0;
}

// As square as fits into local memory.
static void size_tile(int64_t run, tile_side *source, tile_side *target) {
    int cells = (int)(COPY_LOCAL_BYTES / run);
    tile_side *shorter = source->extent < target->extent ? source : target;
    tile_side *longer = shorter == source ? target : source;
    shorter->tile = 1;
    while (4 * shorter->tile * shorter->tile <= cells) shorter->tile *= 2;
    if (shorter->extent <= vxk_min(SHORT_AXIS, 4 * (int64_t)shorter->tile)) shorter->tile = shorter->extent;
    longer->tile = cells / shorter->tile;
    if (longer->tile > COPY_PIECE) longer->tile -= longer->tile % COPY_PIECE;
    longer->tile = (int)vxk_min(longer->tile, longer->extent);
}

static void lay_out_side(const vxk_copy_plan *plan, gpu_copy_args *args, bool in_target) {
    tile_side *side = in_target ? &args->target : &args->source;
    int64_t row = side->tile * plan->axes[0].extent, rows = (in_target ? args->source : args->target).tile;
    int64_t bits = origin_bits(plan, in_target ? plan->to : plan->from);
    side->joined = side->tile == side->extent && side->stride == row;
    side->pieces = side->joined ? count_pieces(args, in_target, bits, rows * row)
                                : count_pieces(args, in_target, bits | side->stride, row);
}

static void plan_transposition(const vxk_copy_plan *plan, int unit, gpu_copy_args *args) {
    const vxk_copy_axis *across = &plan->axes[vxk_copy_fastest_source_axis(plan)], *down = &plan->axes[1];
    args->source = (tile_side){.stride = down->from, .extent = (int)across->extent};
    args->target = (tile_side){.stride = across->to, .extent = (int)down->extent};
    size_tile(plan->axes[0].extent, &args->source, &args->target);
    int width = args->source.tile, height = args->target.tile,
        run = args->length = (int)(plan->axes[0].extent / unit);
    add_outer_axis(
        args, (vxk_copy_axis){vxk_ceil_div(across->extent, width), width * across->from, width * across->to});
    add_outer_axis(
        args, (vxk_copy_axis){vxk_ceil_div(down->extent, height), height * down->from, height * down->to});
    for (const vxk_copy_axis *axis = down + 1; axis < plan->axes + plan->rank; axis++)
        if (axis != across) add_outer_axis(args, *axis);
    lay_out_side(plan, args, false);
    lay_out_side(plan, args, true);
    args->box = (copy_box){{divisor_of(run), divisor_of(height)}, {1, width * run, run}};
    args->items = 1;
    for (int i = 0; i < args->rank; i++) args->items *= args->axes[i].extent.value;
}

static vxk_status launch_once(vxk_device *device, const vxk_copy_plan *plan) {
    gpu_copy_args args = {.from = plan->from, .to = plan->to};
    int unit = unit_of(plan);
    bool transposes = is_transposition(device, plan), has_parts = plan->part_count > 1;
    (transposes ? plan_transposition : plan_gather)(plan, unit, &args);

    vxk_buffer *buffers[COPY_DIRECT_PLACES];
    vxk_launch launch = {NULL,  buffers,     has_parts ? COPY_DIRECT_PLACES : 2,
                         &args, sizeof args, .local = {device->family == VXK_FAMILY_DESKTOP ? 256 : 128}};
    vxk_copy_list_places(plan, 0, launch.buffer_count, buffers, args.offsets);
    char defines[32];
    snprintf(defines, sizeof defines, "-DUNIT=%d -DHAS_PARTS=%d", unit, has_parts);
    VXK_TRY(vxk_device_kernel(device, "gpu/copy.cl", transposes ? "copy_transpose" : "copy_gather", defines,
                              &launch.kernel));
    vxk_log(&device->logger, VXK_LOG_DEBUG, "copying %" PRId64 " bytes by %s %s", vxk_copy_bytes(plan),
            launch.kernel->name, defines);
    vxk_device_fit_group(device, launch.kernel, launch.local);
    launch.global[0] = args.items * (transposes ? launch.local[0] : 1);
    return vxk_device_launch(device, &launch);
}

// The axis that reaches farthest on its nearer side. Halving it leaves the segments as they are for longest.
static vxk_copy_axis *farthest_axis(vxk_copy_plan *plan) {
    vxk_copy_axis *farthest = NULL;
    int64_t most = 0;
    for (vxk_copy_axis *axis = plan->axes; axis < plan->axes + plan->rank; axis++) {
        int64_t reach = axis->extent * vxk_copy_distance(axis->from, axis->to);
        if (axis->extent > 1 && reach > most) farthest = axis, most = reach;
    }
    return farthest;
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the bytes
vxk_status vxk_copy_on_gpu(vxk_device *device, const vxk_copy_plan *plan) {
    if (vxk_copy_bytes(plan) <= (device->family == VXK_FAMILY_DESKTOP ? DESKTOP_BYTES : PHONE_BYTES))
        return launch_once(device, plan);
    vxk_copy_plan half = *plan;
    vxk_copy_axis *axis = farthest_axis(&half);
    // A power of two keeps the second half aligned.
    int64_t extent = axis->extent, first = (int64_t)1 << (63 - __builtin_clzll((uint64_t)extent - 1));
    axis->extent = first;
    VXK_TRY(vxk_copy_on_gpu(device, &half));
    axis->extent = extent - first;
    half.from += first * axis->from;
    half.to += first * axis->to;
    return vxk_copy_on_gpu(device, &half);
}
