#include "ops/window/window.h"

#include "base/numbers.h"
#include "ops/reduce/share.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

// In floats. A line and its tables stay in the first cache.
enum { LINE = 4096, TABLE = 4096, MOST_COLUMNS = 512, TAPS_SIZE = 4 };

// The most input columns that lie under some adjacent outputs.
static int64_t span_of(const window_axis *a, int64_t outputs) {
    return vxk_min(a->in,
                   vxk_ceil_div((outputs - 1) * a->step, a->unit) + (int64_t)(a->size - 1) * a->dilation + 1);
}

// The larger tensor decides, and the other is read or written with a stride if it disagrees.
static bool channels_are_nearer(const window_args *a, const vxk_tensor *x, const vxk_tensor *y) {
    if (a->channels.extent == 1) return false;
    bool by_input = vxk_element_count(x) >= vxk_element_count(y);
    int64_t channel = imaxabs(by_input ? a->channels.from : a->channels.to);
    int64_t column = imaxabs(by_input ? a->width.from : a->width.to);
    return column ? channel < column : channel == 1;
}

static int64_t choose_block(const window_args *a, int lanes) {
    int64_t fitting = vxk_max(1, LINE / span_of(&a->width, vxk_min(4, a->width.out)));
    if (fitting >= a->channels.extent) return a->channels.extent;
    return fitting > lanes ? fitting - fitting % lanes : fitting;
}

// A packed vector takes its inputs from two vectors of the line, and is stored in one piece.
static int count_packed(const window_args *a, int lanes) {
    bool dense = a->block == a->channels.extent && a->channels.to == 1 && a->width.to == a->block;
    if ((a->block > 1 && !dense) || a->width.size > 2 * lanes) return 1;
    int voxels = (int)vxk_min(lanes / a->block, a->width.out);
    while (voxels > 1 && span_of(&a->width, voxels) * a->block > 2 * (int64_t)lanes) voxels--;
    return (int)vxk_max(voxels, 1);
}

static int64_t table_size(const window_args *a, int64_t columns, int lanes) {
    return a->packed > 1 ? vxk_ceil_div(columns, a->packed) * (a->width.size * 2 * lanes + 1) : 0;
}

static int choose_columns(const window_args *a, int lanes) {
    int64_t columns = vxk_min(a->width.out, MOST_COLUMNS);
    while (columns > 1 &&
           (span_of(&a->width, columns) * a->block > LINE || table_size(a, columns, lanes) > TABLE))
        columns = vxk_ceil_div(columns, 2);
    return (int)vxk_min(a->width.out, vxk_round_up(columns, a->packed));
}

static vxk_status launch_on_cpu(vxk_device *device, window_args *a, vxk_launch launch, bool by_channels,
                                double work) {
    int lanes = device->cpu.lanes;
    a->block = by_channels ? (int)choose_block(a, lanes) : 1;
    a->packed = count_packed(a, lanes);
    a->columns = choose_columns(a, lanes);
    a->line = vxk_round_up(span_of(&a->width, a->columns) * a->block, lanes) + 2 * (int64_t)lanes;
    a->share.scratch = a->line + table_size(a, a->columns, lanes) + (int64_t)a->columns * TAPS_SIZE;
    a->share.items = vxk_ceil_div(a->width.out, a->columns) * a->batch.extent *
                     vxk_ceil_div(a->channels.extent, a->block) * a->depth.out * a->height.out;
    int64_t size = (int64_t)vxk_dtype_size((vxk_dtype)a->type);
    a->x_ahead = vxk_prefetch_distance(vxk_min(a->height.in, vxk_ceil_div(a->height.step, a->height.unit)) *
                                       a->height.from * size);
    a->y_ahead = vxk_prefetch_distance(a->height.to * size);
    VXK_TRY(VXK_PORTABLE_KERNEL(device, "window", &launch.kernel));
    return vxk_share_among_workers(device, launch, &a->share, work);
}

static vxk_status launch_on_gpu(vxk_device *device, window_args *a, vxk_launch launch, bool by_channels,
                                double work) {
    a->block = by_channels ? WINDOW_GPU_CHANNELS : 1;
    a->share.items = a->batch.extent * vxk_ceil_div(a->channels.extent, WINDOW_GPU_CHANNELS) * a->depth.out *
                     a->height.out * a->width.out;
    char defines[48];
    snprintf(defines, sizeof defines, "-DTYPE=%d -DKIND=%d%s", a->type, a->kind,
             a->share.items <= INT32_MAX / WINDOW_GPU_CHANNELS ? " -DINDEX=uint" : "");
    VXK_TRY(vxk_device_kernel(device, "gpu/window.cl", "window", defines, &launch.kernel));
    int group = vxk_largest_group(device, launch.kernel);
    launch.buffer_count = 2;
    return vxk_share_among_groups(device, launch, &a->share, vxk_ceil_div(a->share.items, group), group,
                                  work);
}

vxk_status vxk_launch_window(vxk_device *device, int kind, vxk_layout layout, const window_axis axes[3],
                             const vxk_tensor *x, const vxk_tensor *y) {
    int c = vxk_channel_axis(layout);
    window_args args = {.batch = {x->shape[0], x->strides[0], y->strides[0]},
                        .channels = {x->shape[c], x->strides[c], y->strides[c]},
                        .x_offset = x->offset,
                        .y_offset = y->offset,
                        .x_end = vxk_view_extent(x).end,
                        .kind = kind,
                        .streams = vxk_cpu_streams(&device->cpu, (int64_t)vxk_dense_bytes(y)),
                        .type = (int)x->dtype,
                        .lowest = x->dtype == VXK_U8   ? 0
                                  : x->dtype == VXK_S8 ? INT8_MIN
                                                       : -INFINITY};
    window_axis *const spatial[] = {&args.depth, &args.height, &args.width};
    double work = (double)vxk_element_count(y);
    for (int i = 0, axis = vxk_depth_axis(layout); i < 3; i++, axis++) {
        window_axis *a = spatial[i];
        *a = axes[i];
        a->in = (int)x->shape[axis], a->from = x->strides[axis];
        a->out = (int)y->shape[axis], a->to = y->strides[axis];
        work *= (double)vxk_min(a->size, a->in);
    }
    vxk_buffer *buffers[] = {x->buffer, y->buffer, &device->workspace, &device->tickets};
    vxk_launch launch = {NULL, buffers, VXK_COUNT(buffers), .args = &args, .args_size = sizeof args};
    return (device->family == VXK_FAMILY_CPU ? launch_on_cpu : launch_on_gpu)(
        device, &args, launch, channels_are_nearer(&args, x, y), work);
}
