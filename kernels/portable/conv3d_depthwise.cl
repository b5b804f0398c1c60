// One input channel per output channel, in the lanes, for every type. The channels count as those of one
// group. 8-bit values are summed as floats, which the host has checked to be exact.
//
// weights: [vector of channels][tap][LANES]
#include "portable/conv3d_strips.h"

INLINE void sum_channels(const product *p, int channel, bool quantized) {
    GLOBAL const vec *weights = (GLOBAL const vec *)(p->weights + (i64)channel * p->terms);
    vec bias = load_vec(p->initial + channel);
    for (int first = 0; first < p->row_count; first += ROWS) {
        GLOBAL const char *input[ROWS];
        vec sums[ROWS];
        UNROLLED_FOR (int i = 0; i < ROWS; i++) {
            input[i] = p->input + p->rows[first + i] + channel * sizeof(float);
            sums[i] = quantized ? SPLAT(0) : bias;
        }
        for (int tap = 0; tap < p->terms; tap++)
            UNROLLED_FOR (int i = 0; i < ROWS; i++)
                sums[i] += *(GLOBAL const vec *)(input[i] + (uint)p->taps[tap]) * weights[tap];
        UNROLLED_FOR (int i = 0; i < ROWS; i++)
            store_vec(p->sums + (first + i) * p->sums_pitch + channel,
                      quantized ? AS_VEC(AS_VUINT(to_int(sums[i])) + AS_VUINT(bias)) : sums[i]);
    }
}

OUTLINED void convolve(const block *b) {
    bool quantized = b->args->type >= TYPE_U8;
    stage_block(b, b->first_output, b->outputs);
    for (strip s = {.product = product_over_staged(b, sizeof(float)), .remaining = count_voxels(b)};
         next_strip(b, &s);) {
        for (int c = 0; c < b->outputs; c += LANES) sum_channels(&s.product, c, quantized);
        if (quantized) requantize_strip(b, &s);
        write_strip(b, &s);
    }
}

CONV3D_KERNEL(conv3d_depthwise, convolve)
