// The index of the largest element along one axis.
#include "lib/conversions.h"
#include "portable/reduce_tile.h"

typedef struct leaders {
    vec values[REDUCE_TILE];
    vint indices[REDUCE_TILE];
} leaders;

INLINE vint is_number(vec v) { return v >= -INFINITY; }

INLINE vint takes_over(vec value, vec leader, bool takes_last) {
    return takes_last ? (value >= leader) | ~is_number(value) : ~(value <= leader) & is_number(leader);
}

INLINE void find_in_lanes(const reduce_args *a, const tile *t, vint positions, bool takes_last, leaders *l) {
    for (int i = 0; i < t->vectors; i++)
        l->values[i] = load_row(t, t->x, i, t->span), l->indices[i] = positions;
    for (i64 row = 1; row < a->rows; row++) {
        int span = span_of(a, row);
        vint live = positions < span, indices = positions + (int)(row * t->span);
        for (int i = 0; i < t->vectors; i++) {
            vec value = load_row(t, t->x + row * t->x_row, i, span);
            vint leads = takes_over(value, l->values[i], takes_last) & live;
            l->values[i] = choose(leads, value, l->values[i]);
            l->indices[i] = choose_int(leads, indices, l->indices[i]);
        }
    }
}

// Indices are complemented where the first is wanted, so that the largest wins either way.
INLINE void find_across_lanes(const reduce_args *a, int vectors, vint positions, leaders *l) {
    vec largest[REDUCE_TILE];
    for (int i = 0; i < vectors; i++) largest[i] = l->values[i];
    fold_maxima(a, positions, largest, vectors);
    vint flip = SPLAT_INT(a->takes_last ? 0 : -1), spread = spreading(a, positions), lined_up = lining_up(a);
    for (int i = 0; i < vectors; i++) {
        vint ties = (l->values[i] == permute(largest[i], spread)) | ~is_number(l->values[i]);
        l->indices[i] = choose_int(ties, l->indices[i] ^ flip, SPLAT_INT(-0x7fffffff - 1));
    }
    for (int distance = 1; distance < a->reduced.lanes; distance *= 2) {
        partners p = partners_at(a, positions, distance);
        for (int i = 0; i < vectors; i++) {
            vint other = AS_VINT(permute(AS_VEC(l->indices[i]), p.lanes));
            l->indices[i] = choose_int(other > l->indices[i], other, l->indices[i]);
        }
    }
    for (int i = 0; i < vectors; i++)
        l->indices[i] = AS_VINT(permute(AS_VEC(l->indices[i]), lined_up)) ^ flip;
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

KERNEL void argmax(GLOBAL const char *x, GLOBAL char *y, GLOBAL int *tickets, reduce_args args WORKER_PARAM) {
    vint positions = lane_positions(&args);
    int size = size_of_type(args.y_type);
    for (int task = 0; next_task(tickets, args.share.tasks, args.share.workers, &task);) {
        for (i64 item = first_item(&args.share, task); item < end_item(&args.share, task); item++) {
            tile t = tile_of(&args, x, y, args.x_type == TYPE_F32 ? TYPE_F32 : TYPE_F16, size, item);
            leaders l;
            if (t.type == TYPE_F32 && t.x_stride == 1 && !args.takes_last)
                find_in_lanes(&args, &t, positions, false, &l);
            else
                find_in_lanes(&args, &t, positions, args.takes_last, &l);
            if (t.span > 1) find_across_lanes(&args, t.vectors, positions, &l);
            for (int i = 0; i < t.vectors; i++)
                store_indices(t.y + i * t.y_vector, size, t.y_stride, width_of(&t, i), &l.indices[i]);
        }
    }
}
HOST_ENTRY(argmax, reduce_args, buffers[0], buffers[1], buffers[2])
