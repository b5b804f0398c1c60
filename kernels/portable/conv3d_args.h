// The arguments of the portable convolution kernels. Host code includes this too.
//
// A task is one block of outputs. Its worker first stages the block's input in scratch memory: converted,
// padded and in the order that the kernel likes. So the arithmetic is the same for every type, layout and
// stride, and checks no bounds.
#ifndef VXK_KERNELS_PORTABLE_CONV3D_ARGS_H
#define VXK_KERNELS_PORTABLE_CONV3D_ARGS_H

#include "lib/conv3d_args.h"

// The sums that stay in registers. With channels in the lanes: voxels by vectors of channels.
#define TILE_ROWS(registers) ((registers) >= 32 ? 8 : 6)
#define TILE_VECTORS(registers) ((registers) >= 32 ? 3 : 2)
// With voxels in the lanes: channels by vectors of voxels.
#define PLANAR_CHANNELS 6
#define PLANAR_VECTORS(registers) ((registers) >= 32 ? 4 : 2)

// Depthwise: rows by voxels.
#define DEPTHWISE_HEIGHT 2
#define DEPTHWISE_WIDTH(registers) ((registers) >= 32 ? 8 : 4)

// Output channels go in panels of nearly equal width. This is the width of the next one.
static inline int panel_width(int remaining, int widest) {
    int panels = (remaining + widest - 1) / widest;
    return (remaining + panels - 1) / panels;
}

typedef struct block_axis {
    int in, out, taps, stride, dilation, pad;
    int phases;    // a dilated axis is this many dense ones, interleaved; a block lies in one
    int tile;      // outputs that are computed together; a block is padded to whole tiles
    int block;     // outputs in a block
    int blocks;    // in a phase
    int in_step;   // input voxels from one staged voxel to the next
    int out_pitch; // staged voxels from one output's window to the next
    int tap_pitch; // staged voxels from one tap to the next
    int span;      // staged voxels of a whole block
    int spread;    // joined phases: each of the `out` outputs stands for so many of the tensor's
    int extent;    // the tensor's outputs
} block_axis;

// The phases of a transposed or upsampling convolution that each task computes.
static inline int count_joined(const block_axis axes[3]) {
    return axes[0].spread * axes[1].spread * axes[2].spread;
}

// Winograd's points along an axis; its taps if it is not transformed.
static inline int count_points(const block_axis *axis) { return axis->tile + axis->taps - 1; }

// The points of a square tile that has `side` as one of its axes.
static inline int count_tile_points(const block_axis *side) {
    return side->tile > 1 ? count_points(side) * count_points(side) : 1;
}

// Where a worker keeps what, in floats from the start of its scratch.
typedef struct scratch_layout {
    i64 transit;   // a row on its way between layouts
    i64 residual;  // a row of it
    i64 moments;   // of the task's outputs so far
    i64 staged;    // input
    i64 rows;      // a table of offsets into `staged` or `points`
    i64 selection; // the rows of one pass
    i64 sums;      // outputs before the epilogue
    i64 points;    // Winograd: transformed input. Others: window sums, taps, or a row on its way
    i64 products;  // Winograd: `points` times the weights
    i64 deep_points, deep_products; // Winograd: one point of those two, transformed in depth too
    i64 mixed, fresh;               // compact Winograd: the weights on their way to one point, and there
    i64 size;
} scratch_layout;

typedef struct conv3d_args {
    volume_view x, y, residual;
    i64 norm_at, moments_at, moments_batch; // floats to the norm's terms, the moments, and their next entry
    scratch_layout scratch;
    i64 plain_weights; // Winograd: floats to the plain weights, [group][vector of outputs][cin][tap][lane]
    epilogue_args epilogue, input_activation;
    block_axis axes[3];
    int type, groups, cin, cout;
    int slice, slices; // output channels of a task, and tasks that share a block
    int tasks, workers;
    int normalizes, adds, measures; // as in ops/conv3d/fusion.h
    int looks_ahead;                // the input is too large to be in the cache
    int streaming;                  // the output is too large to stay in the cache

    int staged_pitch; // elements from one staged voxel to the next, or with voxels in the lanes one channel
    int sums_pitch;   // likewise
    int point_pitch, product_pitch; // floats from one Winograd point to the next
    int plane_pitch;                // floats from one plane of a Winograd point to the next
    int strip;                      // voxels, rows or planes that are summed before they are written
    int terms;                      // entries of the tap table; after them, where each joined phase ends
    int pass;          // terms to take over all of a strip at once; fewer than all keep the weights in cache
    int skipping_axes; // from the depth on, those whose taps may be left out where they lie in the padding
    int padding;       // the staged value of a padded voxel
    int flip;          // 8-bit: staging XORs each byte with this, to suit the dot product's signedness
    int weight_offset; // 8-bit: was added to the weights to fit them in a signed byte
    int compact;       // Winograd: the kernel transforms the weights
    float unscale;     // Winograd: undoes the scale of the transformed weights
} conv3d_args;

#endif
