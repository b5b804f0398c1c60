// The direct sum for f32 and f16, with output channels in the lanes. It takes every parameter.
//
// weights: [group][slice][panel][tap][cin][vectors of the panel]
#include "portable/conv3d_strips.h"

// Input needs no staging if it needs no conversion, no reordering and no padding.
INLINE bool can_read_in_place(const block *b) {
    const conv3d_args *a = b->args;
    bool in_place = a->type == TYPE_F32 && a->x.channel == 1;
    for (int i = 0; i < 3; i++) {
        // The table of taps holds small positive offsets.
        u64 reach = (u64)a->x.axis[i] * (a->axes[i].taps - 1) * a->axes[i].dilation;
        in_place = in_place && reach < 1 << 26 && b->ranges[i].end - b->ranges[i].begin == b->ranges[i].span;
    }
    return in_place;
}

INLINE product product_over_tensor(const block *b) {
    const conv3d_args *a = b->args;
    i64 pitches[3], tap_pitches[3];
    for (int i = 0; i < 3; i++) {
        pitches[i] = a->x.axis[i] * a->axes[i].in_step * (i64)sizeof(float);
        tap_pitches[i] = pitches[i] * a->axes[i].tap_pitch;
    }
    product p = product_over(b, input_row(b, 0, 0, b->group * a->cin, a->cin).first, pitches);
    GLOBAL int *taps = (GLOBAL int *)(b->scratch + a->scratch.points);
    p.taps = taps;
    for (int d = 0; d < a->axes[0].taps; d++)
        for (int h = 0; h < a->axes[1].taps; h++)
            for (int w = 0; w < a->axes[2].taps; w++)
                for (int c = 0; c < a->cin; c++)
                    *taps++ = (int)(d * tap_pitches[0] + h * tap_pitches[1] + w * tap_pitches[2]) +
                              c * (int)sizeof(float);
    return p;
}

// Sums can go from the registers to the output if they need no conversion.
INLINE bool can_write_in_place(const block *b) {
    const conv3d_args *a = b->args;
    return a->type == TYPE_F32 && a->y.channel == 1 && !a->streaming && a->pass == a->terms &&
           (MASKED_STORES || b->outputs % LANES == 0) && is_evenly_spaced(b);
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    bool reads_in_place = can_read_in_place(b), writes_in_place = can_write_in_place(b);
    strip s = before_first_strip(b, reads_in_place ? product_over_tensor(b)
                                                   : product_over_staged(b, sizeof(float)));
    i64 plane_pitch = (i64)a->axes[1].span * a->axes[2].span * a->cin;
    if (writes_in_place) s.product.sums_pitch = a->y.axis[2];
    while (next_strip(b, &s)) {
        for (int d = s.staged; !reads_in_place && d < s.needed; d++)
            stage_plane(b, d, b->group * a->cin, a->cin, b->scratch + a->scratch.staged + d * plane_pitch);
        if (writes_in_place) s.product.sums = (GLOBAL float *)output_row(b, 0, 0, s.first, 0).first;
        multiply_strip(b, &s);
        runs written = {s.product.sums_pitch, 1, s.product.sums_pitch, s.product.row_count, b->outputs, 0};
        if (!writes_in_place)
            write_strip(b, &s);
        else if (a->epilogue.activates)
            activate_runs(s.product.sums, written, a->epilogue);
    }
}

CONV3D_KERNEL(conv3d_direct, convolve)
