// A task's block: where it lies, and how its rows get into scratch memory and out of it.
#ifndef VXK_KERNELS_CONV3D_BLOCK_H
#define VXK_KERNELS_CONV3D_BLOCK_H

#include "portable/conv3d_args.h"
#include "portable/conv3d_runs.h"
#include "portable/interleave.h"
#include "portable/worker.h"

typedef struct block_range {
    int first_out, count;
    int tiles;
    int span;       // staged voxels
    int begin, end; // the staged voxels that lie inside the input
    i64 first_in;
} block_range;

typedef struct block {
    const conv3d_args *args;
    GLOBAL const char *x; // at the block's batch entry, as is y
    GLOBAL char *y;
    GLOBAL const float *weights, *terms;
    GLOBAL const int *taps;
    GLOBAL float *scratch;
    block_range ranges[3];
    int group;
    int first_output, outputs; // the task's output channels, within the group
} block;

// The staged voxels up to the end of the window of the block's output `out`.
INLINE int window_end(const block_axis *axis, int out) {
    return out * axis->out_pitch + (axis->taps - 1) * axis->tap_pitch + 1;
}

INLINE block_range find_range(const block_axis *axis, int index) {
    block_range r;
    r.first_out = index % axis->phases + index / axis->phases * axis->block * axis->phases;
    r.count = MIN(axis->block, CEIL_DIV(axis->out - r.first_out, axis->phases));
    r.tiles = CEIL_DIV(r.count, axis->tile);
    r.span = window_end(axis, r.tiles * axis->tile - 1);
    r.first_in = (i64)r.first_out * axis->stride - axis->pad;
    r.begin = (int)MIN(r.span, CEIL_DIV(MAX(0, -r.first_in), axis->in_step));
    r.end = (int)MIN(r.span, CEIL_DIV(MAX(0, axis->in - r.first_in), axis->in_step));
    return r;
}

// Returns false for a block past the end of its phase.
INLINE bool find_block(block *b, int task, GLOBAL const char *x, GLOBAL char *y) {
    const conv3d_args *a = b->args;
    b->first_output = task % a->slices * a->slice;
    b->outputs = MIN(a->slice, a->cout - b->first_output);
    task /= a->slices;
    for (int i = 2; i >= 0; i--) {
        int blocks = a->axes[i].blocks * a->axes[i].phases;
        b->ranges[i] = find_range(&a->axes[i], task % blocks);
        if (b->ranges[i].count <= 0) return false;
        task /= blocks;
    }
    b->group = task % a->groups;
    b->x = x + (a->x.offset + task / a->groups * a->x.batch) * element_size(a->type);
    b->y = y + (a->y.offset + task / a->groups * a->y.batch) * element_size(a->type);
    return true;
}

// The kernel `name`, which calls convolve(block *) for each block.
#define CONV3D_KERNEL(name, convolve)                                                                        \
    KERNEL void name(GLOBAL const char *x, GLOBAL char *y, GLOBAL const float *weights,                      \
                     GLOBAL const float *terms, GLOBAL const int *taps, GLOBAL float *scratch,               \
                     GLOBAL int *tickets, conv3d_args args WORKER_PARAM) {                                   \
        block b = {.args = &args, .weights = weights, .terms = terms, .taps = taps};                         \
        b.scratch = scratch + WORKER * args.scratch.size;                                                    \
        for (int task = 0; next_task(tickets, args.tasks, args.workers, &task);)                             \
            if (find_block(&b, task, x, y)) convolve(&b);                                                    \
    }                                                                                                        \
    HOST_ENTRY(name, conv3d_args, buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],    \
               buffers[6])

INLINE bool is_inside(const block_range *range, int staged) {
    return staged >= range->begin && staged < range->end;
}

// The bias of the task's first output channel.
INLINE GLOBAL const float *first_term(const block *b) {
    return b->terms + b->group * b->args->cout + b->first_output;
}

// Part of a row of a tensor.
typedef struct row {
    GLOBAL char *first;
    i64 voxel_stride, channel_stride;
    int voxels, channels;
    i64 ahead; // bytes to the row that is likely to come next
} row;

// What lies inside the input of the staged row (d, h).
INLINE row input_row(const block *b, int d, int h, int first_channel, int channels) {
    const conv3d_args *a = b->args;
    int staged[3] = {d, h, b->ranges[2].begin};
    i64 at = first_channel * a->x.channel;
    UNROLLED_FOR (int i = 0; i < 3; i++)
        at += (b->ranges[i].first_in + (i64)staged[i] * a->axes[i].in_step) * a->x.axis[i];
    bool inside = is_inside(&b->ranges[0], d) && is_inside(&b->ranges[1], h);
    row r = {(GLOBAL char *)b->x + at * element_size(a->type),
             a->x.axis[2] * a->axes[2].in_step,
             a->x.channel,
             inside ? b->ranges[2].end - b->ranges[2].begin : 0,
             channels,
             0};
    r.ahead = a->x.axis[1] * a->axes[1].in_step;
    if (h + 1 == b->ranges[1].end)
        r.ahead = a->x.axis[0] * a->axes[0].in_step - (h - b->ranges[1].begin) * r.ahead;
    r.ahead *= element_size(a->type);
    return r;
}

// The task's channels of `voxels` outputs from (d, h, w) of the block on.
INLINE row output_row(const block *b, int d, int h, int w, int voxels) {
    const conv3d_args *a = b->args;
    int index[3] = {d, h, w};
    i64 at = (b->group * a->cout + b->first_output) * a->y.channel;
    UNROLLED_FOR (int i = 0; i < 3; i++)
        at += (b->ranges[i].first_out + index[i] * a->axes[i].phases) * a->y.axis[i];
    row r = {b->y + at * element_size(a->type),
             a->y.axis[2] * a->axes[2].phases,
             a->y.channel,
             voxels,
             b->outputs,
             0};
    if (h + 1 < b->ranges[1].count) r.ahead = a->y.axis[1] * a->axes[1].phases * element_size(a->type);
    return r;
}

// The two orders of a row in scratch memory.
enum { AS_VOXELS, AS_PLANES };

// The order in which the row can move in dense runs, or else the one that is wanted.
INLINE int order_in_tensor(row r, int wanted) {
    if (r.channels == 1) return wanted;
    return r.channel_stride == 1 ? AS_VOXELS : r.voxel_stride == 1 ? AS_PLANES : wanted;
}

INLINE runs runs_of(row r, int order, i64 pitch) {
    runs voxels = {r.voxel_stride, r.channels == 1 ? 1 : r.channel_stride, pitch, r.voxels, r.channels,
                   r.ahead};
    runs planes = {r.channel_stride, r.voxel_stride, pitch, r.channels, r.voxels, r.ahead};
    return order == AS_VOXELS ? voxels : planes;
}

INLINE i64 transit_pitch(row r, int order) {
    return order == AS_VOXELS ? r.channels : (CEIL_DIV(r.voxels, LANES) | 1) * LANES;
}

INLINE void reorder(row r, int to_order, GLOBAL const float *from, i64 from_pitch, GLOBAL float *to,
                    i64 to_pitch) {
    if (to_order == AS_VOXELS)
        planes_to_voxels(from, from_pitch, r.voxels, r.channels, to, to_pitch);
    else
        voxels_to_planes((GLOBAL const char *)from, from_pitch * (i64)sizeof(float), r.voxels, r.channels, 0,
                         to, to_pitch);
}

// May write up to LANES voxels past the end.
INLINE void read_row(const block *b, row r, int order, GLOBAL float *to, i64 pitch) {
    int found = order_in_tensor(r, order);
    GLOBAL float *transit = b->scratch + b->args->scratch.transit;
    if (found == order) {
        read_runs(b->args->type, r.first, runs_of(r, order, pitch), to);
    } else if (order == AS_PLANES && b->args->type == TYPE_F32 && r.voxels >= LANES && r.channels >= 4) {
        voxels_to_planes(r.first, r.voxel_stride * (i64)sizeof(float), r.voxels, r.channels, r.ahead, to,
                         pitch);
    } else {
        read_runs(b->args->type, r.first, runs_of(r, found, transit_pitch(r, found)), transit);
        reorder(r, order, transit, transit_pitch(r, found), to, pitch);
    }
}

INLINE void write_row(const block *b, row r, int order, GLOBAL const float *from, i64 pitch) {
    const conv3d_args *a = b->args;
    int found = order_in_tensor(r, order);
    // Voxels that end in part of a vector are packed first, so that they leave as one run.
    bool gapped = order == AS_VOXELS && r.channels % LANES != 0 && r.voxel_stride == r.channels &&
                  (r.channels < LANES || a->streaming || X86_BITS != 512);
    if (found != order || gapped) {
        GLOBAL float *transit = b->scratch + a->scratch.transit;
        if (found != order)
            reorder(r, found, from, pitch, transit, transit_pitch(r, found));
        else
            pack_voxels(from, pitch, r.voxels, r.channels, transit);
        from = transit;
        pitch = transit_pitch(r, found);
    }
    write_runs(a->type, from, runs_of(r, found, pitch), &a->epilogue, a->streaming, r.first);
}

// Stages the plane `d` of the block as [height][width][channel], with room for whole spans.
OUTLINED void stage_plane(const block *b, int d, int first_channel, int channels, GLOBAL float *to) {
    const conv3d_args *a = b->args;
    const block_range *width = &b->ranges[2];
    i64 pitch = a->staged_pitch;
    vec padding = SPLAT((float)a->padding);
    for (int h = 0; h < b->ranges[1].span; h++, to += a->axes[2].span * pitch) {
        row r = input_row(b, d, h, first_channel, channels);
        int filled = 0;
        if (r.voxels > 0) {
            fill(to, width->begin * pitch, padding);
            read_row(b, r, AS_VOXELS, to + width->begin * pitch, pitch);
            filled = width->end;
        }
        fill(to + filled * pitch, (width->span - filled) * pitch, padding);
    }
}

#endif
