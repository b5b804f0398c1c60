// The arguments of the portable elementwise kernels. Host code includes this too.
#ifndef VXK_KERNELS_PORTABLE_ELEMENTWISE_ARGS_H
#define VXK_KERNELS_PORTABLE_ELEMENTWISE_ARGS_H

#include "lib/elementwise_args.h"

// A worker's scratch memory has a slot for each operand, and these after them.
enum { SPARE_SLOTS = 3 };
// Elements in a slot beyond those of a tile.
enum { SLOT_SLACK = 256 };

// A tile is `rows` along `row_axis` by `width` along axis 0.
typedef struct tiled_chain_args {
    chain_args chain;
    i64 extents[CHAIN_AXES], tiles;
    int width, rows, row_axis;
    int tasks, workers, slot_bytes;
    int streams;             // whether to write past the caches
    int ahead, output_ahead; // bytes by which to prefetch a flat list, or 0
    int lane_size;           // bytes in which exact steps compute
} tiled_chain_args;

#endif
