// Work along axes, for GPUs. A group covers some kept and some reduced positions, with the nearer of the two
// in adjacent work-items. Each work-item goes down its own rows, and then they join their findings.
//
// Build options:
//   TYPE    of the input
//   KIND    REDUCE_SUM and so on
#define MOMENT float
#include "gpu/values.h"
#include "lib/conversions.h"
#include "lib/moments.h"
#include "lib/reduce.h"

// Some rows of one work-item. `index` is the position of the first along the first reduced axis.
typedef struct block {
    global const char *x;
    i64 from, step, index;
    int rows, span;
} block;

INLINE float value_of(const block *b, int row) { return load_value(b->x, TYPE, b->from + row * b->step); }

#if KIND == REDUCE_MOMENTS

typedef moments finding;
#define NOTHING ((moments){0, 0, 0})
#define join merge_moments

INLINE void take_block(finding *m, const block *b) {
    if (m->count == 0) m->mean = value_of(b, 0);
    deviations d = {0, 0};
    for (int r = 0; r < b->rows; r++) add_deviation(&d, value_of(b, r) - m->mean);
    absorb_deviations(m, d, (float)b->rows);
}

#elif KIND == REDUCE_ARGMAX

// `rank` is the index, complemented where the first is wanted.
typedef struct finding {
    float value;
    int rank, flip;
} finding;
#define NOTHING ((finding){-INFINITY, INT_MIN, args.takes_last ? 0 : -1})

INLINE finding join(finding a, finding b) {
    bool ties = a.value == b.value || (isnan(a.value) && isnan(b.value));
    return (ties ? b.rank > a.rank : b.value > a.value || isnan(b.value)) ? b : a;
}

INLINE void take_block(finding *f, const block *b) {
    for (int r = 0; r < b->rows; r++)
        *f = join(*f, (finding){value_of(b, r), (int)(b->index + r * b->span) ^ f->flip, f->flip});
}

#elif KIND == REDUCE_SOFTMAX

// `sum` is that of e^(x - largest).
typedef struct finding {
    float largest, sum;
} finding;
#define NOTHING ((finding){-FLT_MAX, 0})

INLINE finding join(finding a, finding b) {
    float largest = fmax(a.largest, b.largest);
    return (finding){largest, a.sum * exp(a.largest - largest) + b.sum * exp(b.largest - largest)};
}

INLINE void take_block(finding *f, const block *b) {
    finding own = {f->largest, 0};
    for (int r = 0; r < b->rows; r++) own.largest = fmax(own.largest, value_of(b, r));
    for (int r = 0; r < b->rows; r++) own.sum += exp(value_of(b, r) - own.largest);
    *f = join(*f, own);
}

#else

typedef float finding;
#define NOTHING (KIND == REDUCE_MAX ? -INFINITY : 0.0F)

INLINE finding join(finding a, finding b) { return KIND == REDUCE_MAX ? maximum(a, b) : a + b; }

INLINE void take_block(finding *f, const block *b) {
    finding own = NOTHING;
    for (int r = 0; r < b->rows; r++) own = join(own, value_of(b, r));
    *f = join(*f, own);
}

#endif

#include "gpu/fold.h"

// Where a work-item's rows start, in elements.
typedef struct column {
    global const char *x;
    global char *y;
    i64 from, to, part;
    int position; // among the reduced lanes
} column;

INLINE void take_rows(const reduce_args *a, const column *c, finding *f) {
    int span = a->reduced.lanes;
    i64 stride = a->reduced.axes[0].from, row = c->part * a->part_rows,
        end = MIN(row + a->part_rows, a->rows);
    while (row < end) {
        place p = place_of(&a->reduced, span, row);
        i64 rows = MIN(end - row, CEIL_DIV(p.left, span)),
            own = MIN(rows, CEIL_DIV(p.left - c->position, span));
        block b = {c->x, c->from + p.from + c->position * stride, span * stride, row * span + c->position, 0,
                   span};
        for (row += rows; own > 0; own -= b.rows, b.from += b.rows * b.step, b.index += b.rows * span) {
            b.rows = (int)MIN(own, BLOCK_ROWS);
            take_block(f, &b);
        }
    }
}

INLINE void write_result(const reduce_args *a, const column *c, finding f) {
#if KIND == REDUCE_SOFTMAX
    reduce_axis axis = a->reduced.axes[0];
    for (i64 i = c->position; i < axis.extent; i += a->reduced.lanes)
        store_value(c->y, TYPE, c->to + i * axis.to,
                    exp(load_value(c->x, TYPE, c->from + i * axis.from) - f.largest) / f.sum);
#elif KIND == REDUCE_ARGMAX
    if (c->position == 0) write_element(c->y + c->to * size_of_type(a->y_type), a->y_type, f.rank ^ f.flip);
#elif KIND == REDUCE_MOMENTS
    if (c->position > 0) return;
    store_value(c->y, TYPE_F32, c->to, f.count);
    store_value(c->y, TYPE_F32, c->to + a->moment_stride, f.mean);
    store_value(c->y, TYPE_F32, c->to + 2 * a->moment_stride, f.squares);
#else
    if (c->position == 0) store_value(c->y, a->y_type, c->to, KIND == REDUCE_SUM ? f / a->divisor : f);
#endif
}

kernel void reduce(global const char *x, global char *y, reduce_args args) {
    local finding shared[MOST_GROUP];
    int id = (int)get_local_id(0);
    i64 item = args.share.first + (i64)get_group_id(0), part = take_position(&item, args.parts);
    i64 position = item * args.kept.lanes + id / args.kept.pitch % args.kept.lanes;
    place p = place_of(&args.kept, 1, position);
    column c = {x + args.x_offset,
                y + args.y_offset,
                p.from,
                p.to + part * args.part_stride,
                part,
                id / args.reduced.pitch % args.reduced.lanes};
    finding f = NOTHING;
    if (position < args.positions) take_rows(&args, &c, &f);
    f = fold(shared, f, args.reduced.lanes, args.reduced.pitch);
    if (position < args.positions) write_result(&args, &c, f);
}
