// How a block's rows get into scratch memory and out of it.
#ifndef VXK_KERNELS_CONV3D_ROWS_H
#define VXK_KERNELS_CONV3D_ROWS_H

#include "portable/conv3d_fusion.h"
#include "portable/conv3d_lookahead.h"
#include "portable/conv3d_runs.h"
#include "portable/interleave.h"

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

// The input's channels from `first_channel` on, through the norm if there is one.
INLINE void read_input(const block *b, row r, int first_channel, int order, GLOBAL float *to, i64 pitch) {
    read_row(b, r, order, to, pitch);
    if (b->args->normalizes) normalize_row(b, r, first_channel, order, to, pitch);
}

INLINE void store_row(const block *b, row r, int order, GLOBAL const float *from, i64 pitch,
                      const epilogue_args *e) {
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
    write_runs(a->type, from, runs_of(r, found, pitch), e, a->streaming, r.first);
}

OUTLINED void fuse_row(const block *b, stretch s, int order, GLOBAL float *sums, i64 pitch) {
    const conv3d_args *a = b->args;
    row r = row_like_output(b, b->residual, &a->residual, s);
    if (a->adds) read_row(b, r, order, b->scratch + a->scratch.residual, pitch);
    finish_row(b, r, order, sums, pitch);
}

// From float sums to outputs.
INLINE void write_row(const block *b, stretch s, int order, GLOBAL float *sums, i64 pitch) {
    const conv3d_args *a = b->args;
    const epilogue_args finished = {0};
    row r = output_row(b, s);
    bool fuses = a->adds || a->measures;
    if (r.voxels == 0) return;
    if (fuses) fuse_row(b, s, order, sums, pitch);
    store_row(b, r, order, sums, pitch, fuses ? &finished : &a->epilogue);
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
            read_input(b, r, first_channel, AS_VOXELS, to + width->begin * pitch, pitch);
            filled = width->end;
        }
        fill(to + filled * pitch, (width->span - filled) * pitch, padding);
    }
}

// The kernel `name`, which calls convolve(block *) for each block. Its sums have the order `order`.
#define CONV3D_KERNEL(name, convolve, order)                                                                 \
    KERNEL void name(GLOBAL const char *x, GLOBAL char *y, GLOBAL const float *weights,                      \
                     GLOBAL const float *terms, GLOBAL const int *taps, GLOBAL const float *norm,            \
                     GLOBAL const char *residual, GLOBAL float *parts, GLOBAL float *scratch,                \
                     GLOBAL int *tickets, conv3d_args args WORKER_PARAM) {                                   \
        block start = {.args = &args,                                                                        \
                       .x = x,                                                                               \
                       .residual = residual,                                                                 \
                       .y = y,                                                                               \
                       .norm = norm,                                                                         \
                       .moments = parts,                                                                     \
                       .weights = weights,                                                                   \
                       .terms = terms,                                                                       \
                       .taps = taps};                                                                        \
        start.scratch = scratch + WORKER * args.scratch.size;                                                \
        for (int task = 0; next_task(tickets, args.tasks, args.workers, &task);) {                           \
            block b = start, next = start;                                                                   \
            lookahead ahead = {0};                                                                           \
            b.lookahead = &ahead;                                                                            \
            bool has_outputs = find_block(&b, task);                                                         \
            int likely = task + args.workers;                                                                \
            if (likely < args.tasks && likely / args.slices != task / args.slices &&                         \
                find_block(&next, likely))                                                                   \
                b.next = &next;                                                                              \
            if (args.measures) clear_moments(&b, order);                                                     \
            if (has_outputs) convolve(&b);                                                                   \
            if (args.measures) write_moments(&b, order);                                                     \
        }                                                                                                    \
    }                                                                                                        \
    HOST_ENTRY(name, conv3d_args, buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5],    \
               buffers[6], buffers[7], buffers[8], buffers[9])

#endif
