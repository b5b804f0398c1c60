// The arguments of the portable copy kernels. Host code includes this too.
#ifndef VXK_KERNELS_COPY_ARGS_H
#define VXK_KERNELS_COPY_ARGS_H

#include "portable/copy_position.h"

enum {
    WALK_AXES = 15, // more would not fit into a kernel's arguments
    COPY_TILE_STEPS = 512,
    COPY_WIDE_VECTOR = 64, // bytes, with HAS_VBMI
    COPY_NARROW_VECTOR = 16,
    COPY_LINE = 64,
};

// A step moves a box of bytes, a tile is a box of steps, and tiles cover the copy. Where an extent does not
// divide, the last box moves back to overlap the one before, so that all boxes are alike.
typedef struct walk_axis {
    i64 extent, from, to;
    int step, tile; // the boxes' extents
} walk_axis;

// Where a step reads or writes: `count` windows, `stride` apart.
typedef struct walk_windows {
    i64 origin, stride;
    u64 mask; // of a shuffle: which bytes of a window belong to the view
    int count, size;
} walk_windows;

typedef struct walk_args {
    walk_axis axes[WALK_AXES]; // innermost first, as a tile runs through them
    walk_windows source, target;
    i64 offsets[COPY_DIRECT_PLACES];
    i64 tiles;
    int rank, workers;
    int regions, region_tasks; // each region has its own counter of tickets
    int streams;               // whether to write past the caches
    unsigned char order[20];   // of the axes from tile to tile, innermost first
} walk_args;

typedef struct shuffle_args {
    walk_args walk;
    unsigned char spread[COPY_WIDE_VECTOR], collect[COPY_WIDE_VECTOR];
    i64 vectors;
} shuffle_args;

#endif
