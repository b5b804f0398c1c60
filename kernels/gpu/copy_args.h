// The arguments of the GPU copy kernels. Host code includes this too.
#ifndef VXK_KERNELS_GPU_COPY_ARGS_H
#define VXK_KERNELS_GPU_COPY_ARGS_H

#include "gpu/divisor.h"
#include "portable/copy_position.h"

enum { COPY_PIECE = 16, COPY_LOCAL_BYTES = 8192 };

// An axis along which segments or tiles lie.
typedef struct outer_axis {
    i64 from, to;
    divisor extent;
    int padding;
} outer_axis;

// Leads from units that are adjacent in the target to where they come from: three axes, innermost first.
typedef struct copy_box {
    divisor extents[2];
    int strides[3];
} copy_box;

// How a tile lies on one side: in rows, each a segment, unless they follow each other and are one.
typedef struct tile_side {
    i64 stride;       // from row to row
    divisor pieces;   // of a segment
    int extent, tile; // runs in a row of the copy, and of the tile
    int joined;
} tile_side;

typedef struct gpu_copy_args {
    outer_axis axes[COPY_MAX_AXES - 1];
    i64 from, to, offsets[COPY_DIRECT_PLACES];
    tile_side source, target;
    copy_box box;
    int rank;
    int length; // in units: of a segment, or in a transposition of a run
    unsigned items;
} gpu_copy_args;

#endif
