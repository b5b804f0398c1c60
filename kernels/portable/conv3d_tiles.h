// Winograd's transforms of square tiles, and the repair of what they do to a NaN or an infinity.
#ifndef VXK_KERNELS_CONV3D_TILES_H
#define VXK_KERNELS_CONV3D_TILES_H

#include "lib/winograd.h"
#include "portable/conv3d_rows.h"

// `count` tiles of `vectors` adjacent vectors each, as values and as points. Pitches are in floats.
typedef struct tiles {
    GLOBAL float *values, *points;
    i64 row_pitch, column_pitch, point_pitch;
    i64 values_step, points_step; // from one tile to the next
    int count, vectors;
} tiles;

INLINE void tiles_to_points_of(tiles t, int side) {
    for (int tile = 0; tile < t.count; tile++, t.values += t.values_step, t.points += t.points_step) {
        for (int lane = 0; lane < t.vectors * LANES; lane += LANES) {
            vec v[MAX_POINTS * MAX_POINTS];
            GLOBAL const float *from = t.values + lane;
            UNROLLED_FOR (int j = 0; j < side; j++, from += t.column_pitch) {
                UNROLLED_FOR (int i = 0; i < side; i++) v[i * side + j] = load_vec(from + i * t.row_pitch);
                to_points(v + j, side, side);
            }
            GLOBAL float *to = t.points + lane;
            UNROLLED_FOR (int i = 0; i < side; i++) {
                to_points(v + i * side, 1, side);
                UNROLLED_FOR (int j = 0; j < side; j++, to += t.point_pitch) store_vec(to, v[i * side + j]);
            }
        }
    }
}

OUTLINED void tiles_to_points(const tiles *t, const block_axis *axis) {
    if (count_points(axis) == 4)
        tiles_to_points_of(*t, 4);
    else
        tiles_to_points_of(*t, 6);
}

// Returns the sum of all values.
INLINE vec points_to_tiles_of(tiles t, int side, int outputs, float scale, GLOBAL const float *bias,
                              bool bias_per_tile) {
    vec total = SPLAT(0);
    for (int tile = 0; tile < t.count; tile++, t.values += t.values_step, t.points += t.points_step) {
        for (int lane = 0; lane < t.vectors * LANES; lane += LANES) {
            vec v[MAX_POINTS * MAX_POINTS],
                offset = bias_per_tile ? SPLAT(bias[tile]) : load_vec(bias + lane);
            GLOBAL const float *from = t.points + lane;
            UNROLLED_FOR (int i = 0; i < side; i++) {
                UNROLLED_FOR (int j = 0; j < side; j++, from += t.point_pitch)
                    v[i * side + j] = load_vec(from);
                from_points(v + i * side, 1, side, outputs);
            }
            GLOBAL float *to = t.values + lane;
            UNROLLED_FOR (int j = 0; j < outputs; j++, to += t.column_pitch) {
                from_points(v + j, side, side, outputs);
                vec column_total = v[j];
                UNROLLED_FOR (int i = 0; i < outputs; i++) {
                    store_vec(to + i * t.row_pitch, v[i * side + j] * scale + offset);
                    if (i > 0) column_total += v[i * side + j];
                }
                total += column_total;
            }
        }
    }
    return total;
}

INLINE vint lanes_not_finite(vec v) {
    return v - v != SPLAT(0); // NOLINT(misc-redundant-expression): NaN for Inf and NaN
}

INLINE bool is_finite(vec v) {
    int spoiled = 0;
    vint not_finite = lanes_not_finite(v);
    UNROLLED_FOR (int i = 0; i < LANES; i++) spoiled |= not_finite[i];
    return !spoiled;
}

// Adds the block's bias, per lane or per tile. Returns false if some value may not be finite.
OUTLINED bool points_to_tiles(const block *b, const tiles *t, const block_axis *axis, bool bias_per_tile) {
    GLOBAL const float *bias = first_term(b);
    float scale = b->args->unscale;
    vec total;
    if (axis->tile == 1)
        total = points_to_tiles_of(*t, 1, 1, scale, bias, bias_per_tile);
    else if (axis->tile == 4)
        total = points_to_tiles_of(*t, 6, 4, scale, bias, bias_per_tile);
    else if (axis->taps == 3)
        total = points_to_tiles_of(*t, 4, 2, scale, bias, bias_per_tile);
    else
        total = points_to_tiles_of(*t, 6, 2, scale, bias, bias_per_tile);
    return is_finite(total);
}

// Of the task's vector of output channels from `channel` on.
INLINE GLOBAL const float *plain_weights(const block *b, int channel) {
    const conv3d_args *a = b->args;
    i64 outputs_before = (i64)b->group * CEIL_DIV(a->cout, LANES) * LANES + b->first_output + channel;
    return b->weights + a->plain_weights +
           outputs_before * a->axes[0].taps * a->axes[1].taps * a->axes[2].taps * a->cin;
}

// A vector of output channels from `channel` on.
INLINE vec sum_directly(const block *b, const int index[3], int channel) {
    const conv3d_args *a = b->args;
    i64 size = element_size(a->type);
    GLOBAL const float *weights = plain_weights(b, channel);
    vec sums = SPLAT(0);
    int taps = a->axes[0].taps * a->axes[1].taps * a->axes[2].taps;
    for (int tap = 0; tap < taps; tap++) {
        i64 at = b->group * a->cin * a->x.channel;
        bool inside = true;
        for (int i = 2, rest = tap; i >= 0; rest /= a->axes[i--].taps) {
            const block_axis *axis = &a->axes[i];
            i64 in = b->ranges[i].first_in + (i64)index[i] * axis->phases * axis->stride +
                     (i64)(rest % axis->taps) * axis->dilation;
            inside = inside && in >= 0 && in < axis->in;
            at += in * a->x.axis[i];
        }
        for (int c = 0; inside && c < a->cin; c++) {
            vec voxel = gather_elements(b->x + (at + c * a->x.channel) * size, a->type, 0, 1);
            if (a->normalizes)
                voxel = normalized(voxel, load_norm(b, b->group * a->cin + c, AS_PLANES, 1),
                                   &a->input_activation);
            float value = voxel[0];
            if (value != value) return SPLAT(value);
            sums = add_product(sums, SPLAT(value), load_vec(weights + ((i64)c * taps + tap) * LANES));
        }
    }
    return sums + load_vec(first_term(b) + channel);
}

// A transform spreads a NaN over its tile, turns an infinity into one, and can overflow. An output that came
// out finite met none of that, and the others are summed again, directly. `sums` is the block's row (d, h).
OUTLINED void repair_row(const block *b, int d, int h, GLOBAL float *sums, i64 voxel_pitch,
                         i64 channel_pitch) {
    for (int w = 0; w < b->ranges[2].count; w++) {
        int index[3] = {d, h, w};
        for (int c = 0; c < b->outputs; c += LANES) {
            GLOBAL char *at = (GLOBAL char *)(sums + w * voxel_pitch + c * channel_pitch);
            int count = MIN(LANES, b->outputs - c);
            vec found = gather_elements(at, TYPE_F32, channel_pitch, count);
            if (is_finite(found)) continue;
            scatter_elements(at, TYPE_F32, channel_pitch, count,
                             choose(lanes_not_finite(found), sum_directly(b, index, c), found));
        }
    }
}

#endif
