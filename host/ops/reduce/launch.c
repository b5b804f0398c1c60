// Sorts and merges the axes of a reduction, and lays the lanes of a vector or a work-group over them.
#include "ops/reduce/launch.h"

#include "base/numbers.h"
#include "ops/reduce/share.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdio.h>

enum {
    STAGED_VECTORS = 4096, // of a softmax's tile
    CACHED_VECTORS = 256,  // stay in the first cache
    SHORT_AXIS = 16,       // for one work-item
    COALESCED = 32,        // adjacent work-items
    PART_ELEMENTS = 32 << 10,
    PART_ROWS = 16 << 10, // more would cost accuracy
    MOST_PARTS = 4096,
    CPU_ITEMS = 64, // keep a device busy
    GPU_ITEMS = 1024,
};

static void insert_axis(reduce_side *side, reduce_axis axis) {
    int at = side->rank++;
    for (; at > 0 && imaxabs(side->axes[at - 1].from) > imaxabs(axis.from); at--)
        side->axes[at] = side->axes[at - 1];
    side->axes[at] = axis;
}

// Leaves at least one axis.
static void merge_axes(reduce_side *side) {
    reduce_axis *last = side->axes;
    if (side->rank == 0) *last = (reduce_axis){.extent = 1};
    for (const reduce_axis *next = last + 1; next < side->axes + side->rank; next++) {
        if (next->from == last->from * last->extent && next->to == last->to * last->extent)
            last->extent *= next->extent;
        else
            *++last = *next;
    }
    side->rank = (int)(last - side->axes) + 1;
}

static int64_t outer_positions(const reduce_side *side) {
    int64_t count = 1;
    for (int i = 1; i < side->rank; i++) count *= side->axes[i].extent;
    return count;
}

static int64_t positions(const reduce_side *side) { return side->axes[0].extent * outer_positions(side); }

static reduce_args describe(const vxk_reduction *r, const vxk_tensor *x, const vxk_tensor *y) {
    reduce_args a = {.x_offset = x->offset,
                     .y_offset = y->offset,
                     .x_end = vxk_view_extent(x).end,
                     .parts = r->parts,
                     .part_stride = r->part_stride,
                     .moment_stride = r->moment_stride,
                     .kind = r->kind,
                     .x_type = (int)x->dtype,
                     .y_type = (int)y->dtype,
                     .takes_last = r->takes_last};
    for (int i = 0; i < x->rank; i++) {
        if (x->shape[i] == 1) continue;
        reduce_axis axis = {x->shape[i], x->buffer ? x->strides[i] : 0, y->strides[i]};
        insert_axis(r->reduced[i] ? &a.reduced : &a.kept, axis);
    }
    merge_axes(&a.kept);
    merge_axes(&a.reduced);
    a.positions = positions(&a.kept);
    a.divisor = r->kind == REDUCE_SUM ? (float)positions(&a.reduced) : 1;
    return a;
}

// Where a softmax's two tensors disagree, lanes along the kept axis keep the scattered accesses close
// together.
static bool lanes_follow_reduced(const reduce_args *a) {
    const reduce_axis *kept = a->kept.axes, *reduced = a->reduced.axes;
    if (reduced->extent <= 1 || kept->extent == 1) return reduced->extent > 1;
    return imaxabs(reduced->from) < imaxabs(kept->from) && imaxabs(reduced->to) < imaxabs(kept->to);
}

static void lay_lanes(reduce_args *a, reduce_side *inner, int inner_lanes, int outer_lanes) {
    reduce_side *outer = inner == &a->kept ? &a->reduced : &a->kept;
    inner->lanes = inner_lanes;
    inner->pitch = 1;
    outer->lanes = outer_lanes;
    outer->pitch = inner_lanes;
    a->reduced.steps = vxk_ceil_div(a->reduced.axes[0].extent, a->reduced.lanes);
    a->rows = a->reduced.steps * outer_positions(&a->reduced);
}

// Kernels go on with the next rows of a long axis, or else with the next tile.
static int64_t distance_ahead(const reduce_args *a, bool along_reduced) {
    int64_t size = (int64_t)vxk_dtype_size((vxk_dtype)a->x_type);
    bool goes_down =
        a->rows > BLOCK_ROWS && (a->kind < REDUCE_ARGMAX ? !along_reduced || a->tile == 1 : a->tile == 1);
    int64_t step = size * (goes_down ? a->reduced.axes[0].from * a->reduced.lanes * BLOCK_ROWS
                                     : a->kept.axes[0].from * a->kept.lanes * a->tile);
    return vxk_prefetch_distance(step);
}

static void lay_out_vectors(reduce_args *a, int lanes) {
    reduce_side *inner = lanes_follow_reduced(a) ? &a->reduced : &a->kept;
    const reduce_axis *near = inner->axes, *far = inner == &a->kept ? a->reduced.axes : a->kept.axes;
    bool is_softmax = a->kind == REDUCE_SOFTMAX;
    bool follows =
        far->from == near->from * near->extent && (!is_softmax || far->to == near->to * near->extent);
    int64_t outer_lanes = follows ? vxk_max(1, vxk_min(lanes / near->extent, far->extent)) : 1;
    lay_lanes(a, inner, (int)vxk_min(lanes, near->extent), (int)outer_lanes);
    a->x_stride = near->extent > 1 ? near->from : 1;
    a->y_stride = is_softmax ? near->to : a->kept.axes[0].to;

    // A softmax's tile leaves the first cache only where its rows would otherwise be too short to stream.
    int64_t staged = vxk_min(vxk_max(CACHED_VECTORS, a->rows * (REDUCE_TILE / 2)), STAGED_VECTORS);
    int64_t vectors = inner == &a->reduced ? CACHED_VECTORS : is_softmax ? staged : INT64_MAX;
    a->tile = (int)vxk_max(1, vxk_min(REDUCE_TILE, vectors / vxk_max(1, a->rows)));
    if (is_softmax && a->rows <= STAGED_VECTORS) a->share.scratch = a->rows * a->tile * lanes;
    a->kept.steps = vxk_ceil_div(a->kept.axes[0].extent, (int64_t)a->kept.lanes * a->tile);
    a->tiles = a->kept.steps * outer_positions(&a->kept);
    a->ahead = distance_ahead(a, inner == &a->reduced);
}

// A group's kept positions run on through all kept axes, so that it is full whatever their extents.
static void lay_out_group(reduce_args *a, int group) {
    int64_t kept = a->positions, reduced = a->reduced.axes[0].extent;
    if (lanes_follow_reduced(a) && reduced > SHORT_AXIS) {
        int span = vxk_power_of_two_up_to(vxk_max(COALESCED, reduced / 4), group);
        lay_lanes(a, &a->reduced, span, group / span);
    } else {
        // Few kept positions leave the device idle unless their rows are split among work-items too.
        int least_width = vxk_power_of_two_up_to(vxk_min(kept, COALESCED), group);
        int span =
            kept < (int64_t)GPU_ITEMS * group ? vxk_power_of_two_up_to(reduced / 4, group / least_width) : 1;
        lay_lanes(a, &a->kept, group / span, span);
    }
    a->kept.steps = a->kept.axes[0].extent;
    a->tiles = vxk_ceil_div(kept, a->kept.lanes);
}

static vxk_status get_kernel(vxk_device *device, const reduce_args *a, const vxk_kernel **kernel) {
    if (device->family != VXK_FAMILY_CPU) {
        char defines[32];
        snprintf(defines, sizeof defines, "-DTYPE=%d -DKIND=%d", a->x_type, a->kind);
        return vxk_device_kernel(device, "gpu/reduce.cl", "reduce", defines, kernel);
    }
    if (a->kind == REDUCE_SOFTMAX) return VXK_PORTABLE_KERNEL(device, "softmax", kernel);
    if (a->kind == REDUCE_ARGMAX) return VXK_PORTABLE_KERNEL(device, "argmax", kernel);
    return VXK_PORTABLE_KERNEL(device, "reduce", kernel);
}

static vxk_status lay_out(vxk_device *device, reduce_args *a, const vxk_kernel **kernel) {
    VXK_TRY(get_kernel(device, a, kernel));
    if (device->family == VXK_FAMILY_CPU)
        lay_out_vectors(a, device->cpu.lanes);
    else
        lay_out_group(a, vxk_largest_group(device, *kernel));
    return VXK_OK;
}

// It does not depend on the number of threads, so that the result does not.
static int64_t count_parts(const vxk_device *device, const reduce_args *a) {
    if (a->kind != REDUCE_SUM && a->kind != REDUCE_MAX) return 1;
    int64_t items = vxk_min(device->family == VXK_FAMILY_CPU ? CPU_ITEMS : GPU_ITEMS,
                            a->positions * positions(&a->reduced) / PART_ELEMENTS);
    int64_t for_speed = vxk_min(items / a->tiles, a->rows / SHORT_AXIS);
    return vxk_max(1, vxk_min(vxk_max(for_speed, a->rows / PART_ROWS), MOST_PARTS));
}

static vxk_status launch(vxk_device *device, const vxk_kernel *kernel, reduce_args *a, vxk_buffer *x,
                         vxk_buffer *y) {
    a->part_rows = vxk_ceil_div(a->rows, a->parts);
    a->share.items = a->tiles * a->parts;
    double work = (double)(a->positions * positions(&a->reduced)) * (a->kind == REDUCE_SOFTMAX ? 4 : 1);
    vxk_buffer *buffers[] = {x ? x : y, y, &device->tickets,
                             a->share.scratch ? &device->workspace : &device->tickets};
    vxk_launch launch = {kernel, buffers, 2, .args = a, .args_size = sizeof *a};
    if (device->family != VXK_FAMILY_CPU)
        return vxk_share_among_groups(device, launch, &a->share, a->share.items,
                                      a->kept.lanes * a->reduced.lanes, work);
    launch.buffer_count = a->kind == REDUCE_SOFTMAX ? 4 : 3;
    return vxk_share_among_workers(device, launch, &a->share, work);
}

// The parts go to the workspace, as dense f32 [part][kept], and a second launch reduces them.
static vxk_status launch_in_parts(vxk_device *device, const vxk_kernel *kernel, reduce_args *first,
                                  vxk_buffer *x, vxk_buffer *y) {
    reduce_args second = *first;
    int64_t kept = 1;
    for (int i = 0; i < first->kept.rank; kept *= first->kept.axes[i++].extent)
        first->kept.axes[i].to = second.kept.axes[i].from = kept;
    first->y_type = second.x_type = VXK_F32;
    first->y_offset = second.x_offset = 0;
    first->y_stride = 1;
    first->part_stride = kept;
    first->divisor = 1;
    second.reduced = (reduce_side){{{first->parts, kept, 0}}, .rank = 1};
    second.x_end = first->parts * kept * (int64_t)sizeof(float);
    second.parts = 1;
    VXK_TRY(vxk_device_reserve(device, (size_t)second.x_end));
    VXK_TRY(launch(device, kernel, first, x, &device->workspace));
    VXK_TRY(lay_out(device, &second, &kernel));
    return launch(device, kernel, &second, &device->workspace, y);
}

vxk_status vxk_launch_reduction(vxk_device *device, const vxk_reduction *r, const vxk_tensor *x,
                                const vxk_tensor *y) {
    reduce_args args = describe(r, x, y);
    bool in_place = x->buffer == y->buffer && x->offset == y->offset;
    args.streams = !in_place && vxk_cpu_streams(&device->cpu, (int64_t)vxk_dense_bytes(y));
    const vxk_kernel *kernel = NULL;
    VXK_TRY(lay_out(device, &args, &kernel));
    if (!r->parts) args.parts = count_parts(device, &args);
    return (args.parts > 1 && !r->parts ? launch_in_parts : launch)(device, kernel, &args, x->buffer,
                                                                    y->buffer);
}
