// Writing a row of 32-bit sums as 8-bit outputs.
#ifndef VXK_KERNELS_CONV3D_REQUANTIZE_H
#define VXK_KERNELS_CONV3D_REQUANTIZE_H

#include "portable/conv3d_rows.h"

// `count` vectors of sums that share their scales. They go to `bytes`, `lanes` from each; or without it, back
// to where they were, as floats.
typedef struct sum_column {
    GLOBAL float *sums;
    GLOBAL char *bytes;
    i64 pitch, byte_pitch;
    int count, lanes;
} sum_column;

INLINE void requantize_column_with(sum_column c, channel_scales scales, const epilogue_args *e) {
    for (int i = 0; i < c.count; i++, c.sums += c.pitch) {
        vint values = requantize(load_vint(c.sums), scales, e);
        if (!c.bytes)
            store_vec(c.sums, to_float(values));
        else if (c.lanes >= LANES)
            *(GLOBAL unaligned_vbyte *)(c.bytes + i * c.byte_pitch) = to_bytes(values);
        else
            scatter_bytes(c.bytes + i * c.byte_pitch, 1, c.lanes, to_bytes(values));
    }
}

// The usual settings get loops without their tests.
INLINE void requantize_column(sum_column c, channel_scales scales, epilogue_args e) {
    epilogue_args usual = {.slope = 1, .low = e.low, .high = e.high, .zero = e.zero};
    if (e.slope != 1 || e.unusual_shifts) {
        requantize_column_with(c, scales, &e);
    } else if (e.nearest_even) {
        usual.nearest_even = 1;
        requantize_column_with(c, scales, &usual);
    } else {
        requantize_column_with(c, scales, &usual);
    }
}

OUTLINED void write_quantized_row(const block *b, row r, int order, GLOBAL float *sums, i64 pitch) {
    const epilogue_args *e = &b->args->epilogue;
    bool straight = order == AS_VOXELS && r.channel_stride == 1;
    for (int c = 0; c < r.channels; c += order == AS_VOXELS ? LANES : 1) {
        channel_scales scales = load_scales(first_term(b) + c, e);
        sum_column column = {sums + c,      straight ? r.first + c : 0, pitch, r.voxel_stride, r.voxels,
                             r.channels - c};
        if (order == AS_PLANES) {
            column =
                (sum_column){.sums = sums + c * pitch, .pitch = LANES, .count = CEIL_DIV(r.voxels, LANES)};
            scales = (channel_scales){SPLAT_INT(scales.multiplier[0]), SPLAT_INT(scales.shift[0]),
                                      SPLAT_INT(scales.negative_multiplier[0]),
                                      SPLAT_INT(scales.negative_shift[0])};
        }
        requantize_column(column, scales, *e);
    }
    if (!straight) store_row(b, r, order, sums, pitch, e);
}

// A row of any type. Sums of 8-bit tensors are integers.
INLINE void write_sums(const block *b, stretch s, int order, GLOBAL float *sums, i64 pitch, bool quantized) {
    if (quantized)
        write_quantized_row(b, output_row(b, s), order, sums, pitch);
    else
        write_row(b, s, order, sums, pitch);
}

#endif
