// The arguments of the kernels that work along axes. Host code includes this too.
#ifndef VXK_KERNELS_REDUCE_ARGS_H
#define VXK_KERNELS_REDUCE_ARGS_H

#include "lib/share_args.h"

#define REDUCE_SUM 0
#define REDUCE_MAX 1
#define REDUCE_MOMENTS 2
#define REDUCE_ARGMAX 3
#define REDUCE_SOFTMAX 4

enum { REDUCE_AXES = 8, REDUCE_TILE = 32 };

// Sums are taken in blocks of this many rows, which keeps their errors from piling up.
enum { BLOCK_ROWS = 32 };

// `from` and `to` are strides, in elements.
typedef struct reduce_axis {
    i64 extent, from, to;
} reduce_axis;

// The axes of one sort, nearest first. The lanes of a vector, or the work-items of a group, cover `lanes`
// positions of the first, which lie `pitch` lanes apart.
typedef struct reduce_side {
    reduce_axis axes[REDUCE_AXES];
    i64 steps; // that place_of() takes to cover the first axis
    int rank, lanes, pitch, padding;
} reduce_side;

// An item is one part of the reduced positions, for a tile: a work-group, or `tile` vectors along the first
// kept axis.
typedef struct reduce_args {
    share_args share;
    reduce_side kept, reduced;
    i64 x_offset, y_offset, x_end; // in bytes
    i64 x_stride, y_stride;        // from lane to lane
    i64 rows;                      // steps over all reduced axes
    i64 positions, tiles;          // over all kept axes
    i64 ahead;                     // bytes from a load to the one that it prefetches for
    i64 parts, part_rows;
    i64 part_stride, moment_stride; // in the output
    int kind, x_type, y_type;
    int tile, takes_last;
    int streams; // whether the output may go past the caches
    int padding;
    float divisor; // of a sum
} reduce_args;

#endif
