// The arguments of the GPU convolution kernels. Host code includes this too.
#ifndef VXK_KERNELS_GPU_CONV_ARGS_H
#define VXK_KERNELS_GPU_CONV_ARGS_H

#include "lib/conv3d_args.h"

enum {
    QUAD_WORDS = 4, // a quad is the 128 bits of the widest load
    QUAD_BYTES = 16,
    STEP_QUADS = 4, // how much of the sum the tiled kernel stages at once
    WARP = 32,
    OUTSIDE = 1 << 30, // added to any coordinate, gives one in the padding
    DEPTHWISE_VOXELS = 8,
    SLIDING_TAPS = 3 // along a row, which the depthwise kernel serves from one set of loads
};

// Words of four 8-bit channels.
#define WORD_OF_ONES 0x01010101U
#define SIGN_BITS 0x80808080U

// How the tiled kernel spaces quads in local memory.
#define SKEWED(column) ((column) + (column) / 8)
#define TILE_PITCH(quads) (((quads) + 7) / 8 * 8 + 2)

typedef struct window_axis {
    unsigned in, out, kernel_size, stride, dilation, pad;
} window_axis;

// A divisor, with what divides numbers below 2^31 by it in one multiplication.
typedef struct radix {
    unsigned size, reciprocal, shift;
} radix;

// One launch covers a run of slots in a grid of batch x extent[0] x extent[1] x extent[2]. A slot is an
// output voxel, in rows padded to whole blocks, or a Winograd tile.
typedef struct slab_args {
    unsigned first[3], count;
    radix extent[3];
} slab_args;

typedef struct conv_args {
    volume_view x, y, residual; // from the slab's first batch on
    i64 x_group;                // elements from one group's channels to the next one's
    i64 sums_at;                // words before the raw sums, which are [part][group][slot][pitch]
    i64 staged_at;              // words before the unfolded input
    window_axis axes[3];
    slab_args slab;
    epilogue_args epilogue;
    unsigned groups, cin, cout, taps;
    unsigned words;                // of one tap
    unsigned pitch;                // cout, padded to whole blocks
    unsigned parts, part_length;   // of a split sum: words of each tap, or steps of the tiled kernel
    unsigned steps;                // of the tiled kernel
    unsigned span_bits;            // neighbouring work-items take 2 to this power blocks of channels
    radix spans;                   // in the pitch
    unsigned raw;                  // whether sums are stored as they are, for a later kernel to finish
    unsigned channels_first;       // whether neighbouring work-items should take neighbouring voxels
    unsigned x_strides, y_strides; // all strides in bytes or-ed together; 1 unless channels are adjacent
    unsigned padding;              // a word of the input's zero point
    unsigned flip;                 // xor-ed into input words, to give them the dot product's signedness
    int weight_shift;              // what each packed 8-bit weight lacks
    float scale;                   // undoes the scaling of transformed weights
} conv_args;

#endif
