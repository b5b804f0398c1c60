// The direct sum for f32 and f16, with output channels in the lanes. It takes every parameter.
//
// weights: [group][slice][panel][tap][cin][vectors of the panel]
#include "portable/conv3d_strips.h"

// Input needs no staging if it needs no conversion, no reordering and no padding.
INLINE bool can_read_in_place(const block *b) {
    const conv3d_args *a = b->args;
    bool in_place = a->type == TYPE_F32 && a->x.channel == 1 && !a->normalizes && count_joined(a->axes) == 1;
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
    return a->type == TYPE_F32 && a->y.channel == 1 && !a->streaming && !a->adds && !a->measures &&
           a->pass == a->terms && (MASKED_STORES || b->outputs % LANES == 0) && is_evenly_spaced(b);
}

INLINE void multiply_into_output(const block *b, strip s) {
    product *p = &s.product;
    p->sums = (GLOBAL float *)output_row(b, (stretch){.w = s.first}).first;
    p->sums_pitch = b->args->y.axis[2];
    multiply_strip(b, &s, 0);
    runs written = {p->sums_pitch, 1, p->sums_pitch, p->row_count, b->outputs, 0};
    if (b->args->epilogue.activates) activate_runs(p->sums, written, b->args->epilogue);
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    bool reads_in_place = can_read_in_place(b), writes_in_place = can_write_in_place(b);
    strip s = before_first_strip(b, reads_in_place ? product_over_tensor(b)
                                                   : product_over_staged(b, sizeof(float)));
    i64 plane_pitch = (i64)a->axes[1].span * a->axes[2].span * a->cin;
    while (next_strip(b, &s)) {
        for (int d = s.staged; !reads_in_place && d < s.needed; d++)
            stage_plane(b, d, b->group * a->cin, a->cin, b->scratch + a->scratch.staged + d * plane_pitch);
        for (int line = 0; !writes_in_place && line < a->axes[0].spread * a->axes[1].spread; line++) {
            multiply_strip(b, &s, line);
            write_strip(b, &s, line);
        }
        if (writes_in_place) multiply_into_output(b, s);
    }
}

CONV3D_KERNEL(conv3d_direct, convolve, AS_VOXELS)
