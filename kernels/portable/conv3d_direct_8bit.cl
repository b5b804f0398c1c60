// The direct sum for u8 and s8, on the dot product. It takes every parameter.
//
// weights: [group][slice][panel][term][vectors of the panel]. A term's values follow each other in the
// staged input, across taps where those are adjacent; bytes past the end of such a run have zero weights.
//
// Host extensions: DOT
#define QUANTIZED
#include "portable/conv3d_bytes.h"
#include "portable/conv3d_strips.h"

INLINE void stage_planes(const block *b, int first, int end) {
    const conv3d_args *a = b->args;
    GLOBAL char *staged = (GLOBAL char *)(b->scratch + a->scratch.staged);
    i64 row_pitch = (i64)a->axes[2].span * voxel_bytes(a);
    for (int d = first; d < end; d++)
        for (int h = 0; h < b->ranges[1].span; h++)
            stage_byte_row(b, d, h, staged + (d * a->axes[1].span + h) * row_pitch);
}

// Leaves the sum of each window's bytes in scratch.points, at the place of the window's first voxel.
OUTLINED void sum_windows(const block *b) {
    const conv3d_args *a = b->args;
    GLOBAL const uchar *bytes = (GLOBAL const uchar *)(b->scratch + a->scratch.staged);
    GLOBAL uint *sums = (GLOBAL uint *)(b->scratch + a->scratch.points);
    i64 voxels = (i64)b->ranges[0].span * a->axes[1].span * a->axes[2].span, pitch = 1;
    int size = voxel_bytes(a), sign_bit = NEON ? 0x80 : 0;
    for (i64 i = 0; i < voxels; i++, bytes += size) {
        uint sum = 0;
        for (int c = 0; c < size; c++) sum += bytes[c] ^ sign_bit;
        sums[i] = sum - (uint)size * sign_bit;
    }
    for (int axis = 2; axis >= 0; pitch *= a->axes[axis--].span) {
        i64 tap_pitch = a->axes[axis].tap_pitch * pitch;
        voxels -= (a->axes[axis].taps - 1) * tap_pitch;
        for (i64 i = 0; i < voxels; i += LANES) {
            vuint sum = AS_VUINT(SPLAT(0));
            for (int tap = 0; tap < a->axes[axis].taps; tap++)
                sum += AS_VUINT(load_vec((GLOBAL float *)sums + i + tap * tap_pitch));
            store_vec((GLOBAL float *)sums + i, AS_VEC(sum));
        }
    }
}

INLINE void remove_weight_offset(const block *b, const product *p) {
    const conv3d_args *a = b->args;
    GLOBAL const uint *window_sums = (GLOBAL const uint *)(b->scratch + a->scratch.points);
    for (int i = 0; i < p->row_count; i++) {
        uint excess = window_sums[(uint)p->rows[i] / (uint)voxel_bytes(a)] * (uint)a->weight_offset;
        GLOBAL float *sums = p->sums + i * p->sums_pitch;
        for (int c = 0; c < b->outputs; c += LANES)
            store_vec(sums + c, AS_VEC(AS_VUINT(load_vec(sums + c)) - excess));
    }
}

OUTLINED void convolve(const block *b) {
    bool offset = b->args->weight_offset != 0;
    if (offset) {
        stage_planes(b, 0, b->ranges[0].span);
        sum_windows(b);
    }
    for (strip s = before_first_strip(b, product_over_staged(b, VALUE_BYTES)); next_strip(b, &s);) {
        if (!offset) stage_planes(b, s.staged, s.needed);
        multiply_strip(b, &s, 0);
        if (offset) remove_weight_offset(b, &s.product);
        write_strip(b, &s, 0);
    }
}

CONV3D_KERNEL(conv3d_direct_8bit, convolve, AS_VOXELS)
