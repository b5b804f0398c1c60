// An implicit matrix product in registers, without local memory. A work-item sums ROWS neighbouring voxels by
// COLUMNS channels. Weights are [group][block of COLUMNS][tap][word][COLUMNS].
//
// The range's first axis counts voxels, the second spans of channels and a split sum's parts, the third
// groups. Registers are scarce on phones, so loops carry running values, and a work-group shares all it can.
#include "gpu/block.h"
#include "gpu/input.h"
#include "gpu/weights.h"

enum { LOAD_CHANNELS = LOAD_WORDS * WORD_CHANNELS };

typedef struct cursor {
    offset input, weights;
    bool inside[ROWS];
} cursor;

INLINE offset row_at(const cursor *c, const conv_args *a, int row) {
    return c->input + row * along(&a->x, 2, a->axes[2].stride);
}

// The first LOAD_WORDS count.
INLINE uint4 load_wide(global const element *x, offset at) {
    return LOAD_WORDS == QUAD_WORDS ? load_quad(x, at) : (*(global const uint2 *)(x + at)).xyxy;
}

INLINE void multiply_word(block *b, const uint4 inputs[ROWS], WEIGHTS weights, offset at, int word) {
    UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4) {
        uint4 w = READ_WEIGHTS(weights, at, (word * COLUMNS + column) / 4);
        UNROLLED_FOR (int row = 0; row < ROWS; row++) {
            sum *sums = &b->sums[row][column];
            UNROLLED_FOR (int i = 0; i < 4; i++)
                sums[i] = multiply_add(word_of(inputs[row], word), word_of(w, i), sums[i]);
        }
    }
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        if (SHIFTED) b->inputs[row] = multiply_add(word_of(inputs[row], word), WORD_OF_ONES, b->inputs[row]);
}

INLINE void add_wide(block *b, cursor *c, global const element *x, WEIGHTS weights, const conv_args *a) {
    uint4 inputs[ROWS];
    UNROLLED_FOR (int row = 0; row < ROWS; row++) {
        inputs[row] = padding_word(a);
        if (c->inside[row]) inputs[row] = load_wide(x, row_at(c, a, row));
        inputs[row] ^= flip_word(a);
    }
    UNROLLED_FOR (int word = 0; word < LOAD_WORDS; word++)
        multiply_word(b, inputs, weights, c->weights, word);
    c->input += LOAD_CHANNELS;
    c->weights += LOAD_WORDS * COLUMNS / 4;
}

INLINE void add_narrow(block *b, cursor *c, global const element *x, WEIGHTS weights, const conv_args *a,
                       int left) {
    uint4 inputs[ROWS];
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        inputs[row] = (c->inside[row] ? gather_word(x, a, row_at(c, a, row), left, has_whole_words(x, a))
                                      : padding_word(a)) ^
                      flip_word(a);
    multiply_word(b, inputs, weights, c->weights, 0);
    c->input += WORD_CHANNELS * (offset)a->x.channel;
    c->weights += COLUMNS / 4;
}

// `taken` counts the taps along each axis, like the digits of an odometer.
INLINE void move_to_next_tap(const conv_args *a, uint taken[3], place *window, cursor *c) {
    bool carry = true;
    UNROLLED_FOR (int i = 2; i >= 0; i--) {
        bool wraps = i > 0 && carry && taken[i] + 1 == a->axes[i].kernel_size;
        uint taps = wraps ? -taken[i] : carry;
        taken[i] += taps;
        window->at[i] += taps * a->axes[i].dilation;
        c->input += along(&a->x, i, taps * a->axes[i].dilation);
        carry = wraps;
    }
}

INLINE void add_window(block *b, global const element *x, WEIGHTS weights, const conv_args *a,
                       block_position p) {
    uint first = p.part * a->part_length, words = MIN(a->part_length, a->words - first);
    uint channels = MIN(words * WORD_CHANNELS, a->cin - first * WORD_CHANNELS);
    uint wide_loads = input_is_aligned(x, a, LOAD_WORDS * sizeof(uint)) ? channels / LOAD_CHANNELS : 0;
    place window = window_of(a, locate(&a->slab, p.slot));
    cursor c = {offset_of(&a->x, window, first * WORD_CHANNELS) + p.group * (offset)a->x_group,
                ((offset)p.group * a->pitch + p.channel) / 4 * a->taps * a->words + first * (COLUMNS / 4)};

    uint taken[3] = {0};
    ROLLED_FOR (uint tap = 0; tap < a->taps; tap++) {
        UNROLLED_FOR (int row = 0; row < ROWS; row++)
            c.inside[row] = is_inside(a, window.at[0], window.at[1], window.at[2] + row * a->axes[2].stride);
        ROLLED_FOR (uint i = 0; i < wide_loads; i++) add_wide(b, &c, x, weights, a);
        ROLLED_FOR (int left = channels - wide_loads * LOAD_CHANNELS; left > 0; left -= WORD_CHANNELS)
            add_narrow(b, &c, x, weights, a, left);

        c.input -= words * WORD_CHANNELS * (offset)a->x.channel;
        c.weights += (a->words - words) * (COLUMNS / 4);
        move_to_next_tap(a, taken, &window, &c);
    }
}

INLINE block_position position_of(const conv_args *a, uint id) {
    block_position p = {.part = get_group_id(1), .group = get_group_id(2), .row_gap = 1, .column_gap = 4};
    uint span = take_fast(&p.part, a->spans);
    p.channel = ((span << a->span_bits) + (id & ((1 << a->span_bits) - 1))) * COLUMNS;
    p.slot = (id >> a->span_bits) * ROWS;
    return p;
}

WAVE_ATTRIBUTE kernel void conv3d_blocked(global const element *restrict x, WEIGHTS weights,
                                          global const float *restrict terms, OUTPUT_PARAMS,
                                          const conv_args a) {
    block_position p = position_of(&a, get_global_id(0));
    if (p.slot >= a.slab.count) return;
    block b;
    clear_block(&b);
    add_window(&b, x, weights, &a, p);
    restore_weight_shift(&b, &a);
    if (a.raw) {
        store_raw_block((global sum *)y, &a, &b, p);
        return;
    }
    add_residual_block(&b, residual, &a, p);
    outputs o = finish_block(&b, terms, &a, p);
    place first = locate(&a.slab, p.slot);
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        if (first.at[2] + row < a.axes[2].out)
            store_row(y, &a, &o, p, row, offset_of(&a.y, first, 0) + along(&a.y, 2, row));
}
