// From a work-item to its place in a tensor.
#ifndef VXK_KERNELS_GPU_SLAB_H
#define VXK_KERNELS_GPU_SLAB_H

#include "gpu/conv_args.h"
#include "lib/dialect.h"

// Unrolling such a loop would only cost registers.
#define ROLLED_FOR(...) _Pragma("unroll 1") for (__VA_ARGS__)

// Counts elements from the start of a buffer. Negative terms wrap, and the total comes out right.
#if OFFSET_BITS == 32
typedef uint offset;
#else
typedef ulong offset;
#endif

// Removes and returns the lowest digit of a number in a mixed radix.
INLINE uint take(uint *number, uint size) {
    uint rest = *number / size, digit = *number - rest * size;
    *number = rest;
    return digit;
}

INLINE uint take_fast(uint *number, radix r) {
    uint rest = mul_hi(*number * 2, r.reciprocal) >> r.shift, digit = *number - rest * r.size;
    *number = rest;
    return digit;
}

typedef struct place {
    uint batch, at[3];
} place;

INLINE place locate(const slab_args *slab, uint slot) {
    place p;
    UNROLLED_FOR (int i = 2; i >= 0; i--) {
        slot += slab->first[i];
        p.at[i] = take_fast(&slot, slab->extent[i]);
    }
    p.batch = slot;
    return p;
}

// Where the window of an output voxel starts, which may be before the input does.
INLINE place window_of(const conv_args *a, place p) {
    UNROLLED_FOR (int i = 0; i < 3; i++) p.at[i] = p.at[i] * a->axes[i].stride - a->axes[i].pad;
    return p;
}

// Where one tap of an output voxel's window lies.
INLINE place tap_of(const conv_args *a, place output, uint tap) {
    place p = window_of(a, output);
    UNROLLED_FOR (int i = 2; i >= 0; i--) p.at[i] += take(&tap, a->axes[i].kernel_size) * a->axes[i].dilation;
    return p;
}

INLINE offset along(const volume_view *view, int axis, uint distance) {
    return (offset)(int)distance * (offset)view->axis[axis];
}

INLINE offset offset_of(const volume_view *view, place p, uint channel) {
    return (offset)view->offset + p.batch * (offset)view->batch + channel * (offset)view->channel +
           along(view, 0, p.at[0]) + along(view, 1, p.at[1]) + along(view, 2, p.at[2]);
}

INLINE bool is_inside(const conv_args *a, uint depth, uint row, uint column) {
    return depth < a->axes[0].in && row < a->axes[1].in && column < a->axes[2].in;
}

// For kernels whose work-items each take one of `channels` at one of `cells`, ordered so that accesses
// coalesce. What is left of `id` is the next digit.
INLINE void take_channel_and_cell(const conv_args *a, uint *id, uint channels, uint cells, uint *channel,
                                  uint *cell) {
    uint low = take(id, a->channels_first ? cells : channels);
    uint high = take(id, a->channels_first ? channels : cells);
    *channel = a->channels_first ? high : low;
    *cell = a->channels_first ? low : high;
}

#endif
