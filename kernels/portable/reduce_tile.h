// A tile of a reduction: some vectors side by side along the first kept axis, each at the head of its rows.
// A vector's lanes hold kept positions, reduced ones, or where an axis is short a patch of both.
#ifndef VXK_KERNELS_REDUCE_TILE_H
#define VXK_KERNELS_REDUCE_TILE_H

#include "lib/reduce.h"
#include "portable/lanes.h"
#include "portable/worker.h"

// Rows far apart that a core can read side by side.
enum { STREAMS = 8 };

typedef struct tile {
    GLOBAL const char *x, *x_end;
    GLOBAL char *y;
    i64 x_stride, y_stride;               // from lane to lane, in elements
    i64 x_vector, x_row, y_vector, ahead; // in bytes
    int type;                             // of `x`; a constant where speed matters
    int vectors;
    int width, last_width; // kept positions in a vector, and in the last one
    int span, last_span;   // reduced positions in a vector, and in the last row of their first axis
} tile;

INLINE tile tile_of(const reduce_args *a, GLOBAL const char *x, GLOBAL char *y, int y_size, i64 index) {
    int width = a->kept.lanes, size = element_size(a->x_type);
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
                  a->ahead,
                  a->x_type,
                  vectors,
                  width,
                  positions - (vectors - 1) * width,
                  a->reduced.lanes,
                  (int)(a->reduced.axes[0].extent - (a->reduced.steps - 1) * a->reduced.lanes)};
}

INLINE int width_of(const tile *t, int vector) { return vector == t->vectors - 1 ? t->last_width : t->width; }

// `span` is less than the tile's in the last row of an axis.
INLINE vec load_row(const tile *t, GLOBAL const char *from, int vector, int span) {
    return load_lanes(from, t->x_end, t->type, t->x_stride, width_of(t, vector) * span);
}

// The same, and asks for what will be read a little later.
INLINE vec stream_row(const tile *t, GLOBAL const char *from, int vector, int span) {
    PREFETCH(from + t->ahead);
    return load_row(t, from, vector, span);
}

// Once this is inlined, the most common tiles get code of their own.
#define WITH_KNOWN_TYPE(t, call)                                                                             \
    do {                                                                                                     \
        if ((t).type == TYPE_F32 && (t).x_stride == 1) {                                                     \
            (t).type = TYPE_F32, (t).x_stride = 1;                                                           \
            call;                                                                                            \
        } else {                                                                                             \
            call;                                                                                            \
        }                                                                                                    \
    } while (0)

enum { MOST_ROUNDS = LANES == 16 ? 4 : LANES == 8 ? 3 : 2 };

// Lanes are joined in rounds, each with a partner twice as far on as the last, if there is one. The first
// lane of each kept position ends up with the whole.
typedef struct folding {
    vint positions; // which reduced position of its vector each lane holds
    vint partners[MOST_ROUNDS], exist[MOST_ROUNDS];
    vint spread;   // the permutation that hands a result to all lanes that went into it
    vint lined_up; // and the one that makes the results adjacent
    int rounds;
} folding;

// A constant count keeps the partners in registers.
#define FOR_EACH_ROUND(f)                                                                                    \
    UNROLLED_FOR (int round = 0; round < MOST_ROUNDS; round++)                                               \
        if (round < (f)->rounds)

INLINE void plan_folding(const reduce_args *a, folding *f) {
    int span = a->reduced.lanes, pitch = a->reduced.pitch;
    f->positions = to_int((to_float(lane_numbers()) + 0.5F) / (float)pitch);
    f->positions -= to_int((to_float(f->positions) + 0.5F) / (float)span) * span;
    f->spread = lane_numbers() - f->positions * pitch;
    f->lined_up = lane_numbers() * a->kept.pitch;
    f->rounds = 0;
    UNROLLED_FOR (int round = 0; round < MOST_ROUNDS; round++) {
        f->exist[round] = f->positions + (1 << round) < span;
        f->partners[round] = lane_numbers() + (f->exist[round] & pitch << round);
        f->rounds += 1 << round < span;
    }
}

// 0 in a lane without a partner.
INLINE vec of_partners(const folding *f, int round, vec v) {
    return AS_VEC(AS_VINT(permute(v, f->partners[round])) & f->exist[round]);
}

INLINE vec fold_sums(const folding *f, vec v) {
    FOR_EACH_ROUND(f) v += of_partners(f, round, v);
    return v;
}

INLINE vec fold_maxima(const folding *f, vec v) {
    FOR_EACH_ROUND(f) v = maximum(permute(v, f->partners[round]), v);
    return v;
}

#endif
