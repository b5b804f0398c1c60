// The direct sum for u8 and s8, on the dot product of four bytes. It takes every parameter.
//
// weights: [group][slice][panel][term][vectors of the panel][4]. A term's bytes follow each other in the
// staged input, across taps where those are adjacent; bytes past the end of such a run have zero weights.
//
// Host extensions: DOT
#define QUANTIZED
#include "portable/conv3d_strips.h"

enum { VECTOR_BYTES = 4 * LANES };

// May write up to a vector past the end.
INLINE void fill_bytes(GLOBAL char *to, i64 count, int value) {
    fill((GLOBAL float *)to, CEIL_DIV(count, 4), AS_VEC(SPLAT_INT((int)((value & 0xff) * 0x01010101U))));
}

INLINE void copy_bytes(GLOBAL const char *from, i64 count, GLOBAL char *to) {
    i64 i = 0;
    for (; i + VECTOR_BYTES <= count; i += VECTOR_BYTES)
        store_vec((GLOBAL float *)(to + i), load_vec((GLOBAL const float *)(from + i)));
    for (; i + LANES <= count; i += LANES)
        *(GLOBAL unaligned_vbyte *)(to + i) = *(GLOBAL const unaligned_vbyte *)(from + i);
    for (; i < count; i++) to[i] = from[i];
}

INLINE void read_byte_row(const block *b, row r, GLOBAL char *to) {
    const conv3d_args *a = b->args;
    runs dense = joined(runs_of(r, AS_VOXELS, r.channels));
    if (dense.stride == 1) {
        for (int i = 0; i < dense.count; i++)
            copy_bytes(r.first + i * dense.run_stride, dense.length, to + i * dense.pitch);
        return;
    }
    // Other layouts go by way of floats, in the place of the sums.
    GLOBAL float *floats = b->scratch + a->scratch.sums;
    runs whole = {0, 1, 0, 1, r.voxels * r.channels};
    read_row(b, r, AS_VOXELS, floats, r.channels);
    write_runs(a->type, floats, whole, &a->epilogue, false, to);
}

OUTLINED void stage_bytes(const block *b) {
    const conv3d_args *a = b->args;
    const block_range *width = &b->ranges[2];
    i64 pitch = a->cin;
    vint flip = SPLAT_INT((int)(a->flip * 0x01010101U));
    for (int d = 0; d < b->ranges[0].span; d++) {
        GLOBAL char *to =
            (GLOBAL char *)(b->scratch + a->scratch.staged) + d * pitch * a->axes[1].span * a->axes[2].span;
        for (int h = 0; h < b->ranges[1].span; h++, to += a->axes[2].span * pitch) {
            row r = input_row(b, d, h, b->group * a->cin, a->cin);
            i64 filled = 0;
            if (r.voxels > 0) {
                fill_bytes(to, width->begin * pitch, a->padding);
                read_byte_row(b, r, to + width->begin * pitch);
                filled = width->end * pitch;
                for (i64 i = width->begin * pitch; a->flip && i < filled; i += VECTOR_BYTES)
                    store_vec((GLOBAL float *)(to + i), AS_VEC(load_vint((GLOBAL float *)(to + i)) ^ flip));
            }
            fill_bytes(to + filled, width->span * pitch - filled, a->padding);
        }
    }
}

// Leaves the sum of each window's bytes in scratch.points, at the place of the window's first voxel.
OUTLINED void sum_windows(const block *b) {
    const conv3d_args *a = b->args;
    GLOBAL const uchar *bytes = (GLOBAL const uchar *)(b->scratch + a->scratch.staged);
    GLOBAL uint *sums = (GLOBAL uint *)(b->scratch + a->scratch.points);
    i64 voxels = (i64)b->ranges[0].span * a->axes[1].span * a->axes[2].span, pitch = 1;
    int cin = a->cin, sign_bit = NEON ? 0x80 : 0;
    for (i64 i = 0; i < voxels; i++, bytes += cin) {
        uint sum = 0;
        for (int c = 0; c < cin; c++) sum += bytes[c] ^ sign_bit;
        sums[i] = sum - (uint)cin * sign_bit;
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
        uint excess = window_sums[(uint)p->rows[i] / (uint)a->cin] * (uint)a->weight_offset;
        GLOBAL float *sums = p->sums + i * p->sums_pitch;
        for (int c = 0; c < b->outputs; c += LANES)
            store_vec(sums + c, AS_VEC(AS_VUINT(load_vec(sums + c)) - excess));
    }
}

OUTLINED void convolve(const block *b) {
    stage_bytes(b);
    if (b->args->weight_offset) sum_windows(b);
    for (strip s = {.product = product_over_staged(b, 1), .remaining = count_voxels(b)}; next_strip(b, &s);) {
        multiply_strip(b, &s);
        if (b->args->weight_offset) remove_weight_offset(b, &s.product);
        requantize_strip(b, &s);
        write_strip(b, &s);
    }
}

CONV3D_KERNEL(conv3d_direct_8bit, convolve)
