// Runs a plan on the portable kernels: chooses the step, builds tiles of steps, and shares them out.
#include "base/numbers.h"
#include "device/call.h"
#include "ops/copy/shuffle.h"
#include <assert.h>

static_assert(sizeof(shuffle_args) + (2 + COPY_DIRECT_PLACES) * sizeof(uint64_t) <=
                  VXK_MAX_KERNEL_ARGUMENT_BYTES,
              "the arguments fit any driver");

enum {
    LONG_RUN = 256,
    FEW_STEPS = 2048,    // take less time than planning a shuffle
    TILE_BYTES = 8192,   // and so the distance of the prefetches
    TILE_OVERHEAD = 256, // in bytes that could be copied in that time
    WINDOW_STEPS = 16,   // in a tile of a transposition at least, so that each window moves on by many lines
    TASK_BYTES = 256 << 10,
    PAGE = 4096,
    NEW_PAGE_COST = 32,
    WORKER_TASKS = 32,
    WORKER_BYTES = 64 << 10, // less is not worth waking a thread
};

static int64_t steps_along(const walk_axis *axis) { return vxk_ceil_div(axis->extent, axis->step); }
static int64_t tile_steps_along(const walk_axis *axis) { return vxk_ceil_div(axis->tile, axis->step); }

// The step of copy_runs.cl.
static void plan_runs(const vxk_copy_plan *plan, walk_args *walk) {
    int64_t run = plan->axes[0].extent;
    int size = COPY_LINE;
    while (size > run) size /= 2;
    if (run >= LONG_RUN)
        size = (int)vxk_min(run, vxk_round_up(vxk_ceil_div(run, vxk_ceil_div(run, TILE_BYTES)), COPY_LINE));
    walk->rank = plan->rank;
    for (int i = 0; i < plan->rank; i++) {
        const vxk_copy_axis *axis = &plan->axes[i];
        walk->axes[i] = (walk_axis){axis->extent, axis->from, axis->to, .step = 1};
    }
    walk->axes[0].step = size;
    walk->source = (walk_windows){.origin = plan->from, .count = 1, .size = size};
    walk->target = (walk_windows){.origin = plan->to, .count = 1, .size = size};
}

static bool prefers_shuffle(const vxk_device *device, const vxk_copy_plan *plan, int64_t bytes,
                            shuffle_args *args) {
    unsigned features = device->cpu.features;
    double steps_per_byte = (double)steps_along(args->walk.axes) / (double)plan->axes[0].extent;
    if (!(features & (VXK_CPU_AVX2 | VXK_CPU_NEON)) || steps_per_byte * (double)bytes <= FEW_STEPS)
        return false;
    int width = features & VXK_CPU_AVX512_VBMI ? COPY_WIDE_VECTOR : COPY_NARROW_VECTOR;
    const double cycles_per_step = 1.25;
    return vxk_plan_shuffle(plan, width, cycles_per_step * steps_per_byte, args);
}

// The hardware prefetches only so many pages at once, so tiles follow the ones that they have begun to read.
static int64_t tile_distance(const walk_axis *axis) {
    bool changes_page = imaxabs(axis->from) >= PAGE && axis->to < PAGE;
    return axis->tile * vxk_copy_distance(axis->from, axis->to) * (changes_page ? NEW_PAGE_COST : 1);
}

static int64_t step_bytes(const walk_args *walk) {
    int64_t bytes = 1;
    for (int i = 0; i < walk->rank; i++) bytes *= walk->axes[i].step;
    return bytes;
}

static int64_t tile_steps(const walk_args *walk) {
    int64_t steps = 1;
    for (int i = 0; i < walk->rank; i++) steps *= tile_steps_along(&walk->axes[i]);
    return steps;
}

// A tile takes all places or one. Where they interleave closely, only all of them fill whole cache lines.
static bool takes_all_places(const vxk_copy_plan *plan, const walk_args *walk, const walk_axis *axis) {
    int64_t steps = axis->extent * steps_along(walk->axes);
    return axis->step == 1 && vxk_copy_distance(axis->from, axis->to) == plan->axes[0].extent &&
           steps <= COPY_TILE_STEPS && steps * step_bytes(walk) <= 4 * (int64_t)TILE_BYTES;
}

static walk_axis *nearest_axis(const vxk_copy_plan *plan, walk_args *walk) {
    walk_axis *nearest = NULL;
    for (int i = 0; i < walk->rank; i++) {
        walk_axis *axis = &walk->axes[i];
        if (axis->tile == axis->extent || vxk_copy_changes_place(&plan->axes[i])) continue;
        if (!nearest || tile_distance(axis) < tile_distance(nearest)) nearest = axis;
    }
    return nearest;
}

// Doubles the tile where the next one is nearest, so that it comes to use whole cache lines on both sides.
static void grow_tile(const vxk_copy_plan *plan, walk_args *walk) {
    for (int i = 0; i < walk->rank; i++) {
        walk_axis *axis = &walk->axes[i];
        axis->tile = axis->step;
        if (!vxk_copy_changes_place(&plan->axes[i]) || !takes_all_places(plan, walk, axis)) continue;
        axis->tile = (int)axis->extent;
        walk->axes[0].tile = (int)walk->axes[0].extent;
    }
    int64_t most =
        vxk_max(vxk_ceil_div(TILE_BYTES, step_bytes(walk)), walk->source.count > 1 ? WINDOW_STEPS : 1);
    int64_t steps = tile_steps(walk);
    for (walk_axis *axis; (axis = nearest_axis(plan, walk));) {
        int64_t own = tile_steps_along(axis), others = steps / own;
        int64_t grown = vxk_min(vxk_min(2 * own, steps_along(axis)), vxk_min(most, COPY_TILE_STEPS) / others);
        if (grown <= own) return;
        axis->tile = (int)vxk_min(grown * axis->step, axis->extent);
        steps = others * grown;
    }
}

// The last tile along an axis repeats some of the work of the one before, and every tile has a cost of its
// own. Settles on the extent, up to twice the grown one, that makes the two smallest.
static void even_out_tile(walk_args *walk, walk_axis *axis) {
    int64_t steps = steps_along(axis), own = tile_steps_along(axis);
    if (steps % own == 0) return;
    int64_t other_steps = tile_steps(walk) / own, slice_bytes = other_steps * step_bytes(walk);
    int64_t lowest = INT64_MAX, best = own;
    for (int64_t tried = vxk_min(2 * own, COPY_TILE_STEPS / other_steps); tried > 0; tried--) {
        int64_t overhead = TILE_OVERHEAD * imaxabs(tried - own) / own + TILE_OVERHEAD;
        int64_t cost = vxk_ceil_div(steps, tried) * (tried * slice_bytes + overhead);
        if (cost < lowest) lowest = cost, best = tried;
    }
    axis->tile = (int)vxk_min(best * axis->step, axis->extent);
}

// Nearer tiles come sooner. An axis that one tile covers goes last, where it costs nothing.
static void order_tiles(walk_args *walk) {
    int64_t keys[COPY_MAX_AXES];
    walk->tiles = 1;
    for (int i = 0; i < walk->rank; i++) {
        const walk_axis *axis = &walk->axes[i];
        walk->tiles *= vxk_ceil_div(axis->extent, axis->tile);
        keys[i] = axis->tile == axis->extent ? INT64_MAX : tile_distance(axis);
        int at = i;
        for (; at > 0 && keys[walk->order[at - 1]] > keys[i]; at--) walk->order[at] = walk->order[at - 1];
        walk->order[at] = i;
    }
}

static void share_out(const vxk_device *device, int64_t bytes, walk_args *walk) {
    walk->workers = (int)vxk_max(1, vxk_min(device->info.compute_units, bytes / WORKER_BYTES));
    walk->regions = (int)vxk_min(walk->workers, (int64_t)device->tickets.size / COPY_LINE);
    int64_t tasks = vxk_min(vxk_ceil_div(bytes, TASK_BYTES), (int64_t)walk->workers * WORKER_TASKS);
    walk->region_tasks = (int)vxk_ceil_div(vxk_max(tasks, walk->workers), walk->regions);
    walk->streams = vxk_cpu_streams(&device->cpu, bytes);
}

static vxk_status list_addresses(vxk_device *device, const vxk_copy_plan *plan) {
    VXK_TRY(vxk_device_reserve(device, (plan->part_count + 1) * sizeof(char *)));
    char **table = device->workspace.handle;
    for (int i = 0; i < plan->part_count; i++) table[1 + i] = vxk_view_memory(&plan->parts[i]);
    return VXK_OK;
}

static vxk_status launch_once(vxk_device *device, const vxk_copy_plan *plan) {
    int64_t bytes = vxk_copy_bytes(plan);
    shuffle_args args = {0};
    walk_args *walk = &args.walk;
    plan_runs(plan, walk);
    bool shuffles = prefers_shuffle(device, plan, bytes, &args);
    grow_tile(plan, walk);
    for (int i = 0; i < walk->rank; i++) even_out_tile(walk, &walk->axes[i]);
    order_tiles(walk);
    share_out(device, bytes, walk);

    vxk_log(&device->logger, VXK_LOG_DEBUG, "copying %" PRId64 " bytes by %s of %d%s", bytes,
            shuffles ? "shuffles" : "runs", shuffles ? (int)args.vectors : walk->source.size,
            walk->streams ? ", past the caches" : "");

    bool has_table = plan->part_count >= COPY_DIRECT_PLACES;
    vxk_buffer *buffers[2 + COPY_DIRECT_PLACES] = {&device->tickets,
                                                   has_table ? &device->workspace : &device->tickets};
    vxk_copy_list_places(plan, 0, COPY_DIRECT_PLACES, buffers + 2, walk->offsets);
    vxk_launch launch = {NULL, buffers, VXK_COUNT(buffers), .args = &args,
                         .args_size = shuffles ? sizeof args : sizeof *walk};
    VXK_TRY(shuffles ? VXK_PORTABLE_KERNEL(device, "copy_shuffle", &launch.kernel)
                     : VXK_PORTABLE_KERNEL(device, "copy_runs", &launch.kernel));
    if (has_table) VXK_TRY(list_addresses(device, plan));
    return vxk_device_launch_workers(device, launch, walk->workers);
}

// NOLINTNEXTLINE(misc-no-recursion): each level takes an axis away
vxk_status vxk_copy_on_cpu(vxk_device *device, const vxk_copy_plan *plan) {
    if (plan->rank <= WALK_AXES) return launch_once(device, plan);
    vxk_copy_plan slice = *plan;
    const vxk_copy_axis *outer = &plan->axes[--slice.rank];
    for (int64_t i = 0; i < outer->extent; i++, slice.from += outer->from, slice.to += outer->to)
        VXK_TRY(vxk_copy_on_cpu(device, &slice));
    return VXK_OK;
}
