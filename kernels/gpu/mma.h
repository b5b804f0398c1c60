// NVIDIA's tensor cores: a warp multiplies 16 rows by 8 columns, over four quads of each.
//
// Lane 4 * g + t brings quad t of rows g and g + 8 and of column g. It gets the sums of those two rows with
// columns 2 * t and 2 * t + 1. The instruction expects other words in a lane, but a sum does not depend on
// the order of its terms as long as rows and columns agree.
#ifndef VXK_KERNELS_GPU_MMA_H
#define VXK_KERNELS_GPU_MMA_H

#include "gpu/words.h"

// Other compilers refuse these constraints, even in a function that is never called.
#ifdef MMA

#if TYPE == TYPE_F16
#define MMA_INSTRUCTION "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
#define MMA_SUM "+f"
#else
#define MMA_INSTRUCTION "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32"
#define MMA_SUM "+r"
#endif

INLINE void multiply_in_warp(uint4 upper, uint4 lower, uint4 column, sum upper_sums[2], sum lower_sums[2]) {
    UNROLLED_FOR (int i = 0; i < QUAD_WORDS; i += 2)
        __asm__ volatile(MMA_INSTRUCTION " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                         : MMA_SUM(upper_sums[0]), MMA_SUM(upper_sums[1]), MMA_SUM(lower_sums[0]),
                           MMA_SUM(lower_sums[1])
                         : "r"(word_of(upper, i)), "r"(word_of(lower, i)), "r"(word_of(upper, i + 1)),
                           "r"(word_of(lower, i + 1)), "r"(word_of(column, i)), "r"(word_of(column, i + 1)));
}

#endif
#endif
