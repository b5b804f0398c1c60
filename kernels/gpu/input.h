// Reading the input, whatever its strides and alignment.
#ifndef VXK_KERNELS_GPU_INPUT_H
#define VXK_KERNELS_GPU_INPUT_H

#include "gpu/slab.h"
#include "gpu/words.h"

// Whether every voxel's channels are adjacent and start at a multiple of `bytes`.
INLINE bool input_is_aligned(global const element *x, const conv_args *a, uint bytes) {
    return (((uint)(uintptr_t)x | a->x_strides) & (bytes - 1)) == 0;
}

INLINE uint padding_word(const conv_args *a) { return TYPE == TYPE_U8 ? a->padding : 0; }
INLINE uint flip_word(const conv_args *a) { return TYPE == TYPE_U8 ? a->flip : 0; }

INLINE uint4 load_quad(global const element *x, offset at) { return *(global const uint4 *)(x + at); }

INLINE bool has_whole_words(global const element *x, const conv_args *a) {
    return WORD_CHANNELS > 1 && a->cin % WORD_CHANNELS == 0 && input_is_aligned(x, a, sizeof(uint));
}

// The channels from `at` on, of which `left` exist. The others come as zeros.
INLINE uint gather_word(global const element *x, const conv_args *a, offset at, int left, bool whole) {
    if (whole) return left > 0 ? *(global const uint *)(x + at) : 0;
    uint word = 0;
    UNROLLED_FOR (int i = 0; i < WORD_CHANNELS; i++)
        if (i < left) word |= (uint)x[at + i * (offset)a->x.channel] << (i * 8 * sizeof(element));
    return word;
}

INLINE uint4 gather_quad(global const element *x, const conv_args *a, offset at, int left, bool whole) {
    uint words[QUAD_WORDS];
    UNROLLED_FOR (int i = 0; i < QUAD_WORDS; i++)
        words[i] =
            gather_word(x, a, at + i * WORD_CHANNELS * (offset)a->x.channel, left - i * WORD_CHANNELS, whole);
    return (uint4)(words[0], words[1], words[2], words[3]);
}

// One channel as a number, which is 0 in the padding.
INLINE sum load_value(global const element *x, const conv_args *a, offset at, bool inside) {
    uint bits = inside ? x[at] : padding_word(a);
#if TYPE == TYPE_F32
    return as_float(bits);
#elif TYPE == TYPE_F16
    return widen(bits).x;
#else
    return (char)(bits ^ a->flip) - (char)(a->padding ^ a->flip);
#endif
}

#endif
