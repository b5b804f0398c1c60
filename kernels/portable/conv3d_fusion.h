// The norm, the residual and the moments of host/ops/conv3d/fusion.h, on rows in scratch memory.
//
// A row is taken in columns, whose vectors share their channels: a vector of channels, or one channel's
// plane.
#ifndef VXK_KERNELS_CONV3D_FUSION_H
#define VXK_KERNELS_CONV3D_FUSION_H

#include "lib/epilogue.h"
#include "lib/moments.h"
#include "portable/conv3d_block.h"

INLINE int column_channels(int order) { return order == AS_VOXELS ? LANES : 1; }

typedef struct norm_terms {
    vec centre, scale, shift;
} norm_terms;

// For `count` channels, or for one in every lane.
INLINE norm_terms load_norm(const block *b, int channel, int order, int count) {
    vec terms[3];
    GLOBAL const float *at = b->norm + channel;
    UNROLLED_FOR (int i = 0; i < 3; i++, at += b->args->groups * b->args->cin)
        terms[i] =
            order == AS_PLANES ? SPLAT(*at) : gather_elements((GLOBAL const char *)at, TYPE_F32, 1, count);
    return (norm_terms){terms[0], terms[1], terms[2]};
}

INLINE vec normalized(vec v, norm_terms t, const epilogue_args *activation) {
    return activate((v - t.centre) * t.scale + t.shift, activation);
}

// A plane is changed up to a whole vector.
OUTLINED void normalize_row(const block *b, row r, int first_channel, int order, GLOBAL float *values,
                            i64 pitch) {
    epilogue_args activation = b->args->input_activation;
    int count = order == AS_VOXELS ? r.voxels : CEIL_DIV(r.voxels, LANES);
    i64 step = order == AS_VOXELS ? pitch : LANES;
    for (int c = 0; c < r.channels; c += column_channels(order)) {
        int lanes = order == AS_VOXELS ? MIN(LANES, r.channels - c) : LANES;
        norm_terms t = load_norm(b, first_channel + c, order, lanes);
        GLOBAL float *at = values + (order == AS_VOXELS ? c : c * pitch), *end = at + count * step;
        if (order == AS_PLANES || c + LANES <= pitch) {
            for (; at < end; at += step) store_vec(at, normalized(load_vec(at), t, &activation));
            continue;
        }
        for (; at < end; at += step)
            scatter_elements(
                (GLOBAL char *)at, TYPE_F32, 1, lanes,
                normalized(gather_elements((GLOBAL char *)at, TYPE_F32, 1, lanes), t, &activation));
    }
}

INLINE GLOBAL moments *moments_of(const block *b, int channel, int order) {
    return (GLOBAL moments *)(b->scratch + b->args->scratch.moments) + channel / column_channels(order);
}

INLINE void clear_moments(const block *b, int order) {
    for (int c = 0; c < b->outputs; c += column_channels(order))
        *moments_of(b, c, order) = (moments){SPLAT(0), SPLAT(0), SPLAT(0)};
}

// Lane i has its values in the first ceil(voxels[i] / `voxel_step`) of the `count` vectors.
typedef struct value_column {
    GLOBAL float *values;
    i64 pitch;
    int count, voxel_step;
    vint voxels;
} value_column;

INLINE void measure_column(value_column c, GLOBAL moments *so_far) {
    enum { LONGEST = 256 };
    moments m = *so_far;
    m.mean = choose(m.count > SPLAT(0), m.mean, choose(c.voxels > 0, load_vec(c.values), SPLAT(0)));
    for (; c.count > 0; c.count -= LONGEST) {
        // Two in turns, so that an addition need not wait for the one before.
        deviations one = {SPLAT(0), SPLAT(0)}, other = one;
        vint count = SPLAT_INT(0);
        for (int i = 0; i < MIN(c.count, LONGEST); i++, c.values += c.pitch, c.voxels -= c.voxel_step) {
            deviations next = other;
            add_deviation(&next, choose(c.voxels > 0, load_vec(c.values) - m.mean, SPLAT(0)));
            other = one;
            one = next;
            count -= c.voxels > 0;
        }
        absorb_deviations(&m, (deviations){one.sum + other.sum, one.squares + other.squares},
                          to_float(count));
    }
    *so_far = m;
}

// Adds scratch.residual, activates and measures.
INLINE void finish_row(const block *b, row r, int order, GLOBAL float *sums, i64 pitch) {
    const conv3d_args *a = b->args;
    epilogue_args e = a->epilogue;
    i64 residual = b->scratch + a->scratch.residual - sums;
    value_column c = {sums, pitch, r.voxels, 1, SPLAT_INT(r.voxels)};
    if (order == AS_PLANES) {
        c = (value_column){sums, LANES, CEIL_DIV(r.voxels, LANES), LANES, c.voxels};
        UNROLLED_FOR (int i = 0; i < LANES; i++) c.voxels[i] -= i;
    }
    for (int channel = 0; channel < r.channels; channel += column_channels(order)) {
        c.values = sums + (order == AS_VOXELS ? channel : channel * pitch);
        GLOBAL float *at = c.values, *end = at + c.count * c.pitch;
        if (a->adds)
            for (; at < end; at += c.pitch)
                store_vec(at, activate(load_vec(at) + load_vec(at + residual), &e));
        else if (e.activates)
            for (; at < end; at += c.pitch) store_vec(at, activate(load_vec(at), &e));
        if (a->measures) measure_column(c, moments_of(b, channel, order));
    }
}

INLINE moments merge_lanes(moments m) {
    moments all = {SPLAT(0), SPLAT(m.mean[0]), SPLAT(0)};
    for (int i = 0; i < LANES; i++)
        all = merge_moments(all, (moments){SPLAT(m.count[i]), SPLAT(m.mean[i]), SPLAT(m.squares[i])});
    return all;
}

OUTLINED void write_moments(const block *b, int order) {
    i64 pitch = (i64)b->args->groups * b->args->cout;
    GLOBAL float *to = b->moments + b->group * b->args->cout + b->first_output;
    for (int c = 0; c < b->outputs; c += column_channels(order)) {
        moments m = *moments_of(b, c, order);
        if (order == AS_PLANES) m = merge_lanes(m);
        int count = MIN(column_channels(order), b->outputs - c);
        scatter_elements((GLOBAL char *)(to + c), TYPE_F32, 1, count, m.count);
        scatter_elements((GLOBAL char *)(to + pitch + c), TYPE_F32, 1, count, m.mean);
        scatter_elements((GLOBAL char *)(to + 2 * pitch + c), TYPE_F32, 1, count, m.squares);
    }
}

#endif
