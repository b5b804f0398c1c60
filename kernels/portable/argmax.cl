// The index of the largest element along one axis.
#include "lib/conversions.h"
#include "portable/reduce_tile.h"

INLINE vint larger_int(vint a, vint b) { return clamp_vint(a, b, SPLAT_INT(0x7fffffff)); }

INLINE vint is_number(vec v) { return v >= -INFINITY; }

INLINE vint takes_over(vec value, vec leader, bool takes_last) {
    return takes_last ? (value >= leader) | ~is_number(value) : ~(value <= leader) & is_number(leader);
}

typedef struct leader {
    vec value;
    vint index;
} leader;

INLINE leader challenge(leader l, vec value, vint index, vint live, bool takes_last) {
    vint leads = takes_over(value, l.value, takes_last) & live;
    return (leader){choose(leads, value, l.value), choose_int(leads, index, l.index)};
}

INLINE leader lead_rows(const tile *t, leader l, vint positions, int vector, int first, int end,
                        bool takes_last) {
    GLOBAL const char *from = t->x + vector * t->x_vector + first * t->x_row;
    vint index = positions + first * t->span;
    ROLLED_FOR (int row = first; row < end; row++, from += t->x_row, index += t->span)
        l = challenge(l, stream_row(t, from, vector, t->span), index, SPLAT_INT(-1), takes_last);
    return l;
}

// A few rows at a time, so that all are read as streams, and so that the vectors' comparisons overlap.
INLINE void find_in_lanes(const tile *t, int rows, vint positions, bool takes_last, leader *leaders) {
    for (int i = 0; i < t->vectors; i++)
        leaders[i] = (leader){stream_row(t, t->x + i * t->x_vector, i, t->span), positions};
    int whole = rows - (t->last_span < t->span);
    for (int first = 1, end = 0; first < whole; first = end) {
        end = first + MIN(whole - first, STREAMS);
        for (int i = 0; i < t->vectors; i++)
            leaders[i] = lead_rows(t, leaders[i], positions, i, first, end, takes_last);
    }
    for (int i = 0; whole < rows && i < t->vectors; i++)
        leaders[i] =
            challenge(leaders[i], stream_row(t, t->x + i * t->x_vector + whole * t->x_row, i, t->last_span),
                      positions + whole * t->span, positions < t->last_span, takes_last);
}

// `flip` complements the indices where the first is wanted, so that the largest wins either way.
INLINE vint find_across_lanes(const folding *f, leader l, vint flip) {
    vint ties = (l.value == permute(fold_maxima(f, l.value), f->spread)) | ~is_number(l.value);
    vint index = choose_int(ties, l.index ^ flip, SPLAT_INT(-0x7fffffff - 1));
    FOR_EACH_ROUND(f) index = larger_int(index, AS_VINT(permute(AS_VEC(index), f->partners[round])));
    return AS_VINT(permute(AS_VEC(index), f->lined_up)) ^ flip;
}

INLINE void store_indices(GLOBAL char *to, int size, i64 stride, int count, const vint *indices) {
    const int *index = (const int *)indices;
    if (size == 1 && stride == 1 && count == LANES)
        *(GLOBAL unaligned_vbyte *)to = to_bytes(*indices);
    else if (size == 1)
        scatter_bytes(to, stride, count, to_bytes(*indices));
    else if (size == 2)
        for (int i = 0; i < count; i++) ((GLOBAL ushort *)to)[i * stride] = (ushort)index[i];
    else if (size == 4)
        for (int i = 0; i < count; i++) ((GLOBAL int *)to)[i * stride] = index[i];
    else
        for (int i = 0; i < count; i++) ((GLOBAL i64 *)to)[i * stride] = index[i];
}

INLINE void argmax_item(const reduce_args *a, const folding *f, GLOBAL const char *x, GLOBAL char *y,
                        i64 item) {
    int size = size_of_type(a->y_type);
    tile t = tile_of(a, x, y, size, item);
    leader leaders[REDUCE_TILE];
    if (a->takes_last)
        find_in_lanes(&t, (int)a->rows, f->positions, true, leaders);
    else
        WITH_KNOWN_TYPE(t, find_in_lanes(&t, (int)a->rows, f->positions, false, leaders));
    vint flip = SPLAT_INT(a->takes_last ? 0 : -1);
    for (int i = 0; f->rounds && i < t.vectors; i++)
        leaders[i].index = find_across_lanes(f, leaders[i], flip);
    for (int i = 0; i < t.vectors; i++)
        store_indices(t.y + i * t.y_vector, size, t.y_stride, width_of(&t, i), &leaders[i].index);
}

KERNEL void argmax(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, reduce_args args WORKER_PARAM) {
    folding f;
    plan_folding(&args, &f);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);)
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++)
            argmax_item(&args, &f, x, y, item);
}
HOST_ENTRY(argmax, reduce_args, buffers[0], buffers[1], buffers[2])
