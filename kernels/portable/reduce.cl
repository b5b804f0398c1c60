// Sums, maxima and moments along any axes.
#include "lib/moments.h"
#include "portable/reduce_tile.h"

typedef struct totals {
    vec values[REDUCE_TILE]; // sums or maxima
    moments records[REDUCE_TILE];
} totals;

// Some rows, of which the lanes in `live` count.
typedef struct block {
    GLOBAL const char *first;
    int rows, span;
    vint live;
} block;

INLINE vec sum_of(const tile *t, const block *b, int vector) {
    vec sum = SPLAT(0);
    for (int r = 0; r < b->rows; r++) sum += load_row(t, b->first + r * t->x_row, vector, b->span);
    return choose(b->live, sum, SPLAT(0));
}

INLINE vec maximum_of(const tile *t, const block *b, int vector) {
    vec largest = SPLAT(-INFINITY);
    for (int r = 0; r < b->rows; r++)
        largest = maximum(largest, load_row(t, b->first + r * t->x_row, vector, b->span));
    return choose(b->live, largest, SPLAT(-INFINITY));
}

INLINE void add_moments(const tile *t, const block *b, int vector, moments *m) {
    m->mean = choose(b->live & (m->count == 0), load_row(t, b->first, vector, b->span), m->mean);
    vec centre = m->mean, zero = SPLAT(0);
    deviations d = {zero, zero};
    for (int r = 0; r < b->rows; r++)
        add_deviation(&d, load_row(t, b->first + r * t->x_row, vector, b->span) - centre);
    d = (deviations){choose(b->live, d.sum, zero), choose(b->live, d.squares, zero)};
    absorb_deviations(m, d, choose(b->live, SPLAT((float)b->rows), zero));
}

INLINE void add_block(const tile *t, const block *b, int kind, totals *all) {
    for (int i = 0; i < t->vectors; i++) {
        if (kind == REDUCE_SUM)
            all->values[i] += sum_of(t, b, i);
        else if (kind == REDUCE_MAX)
            all->values[i] = maximum(all->values[i], maximum_of(t, b, i));
        else
            add_moments(t, b, i, &all->records[i]);
    }
}

OUTLINED void add_typed_block(tile t, const block *b, int kind, totals *all) {
    if (t.type == TYPE_F32 && t.x_stride == 1) {
        t.type = TYPE_F32, t.x_stride = 1;
        add_block(&t, b, kind, all);
    } else {
        add_block(&t, b, kind, all);
    }
}

INLINE void add_rows(const reduce_args *a, const tile *t, vint positions, i64 row, i64 end, totals *all) {
    while (row < end) {
        place p = place_of(&a->reduced, t->span, row);
        i64 rows = MIN(end - row, MAX(p.left / t->span, 1));
        block b = {t->x + p.from * element_size(t->type), .span = (int)MIN(p.left, t->span)};
        b.live = positions < b.span;
        for (row += rows; rows > 0; rows -= b.rows, b.first += b.rows * t->x_row) {
            b.rows = (int)MIN(rows, BLOCK_ROWS);
            add_typed_block(*t, &b, a->kind, all);
        }
    }
}

INLINE void fold_moments(const reduce_args *a, vint positions, moments *records, int count) {
    for (int distance = 1; distance < a->reduced.lanes; distance *= 2) {
        partners p = partners_at(a, positions, distance);
        for (moments *m = records; m < records + count; m++) {
            vec zero = SPLAT(0);
            *m = merge_moments(*m, (moments){choose(p.exist, permute(m->count, p.lanes), zero),
                                             permute(m->mean, p.lanes),
                                             choose(p.exist, permute(m->squares, p.lanes), zero)});
        }
    }
}

OUTLINED void write_result(const reduce_args *a, GLOBAL char *to, int width, vec folded) {
    store_lanes(to, a->y_type, a->y_stride, width, permute(folded, lining_up(a)));
}

INLINE void finish(const reduce_args *a, const tile *t, vint positions, i64 part, totals *all) {
    if (a->kind == REDUCE_SUM) fold_sums(a, positions, all->values, t->vectors);
    if (a->kind == REDUCE_MAX) fold_maxima(a, positions, all->values, t->vectors);
    if (a->kind == REDUCE_MOMENTS) fold_moments(a, positions, all->records, t->vectors);
    int size = element_size(a->y_type);
    for (int i = 0; i < t->vectors; i++) {
        GLOBAL char *to = t->y + i * t->y_vector + part * a->part_stride * size;
        if (a->kind == REDUCE_MOMENTS) {
            write_result(a, to, width_of(t, i), all->records[i].count);
            write_result(a, to + a->moment_stride * size, width_of(t, i), all->records[i].mean);
            write_result(a, to + 2 * a->moment_stride * size, width_of(t, i), all->records[i].squares);
        } else {
            write_result(a, to, width_of(t, i), all->values[i] / a->divisor);
        }
    }
}

KERNEL void reduce(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, reduce_args args WORKER_PARAM) {
    vint positions = lane_positions(&args);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++) {
            i64 part = item % args.parts, row = part * args.part_rows;
            tile t = tile_of(&args, x, y, args.x_type, element_size(args.y_type), item / args.parts);
            totals all;
            for (int i = 0; i < t.vectors; i++) {
                all.values[i] = SPLAT(args.kind == REDUCE_MAX ? -INFINITY : 0);
                all.records[i] = (moments){SPLAT(0), SPLAT(0), SPLAT(0)};
            }
            add_rows(&args, &t, positions, row, MIN(row + args.part_rows, args.rows), &all);
            finish(&args, &t, positions, part, &all);
        }
    }
}
HOST_ENTRY(reduce, reduce_args, buffers[0], buffers[1], buffers[2])
