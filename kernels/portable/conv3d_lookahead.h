// Staging would wait for memory, and the products would leave it idle. So they prefetch, a few lines per
// tile, what the worker stages next.
#ifndef VXK_KERNELS_CONV3D_LOOKAHEAD_H
#define VXK_KERNELS_CONV3D_LOOKAHEAD_H

#include "portable/conv3d_block.h"

// Planes of rows of runs of adjacent bytes.
typedef struct region {
    GLOBAL const char *first;
    i64 steps[3], run_bytes;
    int counts[3];
} region;

typedef struct lookahead {
    region regions[2];
    int count, current, index[3];
    GLOBAL const char *at, *end; // what is left of a run
    i64 lines;
    int quota; // lines per step
} lookahead;

// `planes` by `rows` rows like `r`, which lie `plane_step` and `row_step` elements apart.
INLINE void add_region(const block *b, lookahead *l, row r, int planes, i64 plane_step, int rows,
                       i64 row_step) {
    i64 size = element_size(b->args->type);
    region added = {r.first,
                    {plane_step * size, row_step * size, r.voxel_stride * size},
                    r.channels * size,
                    {planes, rows, r.voxels}};
    bool adjacent = r.channel_stride == 1 || r.channels == 1;
    if (!adjacent || (r.voxel_stride > 0 && (r.voxel_stride - r.channels) * size < CACHE_LINE)) {
        if (r.voxel_stride <= 0 || (!adjacent && r.voxel_stride * size > CACHE_LINE)) return;
        added.run_bytes = ((r.voxels - 1) * r.voxel_stride + (adjacent ? r.channels : 1)) * size;
        added.steps[2] = r.channel_stride * size;
        added.counts[2] = adjacent ? 1 : r.channels;
    }
    if (planes <= 0 || rows <= 0 || r.voxels <= 0) return;
    l->regions[l->count++] = added;
    l->lines += (i64)planes * rows * added.counts[2] * CEIL_DIV(added.run_bytes, CACHE_LINE);
}

// The staged rows from `first` up to `end`, in depth and in height.
INLINE void expect_rows(const block *b, lookahead *l, const int first[2], const int end[2]) {
    const conv3d_args *a = b->args;
    const block_range *depth = &b->ranges[0], *height = &b->ranges[1];
    int d = MAX(first[0], depth->begin), h = MAX(first[1], height->begin);
    add_region(b, l, input_row(b, d, h, b->group * a->cin, a->cin), MIN(end[0], depth->end) - d,
               a->x.axis[0] * a->axes[0].in_step, MIN(end[1], height->end) - h,
               a->x.axis[1] * a->axes[1].in_step);
}

INLINE void expect_input(const block *b, lookahead *l, int first_plane, int end_plane) {
    int first[2] = {first_plane, 0}, end[2] = {end_plane, b->ranges[1].span};
    expect_rows(b, l, first, end);
}

// For the block's output planes from `first` on.
INLINE void expect_residual(const block *b, lookahead *l, int first, int planes) {
    const conv3d_args *a = b->args;
    if (!a->adds) return;
    add_region(b, l, row_like_output(b, b->residual, &a->residual, whole_line(b, first, 0)),
               planes * a->axes[0].spread, a->residual.axis[0] * a->axes[0].phases,
               b->ranges[1].count * a->axes[1].spread, a->residual.axis[1] * a->axes[1].phases);
}

// Spreads the regions over so many calls of look_ahead().
INLINE void pace(lookahead *l, i64 steps) { l->quota = (int)MIN(CEIL_DIV(l->lines * 9 / 8, steps), 256); }

OUTLINED bool next_run(lookahead *l) {
    if (l->current == l->count) {
        l->quota = 0;
        return false;
    }
    const region *r = &l->regions[l->current];
    GLOBAL const char *first =
        r->first + l->index[0] * r->steps[0] + l->index[1] * r->steps[1] + l->index[2] * r->steps[2];
    l->at = first - (size_t)first % CACHE_LINE;
    l->end = first + r->run_bytes;
    int i = 2;
    for (; i >= 0 && ++l->index[i] == r->counts[i]; i--) l->index[i] = 0;
    l->current += i < 0;
    return true;
}

INLINE void look_ahead(lookahead *l) {
    for (int left = l->quota; left > 0 && (l->at < l->end || next_run(l));) {
        GLOBAL const char *at = l->at, *end = MIN(l->end, at + left * CACHE_LINE);
        for (; at < end; at += CACHE_LINE, left--) __builtin_prefetch((const void *)(size_t)at, 0, 2);
        l->at = at;
    }
}

#endif
