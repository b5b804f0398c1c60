// A tile of a reduction: some vectors side by side along the first kept axis, each at the head of its rows.
// A vector's lanes hold kept positions, reduced ones, or where an axis is short a patch of both.
#ifndef VXK_KERNELS_REDUCE_TILE_H
#define VXK_KERNELS_REDUCE_TILE_H

#include "lib/reduce.h"
#include "portable/lanes.h"
#include "portable/worker.h"

typedef struct tile {
    GLOBAL const char *x, *x_end;
    GLOBAL char *y;
    i64 x_stride, y_stride;        // from lane to lane, in elements
    i64 x_vector, x_row, y_vector; // in bytes
    int type;                      // of `x`; a constant where speed matters
    int vectors;
    int width, last_width; // kept positions in a vector, and in the last one
    int span;              // reduced positions in a vector
} tile;

INLINE tile tile_of(const reduce_args *a, GLOBAL const char *x, GLOBAL char *y, int type, int y_size,
                    i64 index) {
    int width = a->kept.lanes, size = element_size(type);
    place p = place_of(&a->kept, a->tile * width, index);
    int positions = (int)MIN(p.left, a->tile * width), vectors = CEIL_DIV(positions, width);
    return (tile){x + a->x_offset + p.from * size,
                  x + a->x_end,
                  y + a->y_offset + p.to * y_size,
                  a->x_stride,
                  a->y_stride,
                  a->kept.axes[0].from * width * size,
                  a->reduced.axes[0].from * a->reduced.lanes * size,
                  a->kept.axes[0].to * width * y_size,
                  type,
                  vectors,
                  width,
                  positions - (vectors - 1) * width,
                  a->reduced.lanes};
}

INLINE int width_of(const tile *t, int vector) { return vector == t->vectors - 1 ? t->last_width : t->width; }

// `span` is less than the tile's in the last row of an axis.
INLINE vec load_row(const tile *t, GLOBAL const char *row, int vector, int span) {
    return load_lanes(row + vector * t->x_vector, t->x_end, t->type, t->x_stride, width_of(t, vector) * span);
}

// Which reduced position of its vector each lane holds.
INLINE vint lane_positions(const reduce_args *a) {
    vint positions = SPLAT_INT(0);
    for (int i = 0; i < LANES; i++) positions[i] = i / a->reduced.pitch % a->reduced.lanes;
    return positions;
}

INLINE int span_of(const reduce_args *a, i64 row) {
    return (int)MIN(a->reduced.lanes, a->reduced.axes[0].extent - row * a->reduced.lanes);
}

// Lanes are joined in rounds, each with the one `distance` positions on, if there is one. The first lane of
// each kept position ends up with the whole.
typedef struct partners {
    vint lanes, exist;
} partners;

INLINE partners partners_at(const reduce_args *a, vint positions, int distance) {
    vint exist = positions + distance < a->reduced.lanes;
    return (partners){lane_numbers() + (exist & distance * a->reduced.pitch), exist};
}

INLINE void fold_sums(const reduce_args *a, vint positions, vec *sums, int count) {
    for (int distance = 1; distance < a->reduced.lanes; distance *= 2) {
        partners p = partners_at(a, positions, distance);
        for (int i = 0; i < count; i++) sums[i] += choose(p.exist, permute(sums[i], p.lanes), SPLAT(0));
    }
}

INLINE void fold_maxima(const reduce_args *a, vint positions, vec *maxima, int count) {
    for (int distance = 1; distance < a->reduced.lanes; distance *= 2) {
        partners p = partners_at(a, positions, distance);
        for (int i = 0; i < count; i++) maxima[i] = maximum(maxima[i], permute(maxima[i], p.lanes));
    }
}

// After folding, these permutations hand the result to all lanes that went into it, and line the results up.
INLINE vint spreading(const reduce_args *a, vint positions) {
    return lane_numbers() - positions * a->reduced.pitch;
}
INLINE vint lining_up(const reduce_args *a) { return lane_numbers() * a->kept.pitch; }

#endif
