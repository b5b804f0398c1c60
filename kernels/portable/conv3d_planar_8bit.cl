// For few channels, in u8 and s8: each lane holds a term's channels of one voxel along the width.
// Bytes past a voxel's last channel have zero weights.
//
// weights: [group][panel][term][channels of the panel][4]
// staged:  [depth][height][term's channels][width][4]
//
// Host extensions: DOT
#define QUANTIZED
#include "portable/conv3d_bytes.h"
#include "portable/conv3d_planes.h"

INLINE void stage_row(const block *b, int d, int h, GLOBAL float *to) {
    const conv3d_args *a = b->args;
    GLOBAL char *bytes = (GLOBAL char *)(b->scratch + a->scratch.points);
    stage_byte_row(b, d, h, bytes);
    voxels_to_planes(bytes, voxel_bytes(a), b->ranges[2].span, staged_channels(a), 0, to, a->staged_pitch);
}

INLINE void sum_strip(const block *b, GLOBAL float *staged, int d, int h, int count) {
    sum_rows(b, staged, d, h, count);
}

CONV3D_KERNEL(conv3d_planar_8bit, convolve, AS_PLANES)
