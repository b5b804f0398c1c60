// Elements of f32, f16, u8 and s8 as floats. `type` is a constant wherever speed matters.
#ifndef VXK_KERNELS_GPU_VALUES_H
#define VXK_KERNELS_GPU_VALUES_H

#include "lib/conv3d_args.h"
#include "lib/dialect.h"

INLINE float load_value(global const char *base, int type, i64 index) {
    if (type == TYPE_F32) return ((global const float *)base)[index];
    if (type == TYPE_F16) return vload_half(0, (global const half *)base + index);
    return (float)(type == TYPE_U8 ? (uchar)base[index] : base[index]);
}

INLINE void store_value(global char *base, int type, i64 index, float value) {
    if (type == TYPE_F32)
        ((global float *)base)[index] = value;
    else if (type == TYPE_F16)
        vstore_half_rte(value, 0, (global half *)base + index);
    else
        base[index] = (char)(int)value;
}

// NaN if either is.
INLINE float maximum(float a, float b) { return b > a || isnan(b) ? b : a; }

#endif
