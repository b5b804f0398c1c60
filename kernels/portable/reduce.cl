// Sums, maxima and moments along any axes.
#include "lib/moments.h"
#include "portable/reduce_tile.h"

enum { PAGE = 4096 };

typedef union totals {
    vec values[REDUCE_TILE]; // sums or maxima
    moments records[REDUCE_TILE];
} totals;

// Some rows, of which the lanes in `live` count.
typedef struct block {
    GLOBAL const char *first;
    int rows, span;
    vint live;
} block;

INLINE vec value_of(const tile *t, const block *b, int vector, int row) {
    return stream_row(t, b->first + vector * t->x_vector + row * t->x_row, vector, b->span);
}

INLINE vec sum_of(const tile *t, const block *b, int vector) {
    vec sum = SPLAT(0);
    ROLLED_FOR (int r = 0; r < b->rows; r++) sum += value_of(t, b, vector, r);
    return choose(b->live, sum, SPLAT(0));
}

INLINE vec maximum_of(const tile *t, const block *b, int vector) {
    vec largest = SPLAT(-INFINITY);
    ROLLED_FOR (int r = 0; r < b->rows; r++) largest = maximum(largest, value_of(t, b, vector, r));
    return choose(b->live, largest, SPLAT(-INFINITY));
}

INLINE void add_moments(const tile *t, const block *b, int vector, moments *record) {
    moments m = *record;
    m.mean = choose(b->live & (m.count == 0), value_of(t, b, vector, 0), m.mean);
    vec zero = SPLAT(0);
    deviations d = {zero, zero};
    ROLLED_FOR (int r = 0; r < b->rows; r++) add_deviation(&d, value_of(t, b, vector, r) - m.mean);
    d = (deviations){choose(b->live, d.sum, zero), choose(b->live, d.squares, zero)};
    absorb_deviations(&m, d, choose(b->live, SPLAT((float)b->rows), zero));
    *record = m;
}

INLINE void add_block(const tile *t, const block *b, int kind, totals *all) {
    if (kind == REDUCE_SUM)
        for (int i = 0; i < t->vectors; i++) all->values[i] += sum_of(t, b, i);
    else if (kind == REDUCE_MAX)
        for (int i = 0; i < t->vectors; i++) all->values[i] = maximum(all->values[i], maximum_of(t, b, i));
    else
        for (int i = 0; i < t->vectors; i++) add_moments(t, b, i, &all->records[i]);
}

INLINE void add_rows(const reduce_args *a, const tile *t, vint positions, i64 row, i64 end, totals *all) {
    while (row < end) {
        place p = place_of(&a->reduced, t->span, row);
        i64 rows = MIN(end - row, MAX(p.left / t->span, 1));
        block b = {t->x + p.from * element_size(t->type), .span = (int)MIN(p.left, t->span)};
        b.live = positions < b.span;
        for (row += rows; rows > 0; rows -= b.rows, b.first += b.rows * t->x_row) {
            b.rows = (int)MIN(rows, t->x_row > PAGE ? STREAMS : BLOCK_ROWS);
            add_block(t, &b, a->kind, all);
        }
    }
}

INLINE void write_values(const reduce_args *a, const tile *t, const folding *f, GLOBAL char *to,
                         const vec *values) {
    int kind = a->kind, type = a->y_type;
    vec divisor = SPLAT(a->divisor);
    for (int i = 0; i < t->vectors; i++, to += t->y_vector) {
        vec folded = kind == REDUCE_SUM ? fold_sums(f, values[i]) / divisor : fold_maxima(f, values[i]);
        store_lanes(to, type, t->y_stride, width_of(t, i), permute(folded, f->lined_up));
    }
}

// Where each vector has one result, joining neighbouring lanes of two vectors at a time gathers a vector of
// results in far fewer steps.
INLINE void write_gathered(const reduce_args *a, const tile *t, GLOBAL char *to, vec *values) {
    bool sums = a->kind == REDUCE_SUM;
    vec nothing = SPLAT(sums ? 0 : -INFINITY);
    vint even = lane_numbers() * 2, live = lane_numbers() < t->span;
    int count = t->vectors;
    for (int i = 0; t->span < LANES && i < count; i++) values[i] = choose(live, values[i], nothing);
    for (int round = 0; round < MOST_ROUNDS; round++, count = CEIL_DIV(count, 2)) {
        ROLLED_FOR (int i = 0; i < count; i += 2) {
            vec low = values[i], high = values[MIN(i + 1, count - 1)];
            vec left = permute_pair(low, high, even), right = permute_pair(low, high, even + 1);
            values[i / 2] = sums ? left + right : maximum(left, right);
        }
    }
    for (int i = 0; i < count; i++, to += LANES * t->y_vector)
        store_lanes(to, a->y_type, t->y_stride, MIN(LANES, t->vectors - i * LANES), values[i] / a->divisor);
}

INLINE void write_moments(const reduce_args *a, const tile *t, const folding *f, GLOBAL char *to,
                          const moments *records) {
    for (int i = 0; i < t->vectors; i++, to += t->y_vector) {
        moments m = records[i];
        for (int round = 0; round < f->rounds; round++)
            m = merge_moments(m,
                              (moments){of_partners(f, round, m.count), permute(m.mean, f->partners[round]),
                                        of_partners(f, round, m.squares)});
        const vec rows[] = {m.count, m.mean, m.squares};
        ROLLED_FOR (int r = 0; r < 3; r++)
            store_lanes(to + r * a->moment_stride * element_size(TYPE_F32), TYPE_F32, t->y_stride,
                        width_of(t, i), permute(rows[r], f->lined_up));
    }
}

INLINE void reduce_item(const reduce_args *a, const folding *f, GLOBAL const char *x, GLOBAL char *y,
                        i64 item) {
    i64 part = take_position(&item, a->parts), row = part * a->part_rows;
    tile t = tile_of(a, x, y, element_size(a->y_type), item);
    totals all;
    if (a->kind == REDUCE_MOMENTS)
        for (int i = 0; i < t.vectors; i++) all.records[i] = (moments){SPLAT(0), SPLAT(0), SPLAT(0)};
    else
        for (int i = 0; i < t.vectors; i++) all.values[i] = SPLAT(a->kind == REDUCE_MAX ? -INFINITY : 0);
    WITH_KNOWN_TYPE(t, add_rows(a, &t, f->positions, row, MIN(row + a->part_rows, a->rows), &all));
    GLOBAL char *to = t.y + part * a->part_stride * element_size(a->y_type);
    if (a->kind == REDUCE_MOMENTS)
        write_moments(a, &t, f, to, all.records);
    else if (t.width == 1)
        write_gathered(a, &t, to, all.values);
    else
        write_values(a, &t, f, to, all.values);
}

KERNEL void reduce(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, reduce_args args WORKER_PARAM) {
    folding f;
    plan_folding(&args, &f);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);)
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++)
            reduce_item(&args, &f, x, y, item);
}
HOST_ENTRY(reduce, reduce_args, buffers[0], buffers[1], buffers[2])
