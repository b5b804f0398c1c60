// The direct sum for f32 and f16, with output channels in the lanes. It takes every parameter.
//
// weights: [group][slice][panel][tap][cin][vectors of the panel]
#include "portable/conv3d_strips.h"

// Stages the block's input as [depth][height][width][channel].
INLINE void stage_block(const block *b) {
    const conv3d_args *a = b->args;
    i64 plane = (i64)a->axes[1].span * a->axes[2].span * a->staged_pitch;
    for (int d = 0; d < b->ranges[0].span; d++)
        stage_plane(b, d, b->group * a->cin, a->cin, b->scratch + a->scratch.staged + d * plane);
}

// A pointwise window is one voxel, so it can be read where it lies if no padding or conversion is needed.
INLINE bool can_read_in_place(const block *b) {
    const conv3d_args *a = b->args;
    bool in_place = a->type == TYPE_F32 && a->x.channel == 1;
    for (int i = 0; i < 3; i++)
        in_place =
            in_place && a->axes[i].taps == 1 && b->ranges[i].end - b->ranges[i].begin == b->ranges[i].span;
    return in_place;
}

INLINE product gather_input(const block *b) {
    const conv3d_args *a = b->args;
    if (!can_read_in_place(b)) {
        stage_block(b);
        return product_over_staged(b, sizeof(float));
    }
    i64 pitches[3];
    for (int i = 0; i < 3; i++) pitches[i] = a->x.axis[i] * a->axes[i].in_step * (i64)sizeof(float);
    return product_over(b, input_row(b, 0, 0, b->group * a->cin, a->cin).first, pitches);
}

// Sums can go from the registers to the output if they need no conversion and its voxels are evenly spaced.
INLINE bool can_write_in_place(const block *b) {
    const conv3d_args *a = b->args;
    bool in_place = a->type == TYPE_F32 && a->y.channel == 1 && !a->streaming && a->pass == a->terms &&
                    (MASKED_STORES || b->outputs % LANES == 0);
    i64 spacing = a->y.axis[2];
    for (int i = 1; i >= 0; i--) {
        spacing *= b->ranges[i + 1].count;
        in_place = in_place && (b->ranges[i].count == 1 || a->y.axis[i] * a->axes[i].phases == spacing);
    }
    return in_place;
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    strip s = {.product = gather_input(b), .remaining = count_voxels(b)};
    bool in_place = can_write_in_place(b);
    if (in_place) {
        s.product.sums = (GLOBAL float *)output_row(b, 0, 0, 0, 0).first;
        s.product.sums_pitch = a->y.axis[2];
    }
    while (next_strip(b, &s)) {
        multiply_strip(b, &s);
        if (!in_place) {
            write_strip(b, &s);
            continue;
        }
        runs written = {s.product.sums_pitch, 1, s.product.sums_pitch, s.product.row_count, b->outputs};
        if (a->epilogue.activates) activate_runs(s.product.sums, written, a->epilogue);
        s.product.sums += written.count * written.pitch;
    }
}

CONV3D_KERNEL(conv3d_direct, convolve)
