// Staging 8-bit input as bytes, in the signedness and the width that the dot product takes.
#ifndef VXK_KERNELS_CONV3D_BYTES_H
#define VXK_KERNELS_CONV3D_BYTES_H

#include "portable/conv3d_rows.h"
#include "portable/dot_product.h"

enum { VECTOR_BYTES = 4 * LANES };

INLINE vint splat_byte(int value) { return SPLAT_INT((int)((value & 0xff) * 0x01010101U)); }

// May write up to a vector past the end.
INLINE void fill_bytes(GLOBAL char *to, i64 count, int value) {
    fill((GLOBAL float *)to, CEIL_DIV(count, 4), AS_VEC(splat_byte(value)));
}

INLINE void copy_bytes(GLOBAL const char *from, i64 count, i64 ahead, GLOBAL char *to) {
    if (count >= VECTOR_BYTES) {
        i64 last = count - VECTOR_BYTES;
        for (i64 i = 0; i < last; i += VECTOR_BYTES)
            read_vector(TYPE_F32, from + i, ahead, (GLOBAL float *)(to + i));
        read_vector(TYPE_F32, from + last, ahead, (GLOBAL float *)(to + last));
        return;
    }
    for (i64 i = 0; i < count; i += LANES)
        store_elements(to + i, TYPE_U8, gather_elements(from + i, TYPE_U8, 1, (int)MIN(LANES, count - i)));
}

INLINE void read_byte_row(const block *b, row r, GLOBAL char *to) {
    const conv3d_args *a = b->args;
    runs dense = joined(runs_of(r, AS_VOXELS, r.channels));
    if (dense.stride == 1) {
        for (int i = 0; i < dense.count; i++)
            copy_bytes(r.first + i * dense.run_stride, dense.length, r.ahead, to + i * dense.pitch);
        return;
    }
    // Other layouts go by way of floats, in the place of the sums.
    GLOBAL float *floats = b->scratch + a->scratch.sums;
    runs whole = {.stride = 1, .count = 1, .length = r.voxels * r.channels};
    read_row(b, r, AS_VOXELS, floats, r.channels);
    write_runs(a->type, floats, whole, &a->epilogue, false, to);
}

// In place, so from the end.
INLINE void widen_bytes(GLOBAL char *bytes, i64 count) {
    for (i64 i = (count - 1) / LANES * LANES; i >= 0; i -= LANES)
        *(GLOBAL unaligned_vhalf *)(bytes + 2 * i) =
            __builtin_convertvector(*(GLOBAL const unaligned_vbyte *)(bytes + i), vhalf) & (short)0xff;
}

INLINE int voxel_bytes(const conv3d_args *a) { return a->cin * VALUE_BYTES; }

// The staged row (d, h) as [width][channel]. May write up to a vector past the end.
OUTLINED void stage_byte_row(const block *b, int d, int h, GLOBAL char *to) {
    const conv3d_args *a = b->args;
    const block_range *width = &b->ranges[2];
    row r = input_row(b, d, h, b->group * a->cin, a->cin);
    i64 begin = (i64)width->begin * a->cin, end = r.voxels > 0 ? (i64)width->end * a->cin : 0;
    if (r.voxels > 0) {
        fill_bytes(to, begin, a->padding);
        read_byte_row(b, r, to + begin);
        for (i64 i = begin; a->flip && i < end; i += VECTOR_BYTES)
            store_vec((GLOBAL float *)(to + i),
                      AS_VEC(load_vint((GLOBAL float *)(to + i)) ^ splat_byte(a->flip)));
    }
    fill_bytes(to + end, (i64)width->span * a->cin - end, a->padding);
    if (VALUE_BYTES == 2) widen_bytes(to, (i64)width->span * a->cin);
}

#endif
