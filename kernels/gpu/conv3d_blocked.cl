// An implicit matrix product in registers, without local memory. A work-item sums ROWS neighbouring voxels by
// COLUMNS channels. Weights are [group][tap][word][pitch].
#include "gpu/block.h"
#include "gpu/input.h"
#include "gpu/weights.h"

INLINE void multiply_words(block *b, const uint inputs[ROWS], WEIGHTS weights, offset at) {
    UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4) {
        uint4 w = READ_WEIGHTS(weights, at + column / 4);
        UNROLLED_FOR (int row = 0; row < ROWS; row++)
            UNROLLED_FOR (int i = 0; i < 4; i++)
                b->sums[row][column + i] = multiply_add(inputs[row], word_of(w, i), b->sums[row][column + i]);
    }
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        if (SHIFTED) b->inputs[row] = multiply_add(inputs[row], WORD_OF_ONES, b->inputs[row]);
}

// Adds words `word` to `end` of one tap. `at` is the first row's input there, and `column` its coordinate.
INLINE void add_tap(block *b, global const element *x, WEIGHTS weights, const conv_args *a, offset at,
                    bool row_exists, uint column, offset weights_at, uint word, uint end) {
    offset row_step = along(&a->x, 2, a->axes[2].stride);
    bool inside[ROWS];
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        inside[row] = row_exists && column + row * a->axes[2].stride < a->axes[2].in;
    uint inputs[ROWS];

    uint wide_end = input_is_aligned(x, a, sizeof(uint4)) ? MIN(end, a->cin / WORD_CHANNELS) : 0;
    _Pragma("unroll 1") for (; word + QUAD_WORDS <= wide_end; word += QUAD_WORDS, at += QUAD_CHANNELS) {
        uint4 quads[ROWS];
        UNROLLED_FOR (int row = 0; row < ROWS; row++)
            quads[row] = inside[row] ? load_quad(x, at + row * row_step) : (uint4)padding_word(a);
        UNROLLED_FOR (int i = 0; i < QUAD_WORDS; i++, weights_at += a->pitch / 4) {
            UNROLLED_FOR (int row = 0; row < ROWS; row++) inputs[row] = word_of(quads[row], i) ^ flip_word(a);
            multiply_words(b, inputs, weights, weights_at);
        }
    }
    _Pragma("unroll 1") for (; word < end; word++, at += WORD_CHANNELS * (offset)a->x.channel) {
        int left = a->cin - word * WORD_CHANNELS;
        UNROLLED_FOR (int row = 0; row < ROWS; row++)
            inputs[row] =
                (inside[row] ? gather_word(x, a, at + row * row_step, left) : padding_word(a)) ^ flip_word(a);
        multiply_words(b, inputs, weights, weights_at);
        weights_at += a->pitch / 4;
    }
}

INLINE void add_window(block *b, global const element *x, WEIGHTS weights, const conv_args *a,
                       block_position p) {
    const window_axis *axes = a->axes;
    uint first = p.part * a->part_length, end = MIN(first + a->part_length, a->words);
    offset taps = (offset)axes[0].kernel_size * axes[1].kernel_size * axes[2].kernel_size;
    offset weights_at = (p.group * taps * a->words + first) * (a->pitch / 4) + p.channel / 4;
    place window = window_of(a, locate(&a->slab, p.slot));
    offset origin = offset_of(&a->x, window, first * WORD_CHANNELS) + p.group * (offset)a->x_group;

    for (uint d = 0; d < axes[0].kernel_size * axes[0].dilation; d += axes[0].dilation) {
        for (uint h = 0; h < axes[1].kernel_size * axes[1].dilation; h += axes[1].dilation) {
            bool row_exists = window.at[0] + d < axes[0].in && window.at[1] + h < axes[1].in;
            for (uint w = 0; w < axes[2].kernel_size * axes[2].dilation; w += axes[2].dilation) {
                offset at = origin + along(&a->x, 0, d) + along(&a->x, 1, h) + along(&a->x, 2, w);
                add_tap(b, x, weights, a, at, row_exists, window.at[2] + w, weights_at, first, end);
                weights_at += (offset)a->words * (a->pitch / 4);
            }
        }
    }
}

INLINE block_position position_of(const conv_args *a, uint id) {
    block_position p = {.row_gap = 1, .column_gap = 4};
    p.channel = take(&id, a->span) * COLUMNS;
    p.slot = take(&id, CEIL_DIV(a->slab.count, ROWS)) * ROWS;
    p.channel += take(&id, a->pitch / (a->span * COLUMNS)) * a->span * COLUMNS;
    p.group = take(&id, a->groups);
    p.part = id;
    return p;
}

WAVE_ATTRIBUTE kernel void conv3d_blocked(global const element *restrict x, WEIGHTS weights,
                                          global const float *restrict terms, global element *restrict y,
                                          const conv_args a) {
    block_position p = position_of(&a, get_global_id(0));
    if (p.part >= a.parts) return;
    block b;
    clear_block(&b);
    add_window(&b, x, weights, &a, p);
    if (a.raw) {
        store_raw_block((global sum *)y, &a, &b, p);
        return;
    }
    place first = locate(&a.slab, p.slot);
    offset voxels[ROWS];
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        voxels[row] = offset_of(&a.y, first, 0) + along(&a.y, 2, row);
    store_block(y, terms, &a, &b, p, voxels, a.axes[2].out - first.at[2]);
}
