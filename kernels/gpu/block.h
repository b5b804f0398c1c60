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

INLINE sum4 four_sums(const block *b, const conv_args *a, int row, int column) {
    const sum *s = &b->sums[row][column];
    sum4 sums = (sum4)(s[0], s[1], s[2], s[3]);
    return SHIFTED ? sums + b->inputs[row] * a->weight_shift : sums;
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
                *(global sum4 *)(workspace + at + column / 4 * p.column_gap) = four_sums(b, a, row, column);
    }
}

// `voxels` has the offset of each row's channel 0, and only the first `rows` exist.
INLINE void store_block(global element *y, global const float *terms, const conv_args *a, const block *b,
                        block_position p, const offset voxels[ROWS], int rows) {
    UNROLLED_FOR (int column = 0; column < COLUMNS; column += 4) {
        uint channel = p.channel + column / 4 * p.column_gap, overall = p.group * a->cout + channel;
        if (channel >= a->cout) continue;
        channel_terms t = load_terms(terms + overall, a);
        UNROLLED_FOR (int row = 0; row < ROWS; row++)
            if (row < rows)
                store_channels(y, a, voxels[row] + overall * (offset)a->y.channel, a->cout - channel,
                               finish_sums(four_sums(b, a, row, column), t, a));
    }
}

#endif
