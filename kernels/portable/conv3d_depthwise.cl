// One input channel per output channel, in the lanes, for every type. The channels count as those of one
// group. 8-bit values are summed as floats, which the host has checked to be exact.
//
// weights: [vector of channels][tap][LANES]
#include "portable/conv3d_requantize.h"

#define ROWS TILE_ROWS(REGISTERS)

// ROWS outputs along the width, for one vector of channels. With `sliding`, the width has three adjacent taps
// and no stride, so each loaded vector serves up to three outputs.
INLINE void sum_tile(const block *b, GLOBAL const float *input, int channel, bool sliding, GLOBAL float *to) {
    const conv3d_args *a = b->args;
    GLOBAL const vec *weights =
        (GLOBAL const vec *)(b->weights + (i64)(b->first_output + channel) * a->terms);
    i64 pitch = a->staged_pitch, out_pitch = pitch * a->axes[2].out_pitch;
    vec sums[ROWS];
    UNROLLED_FOR (int i = 0; i < ROWS; i++) sums[i] = SPLAT(0);
    for (int tap = 0; tap < a->terms; tap += sliding ? 3 : 1) {
        GLOBAL const float *from = input + b->taps[tap];
        if (!sliding) {
            UNROLLED_FOR (int i = 0; i < ROWS; i++)
                sums[i] = add_product(sums[i], load_vec(from + i * out_pitch), weights[tap]);
            continue;
        }
        UNROLLED_FOR (int i = 0; i < ROWS + 2; i++) {
            vec voxel = load_vec(from + i * pitch);
            UNROLLED_FOR (int k = 0; k < 3; k++)
                if (i >= k && i - k < ROWS) sums[i - k] = add_product(sums[i - k], voxel, weights[tap + k]);
        }
    }
    vec bias = load_vec(first_term(b) + channel);
    if (a->type >= TYPE_U8)
        UNROLLED_FOR (int i = 0; i < ROWS; i++)
            store_vec(to + i * pitch, AS_VEC(AS_VUINT(to_int(sums[i])) + AS_VUINT(bias)));
    else
        UNROLLED_FOR (int i = 0; i < ROWS; i++) store_vec(to + i * pitch, sums[i] + bias);
}

// The height goes inside the width, so that the rows under a tile are still in the first cache for the next.
INLINE void sum_strip(const block *b, GLOBAL const float *input, int rows, bool sliding, GLOBAL float *sums) {
    const conv3d_args *a = b->args;
    const block_axis *width = &a->axes[2];
    i64 pitch = a->staged_pitch, row_pitch = pitch * width->span * a->axes[1].out_pitch;
    for (i64 w = 0; w < b->ranges[2].count; w += ROWS)
        for (i64 h = 0; h < rows; h++)
            for (int c = 0; c < b->outputs; c += LANES)
                sum_tile(b, input + h * row_pitch + w * width->out_pitch * pitch + c, c, sliding,
                         sums + (h * width->block + w) * pitch + c);
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1], *width = &a->axes[2];
    GLOBAL float *staged = b->scratch + a->scratch.staged, *sums = b->scratch + a->scratch.sums;
    i64 pitch = a->staged_pitch, row_pitch = width->span * pitch, plane_pitch = height->span * row_pitch;
    for (int d = 0, ready = 0; d < b->ranges[0].count; d++) {
        for (; ready < window_end(depth, d); ready++)
            stage_plane(b, ready, b->first_output, b->outputs, staged + ready * plane_pitch);
        for (int first = 0; first < b->ranges[1].count; first += a->strip) {
            int rows = MIN(a->strip, b->ranges[1].count - first);
            GLOBAL const float *input =
                staged + d * depth->out_pitch * plane_pitch + first * height->out_pitch * row_pitch;
            if (width->taps == 3 && width->tap_pitch == 1 && width->out_pitch == 1)
                sum_strip(b, input, rows, true, sums);
            else
                sum_strip(b, input, rows, false, sums);
            for (int h = 0; h < rows; h++)
                write_sums(b, output_row(b, d, first + h, 0, b->ranges[2].count), AS_VOXELS,
                           sums + h * width->block * pitch, pitch, a->type >= TYPE_U8);
        }
    }
}

CONV3D_KERNEL(conv3d_depthwise, convolve)
