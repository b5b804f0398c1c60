// The sums that one work-item of a matrix product keeps in registers: ROWS voxels by COLUMNS channels.
#ifndef VXK_KERNELS_GPU_BLOCK_H
#define VXK_KERNELS_GPU_BLOCK_H

#include "gpu/output.h"

typedef struct block {
    sum sums[ROWS][COLUMNS];
    sum inputs[ROWS]; // with SHIFTED, the sum of each window, which conv_args.weight_shift multiplies
} block;

INLINE void clear_block(block *b) {
    UNROLLED_FOR (int row = 0; row < ROWS; row++) {
        b->inputs[row] = 0;
        UNROLLED_FOR (int column = 0; column < COLUMNS; column++) b->sums[row][column] = 0;
    }
}

INLINE void restore_weight_shift(block *b, const conv_args *a) {
    UNROLLED_FOR (int row = 0; row < ROWS; row++)
        UNROLLED_FOR (int column = 0; column < COLUMNS; column++)
            if (SHIFTED) b->sums[row][column] += b->inputs[row] * a->weight_shift;
}

INLINE sum4 four_across(const block *b, int row, int column) {
    const sum *s = &b->sums[row][column];
    return (sum4)(s[0], s[1], s[2], s[3]);
}

INLINE sum4 four_down(const block *b, int row, int column) {
    return (sum4)(b->sums[row][column], b->sums[row + 1][column], b->sums[row + 2][column],
                  b->sums[row + 3][column]);
}

// Where a block lies in the product. Its rows are `row_gap` slots apart, and each four of its columns are
// `column_gap` channels from the four before.
typedef struct block_position {
    uint part, group, slot, channel, row_gap, column_gap;
} block_position;

INLINE void store_raw_block(global sum *workspace, const conv_args *a, const block *b, block_position p) {
    UNROLLED_FOR (int row = 0; row < ROWS; row++) {
        uint slot = p.slot + row * p.row_gap;
        offset at = raw_sum_at(a, p.part * a->groups + p.group, slot, p.channel);
        UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4)
            if (slot < a->slab.count)
                STORE_FOUR(SUM, workspace + at + column / 4 * p.column_gap, four_across(b, row, column));
    }
}

INLINE void add_residual_block(block *b, global const element *residual, const conv_args *a,
                               block_position p) {
    if (!ADDS) return;
    UNROLLED_FOR (int row = 0; row < ROWS; row++) {
        uint slot = p.slot + row * p.row_gap;
        place voxel = locate(&a->slab, slot);
        bool exists = slot < a->slab.count && voxel.at[2] < a->axes[2].out;
        UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4) {
            uint channel = p.channel + column / 4 * p.column_gap;
            sum4 four =
                add_residual(four_across(b, row, column), residual, a, voxel, p.group * a->cout + channel,
                             a->residual.channel, exists ? a->cout - channel : 0);
            sum *s = &b->sums[row][column];
            s[0] = four.x, s[1] = four.y, s[2] = four.z, s[3] = four.w;
        }
    }
}

typedef struct outputs {
    element4 fours[ROWS][COLUMNS / 4];
} outputs;

// Four channels of four rows, from `row` and `column` on.
INLINE void finish_square(outputs *o, const block *b, global const float *terms, const conv_args *a, int row,
                          int column) {
#if TYPE == TYPE_U8
    // A channel at a time, in a real loop, since the scales of four would take too many registers.
    sum4 queue[4];
    UNROLLED_FOR (int i = 0; i < 4; i++) queue[i] = four_down(b, row, column + i);
    uint4 words = 0;
    ROLLED_FOR (int channel = 0; channel < 4; channel++) {
        words |= convert_uint4(finish_sums(queue[0], repeat_terms(terms + channel, a), a)) << 8 * channel;
        UNROLLED_FOR (int i = 0; i < 3; i++) queue[i] = queue[i + 1];
    }
    UNROLLED_FOR (int i = 0; i < 4; i++) o->fours[row + i][column / 4] = as_uchar4(word_of(words, i));
#else
    UNROLLED_FOR (int i = row; i < row + 4; i++)
        o->fours[i][column / 4] = finish_sums(four_across(b, i, column), load_terms(terms, a), a);
#endif
}

INLINE outputs finish_block(const block *b, global const float *terms, const conv_args *a, block_position p) {
    outputs o;
    UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4) {
        uint channel = p.group * a->cout + MIN(p.channel + column / 4 * p.column_gap, a->cout);
        UNROLLED_FOR (int row = 0; row < ROWS; row += 4)
            finish_square(&o, b, terms + channel, a, row, column);
    }
    return o;
}

// `voxel` is the offset of the row's channel 0.
INLINE void store_row(global element *y, const conv_args *a, const outputs *o, block_position p, int row,
                      offset voxel) {
    UNROLLED_FOR (int four = 0; four < COLUMNS / 4; four++) {
        uint channel = p.channel + four * p.column_gap;
        store_channels(y, a, voxel + (p.group * a->cout + channel) * (offset)a->y.channel, a->cout - channel,
                       o->fours[row][four]);
    }
}

#endif
