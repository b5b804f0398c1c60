// Cutting the input of a network of local operators into tiles of one size, whose halos overlap.
#ifndef VXK_SEGMENT_TILES_H
#define VXK_SEGMENT_TILES_H

#include "segment/network.h"

typedef struct vxk_tile_axis {
    vxk_axis_reach reach; // not read if there is one tile
    int64_t whole, whole_output;
    int64_t extent, output; // of a tile
} vxk_tile_axis;

typedef struct vxk_tiling {
    vxk_tile_axis axes[3];
} vxk_tiling;

// Where a tile's input and output start in the whole, and where its exact outputs end.
typedef struct vxk_tile_place {
    int64_t input, output, end;
} vxk_tile_place;

vxk_tiling vxk_single_tile(const vxk_network *whole);

// The tiling with the least work whose tiles have at most `voxels`, else that with the smallest tiles.
vxk_tiling vxk_choose_tiling(const vxk_network *whole, const vxk_reach *reach, double voxels);

// The last tile whose exact outputs include `output`.
vxk_tile_place vxk_place_tile(const vxk_tile_axis *axis, int64_t output);

// How many tiles give the outputs from `begin` to `end`.
int64_t vxk_count_tiles(const vxk_tile_axis *axis, int64_t begin, int64_t end);

#endif
