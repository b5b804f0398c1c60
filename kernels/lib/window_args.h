// The arguments of the kernels that pool and resize. Host code includes this too.
#ifndef VXK_KERNELS_WINDOW_ARGS_H
#define VXK_KERNELS_WINDOW_ARGS_H

#include "lib/share_args.h"

#define WINDOW_MAX 0
#define WINDOW_AVERAGE 1
#define WINDOW_NEAREST 2
#define WINDOW_LINEAR 3

// That a work-item computes.
enum { WINDOW_GPU_CHANNELS = 4 };

// The window of output i starts at (start + i * step) / unit. `from` and `to` are strides, in elements.
typedef struct window_axis {
    i64 start, step, unit, from, to;
    int in, out, size, dilation;
    int counted; // an average's divisor counts the taps before this position, or with 0 those in the input
    int padding;
} window_axis;

// The batch or the channels.
typedef struct window_planes {
    i64 extent, from, to;
} window_planes;

typedef struct window_args {
    share_args share;
    window_axis depth, height, width;
    window_planes batch, channels;
    i64 x_offset, y_offset, x_end; // in bytes
    i64 x_ahead, y_ahead;          // bytes from an access to the one that it prefetches for
    i64 line;                      // floats of a worker's scratch that hold its line
    int kind, type;
    int block, columns; // channels and outputs along the width that are worked on together
    int packed;         // voxels in a vector
    int streams;        // whether the output may go past the caches
    float lowest;       // the maximum of nothing
    int padding;
} window_args;

#endif
