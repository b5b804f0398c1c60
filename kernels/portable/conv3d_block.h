// A task's block, and where its rows lie in the tensors.
#ifndef VXK_KERNELS_CONV3D_BLOCK_H
#define VXK_KERNELS_CONV3D_BLOCK_H

#include "portable/conv3d_args.h"
#include "portable/elements.h"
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
    const struct block *next;        // that the worker is likely to get, if it has other input
    GLOBAL const char *x, *residual; // at the block's batch entry, as are the next three
    GLOBAL char *y;
    GLOBAL const float *norm;
    GLOBAL float *moments; // and at its part
    GLOBAL const float *weights, *terms;
    GLOBAL const int *taps;
    GLOBAL float *scratch;
    struct lookahead *lookahead;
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

// `b` starts with its buffers. Returns false for a block past the end of its phase.
INLINE bool find_block(block *b, int task) {
    const conv3d_args *a = b->args;
    b->first_output = task % a->slices * a->slice;
    b->outputs = MIN(a->slice, a->cout - b->first_output);
    task /= a->slices;
    int parts = 1, size = element_size(a->type);
    for (int i = 2; i >= 0; i--) {
        int blocks = a->axes[i].blocks * a->axes[i].phases;
        b->ranges[i] = find_range(&a->axes[i], task / parts % blocks);
        parts *= blocks;
    }
    b->group = task / parts % a->groups;
    i64 batch = task / parts / a->groups;
    b->x += (a->x.offset + batch * a->x.batch) * size;
    b->y += (a->y.offset + batch * a->y.batch) * size;
    b->residual += (a->residual.offset + batch * a->residual.batch) * size;
    b->norm += a->norm_at + batch * 3 * a->groups * a->cin;
    b->moments += a->moments_at + batch * a->moments_batch + (i64)(task % parts) * 3 * a->groups * a->cout;
    return b->ranges[0].count > 0 && b->ranges[1].count > 0 && b->ranges[2].count > 0;
}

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

// `voxels` outputs from (d, h, w) of the block on. Of joined phases, it holds all along the width, and is
// number `line` of those along the other two axes.
typedef struct stretch {
    int d, h, w, voxels, line;
} stretch;

// The task's channels of a stretch, in a tensor like the output.
INLINE row row_like_output(const block *b, GLOBAL const char *tensor, const volume_view *view, stretch s) {
    const conv3d_args *a = b->args;
    const block_axis *height = &a->axes[1], *width = &a->axes[2];
    int index[3] = {s.d, s.h, s.w};
    UNROLLED_FOR (int i = 0; i < 3; i++)
        index[i] = (b->ranges[i].first_out + index[i] * a->axes[i].phases) * a->axes[i].spread;
    if (s.line) {
        index[0] += s.line / height->spread;
        index[1] += s.line % height->spread;
    }
    i64 at = (b->group * a->cout + b->first_output) * view->channel, size = element_size(a->type);
    UNROLLED_FOR (int i = 0; i < 3; i++) at += index[i] * view->axis[i];
    row r = {(GLOBAL char *)tensor + at * size,
             view->axis[2] * width->phases,
             view->channel,
             s.voxels,
             b->outputs,
             0};
    if (width->spread > 1) r.voxels = MIN(s.voxels * width->spread, width->extent - index[2]);
    if (index[0] >= a->axes[0].extent || index[1] >= height->extent) r.voxels = 0;
    if (s.h + 1 < b->ranges[1].count) r.ahead = view->axis[1] * height->phases * height->spread * size;
    return r;
}

INLINE row output_row(const block *b, stretch s) { return row_like_output(b, b->y, &b->args->y, s); }

INLINE stretch whole_line(const block *b, int d, int h) { return (stretch){d, h, 0, b->ranges[2].count, 0}; }

// Where the terms of a joined phase start, and for the next `phase` where they end.
INLINE int phase_start(const block *b, int phase) { return phase ? b->taps[b->args->terms + phase - 1] : 0; }

// The two orders of a row in scratch memory.
enum { AS_VOXELS, AS_PLANES };

#endif
