// A product taken in passes of args->pass terms over all of its rows, so that a pass's weights stay in the
// cache. On the first args->skipping_axes axes, a tap leaves out the rows for which it lies in the padding.
#ifndef VXK_KERNELS_CONV3D_PASSES_H
#define VXK_KERNELS_CONV3D_PASSES_H

#include "portable/conv3d_multiply.h"

// The product's rows, as a box of the block's outputs, or of its tiles, that starts at the plane
// `first_plane`.
typedef struct box {
    int first_plane;
    int counts[3];
} box;

// Keeps in `pass` the rows of `whole` that `tap` contributes to. It counts over the skipping axes.
INLINE void select_rows(const block *b, const product *whole, box rows, int tap, product *pass) {
    const conv3d_args *a = b->args;
    int begin[3] = {0, 0, 0}, end[3] = {rows.counts[0], rows.counts[1], rows.counts[2]};
    for (int i = a->skipping_axes - 1; i >= 0; tap /= a->axes[i--].taps) {
        const block_axis *axis = &a->axes[i];
        int staged = (i == 0 ? rows.first_plane : 0) * axis->out_pitch + tap % axis->taps * axis->tap_pitch;
        while (begin[i] < end[i] && !is_inside(&b->ranges[i], staged + begin[i] * axis->out_pitch))
            begin[i]++;
        while (begin[i] < end[i] && !is_inside(&b->ranges[i], staged + (end[i] - 1) * axis->out_pitch))
            end[i]--;
    }
    GLOBAL i64 *selected = (GLOBAL i64 *)(b->scratch + a->scratch.selection);
    GLOBAL int *places = (GLOBAL int *)(selected + whole->row_count + ROWS);
    int count = 0;
    for (int d = begin[0]; d < end[0]; d++) {
        for (int h = begin[1]; h < end[1]; h++) {
            int line = (d * rows.counts[1] + h) * rows.counts[2];
            for (int place = line + begin[2]; place < line + end[2]; place++, count++) {
                selected[count] = whole->rows[place];
                places[count] = place;
            }
        }
    }
    for (int i = count; i < count + ROWS; i++) selected[i] = places[i] = 0;
    pass->rows = selected;
    pass->places = places;
    pass->row_count = count;
}

OUTLINED void multiply_in_passes(const block *b, const product *whole, box rows) {
    const conv3d_args *a = b->args;
    for (int i = 0; i < whole->row_count; i++)
        for (int j = 0; j < whole->vectors * LANES; j += LANES)
            store_vec(whole->sums + i * whole->sums_pitch + j, load_vec(whole->initial + j));

    product pass = *whole;
    pass.initial = pass.sums;
    pass.initial_pitch = pass.sums_pitch;
    int taps = 1;
    for (int i = 0; i < a->skipping_axes; i++) taps *= a->axes[i].taps;
    for (int tap = 0, tap_terms = whole->terms / taps; tap < taps; tap++) {
        select_rows(b, whole, rows, tap, &pass);
        for (int first = tap * tap_terms, end = first + tap_terms; pass.row_count > 0 && first < end;
             first += a->pass) {
            pass.taps = whole->taps + first;
            pass.weights = whole->weights + (i64)first * whole->vectors * LANES;
            pass.terms = MIN(a->pass, end - first);
            multiply(&pass);
        }
    }
}

#endif
