// From four sums to the output: neighbouring channels of one voxel, or neighbouring voxels of one channel.
#ifndef VXK_KERNELS_GPU_OUTPUT_H
#define VXK_KERNELS_GPU_OUTPUT_H

#define LANES 4

#include "gpu/slab.h"
#include "gpu/words.h"
#include "lib/epilogue.h"

// With ADDS, the residual may be the output itself.
#ifdef ADDS
#define OUTPUT_PARAMS global element *y, global const element *residual
#else
#define ADDS 0
#define OUTPUT_PARAMS global element *restrict y, global const element *residual
#endif

// With ADDS, adds the residual to the first `count` sums. It has them `step` elements apart from `p` on.
INLINE sum4 add_residual(sum4 sums, global const element *residual, const conv_args *a, place p, uint channel,
                         offset step, int count) {
    if (!ADDS) return sums;
    offset at = offset_of(&a->residual, p, channel);
    element4 added = 0;
    if (count > 0) added.x = residual[at];
    if (count > 1) added.y = residual[at + step];
    if (count > 2) added.z = residual[at + 2 * step];
    if (count > 3) added.w = residual[at + 3 * step];
#if TYPE == TYPE_F32
    sums += as_float4(added);
#elif TYPE == TYPE_F16
    sums += vload_half4(0, (const half *)&added);
#endif
    return sums;
}

typedef struct channel_terms {
    vec bias;
    channel_scales scales; // for 8-bit tensors
} channel_terms;

// For four channels, from the one at `terms` on.
INLINE channel_terms load_terms(global const float *terms, const conv_args *a) {
    channel_terms t = {.bias = load_vec(terms)};
    if (TYPE == TYPE_U8) t.scales = load_scales(terms, &a->epilogue);
    return t;
}

// For one channel, four times.
INLINE channel_terms repeat_terms(global const float *terms, const conv_args *a) {
    channel_terms t = load_terms(terms, a);
    t.bias = t.bias.xxxx;
    t.scales = (channel_scales){t.scales.multiplier.xxxx, t.scales.shift.xxxx,
                                t.scales.negative_multiplier.xxxx, t.scales.negative_shift.xxxx};
    return t;
}

INLINE element4 finish_sums(sum4 sums, channel_terms t, const conv_args *a) {
#if TYPE == TYPE_F32
    return as_uint4(activate(sums + t.bias, &a->epilogue));
#elif TYPE == TYPE_F16
    element4 halves;
    vstore_half4(activate(sums + t.bias, &a->epilogue), 0, (half *)&halves);
    return halves;
#else
    return as_uchar16(requantize(as_int4(sums + as_uint4(t.bias)), t.scales, &a->epilogue)).s048c;
#endif
}

// One aligned store. The conversion does nothing, but without it Oclgrind splits the store and then reports
// its own undefined value.
#define STORE_FOUR(type, to, values)                                                                         \
    (*(global PASTE(type, 4) *)(to) = PASTE(convert_, PASTE(type, 4))(values))

// Stores the first `count` values, `step` elements apart.
INLINE void scatter(global element *y, offset at, offset step, int count, element4 values) {
    if (count > 0) y[at] = values.x;
    if (count > 1) y[at + step] = values.y;
    if (count > 2) y[at + 2 * step] = values.z;
    if (count > 3) y[at + 3 * step] = values.w;
}

INLINE void store_channels(global element *y, const conv_args *a, offset at, int count, element4 values) {
    if (count >= 4 && (((uint)(uintptr_t)y | a->y_strides) & (sizeof values - 1)) == 0)
        STORE_FOUR(ELEMENT, y + at, values);
    else
        scatter(y, at, a->y.channel, count, values);
}

// Words from the start of the workspace to a raw sum. `matrix` counts parts, then groups.
INLINE offset raw_sum_at(const conv_args *a, uint matrix, uint slot, uint channel) {
    return (offset)a->sums_at + ((offset)matrix * a->slab.count + slot) * a->pitch + channel;
}

#endif
