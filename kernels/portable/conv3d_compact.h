// Winograd's transform of the weights, while the kernel runs. They then take a fraction of the memory.
//
// weights: a matrix of MAX_LONE_POINTS by MAX_POINTS for each axis, then the plain weights
// mixed:   [vector of the slice][cin][depth tap][width tap], at one point of the height
// fresh:   [depth point][cin][vectors of the panel], at one point of the width too
#ifndef VXK_KERNELS_CONV3D_COMPACT_H
#define VXK_KERNELS_CONV3D_COMPACT_H

#include "portable/conv3d_tiles.h"

// How much of each tap goes into a point.
INLINE GLOBAL const float *matrix_row(const block *b, int axis, int point) {
    return b->weights + (axis * MAX_LONE_POINTS + point) * MAX_POINTS;
}

INLINE vec mix(GLOBAL const float *from, i64 pitch, const vec *shares, int taps) {
    vec sum = load_vec(from) * shares[0];
    UNROLLED_FOR (int i = 1; i < taps; i++) sum = add_product(sum, load_vec(from + i * pitch), shares[i]);
    return sum;
}

INLINE void mix_heights_of(const block *b, int point, int taps) {
    const conv3d_args *a = b->args;
    enum { LINE = CACHE_LINE / sizeof(float) };
    vec shares[MAX_POINTS];
    UNROLLED_FOR (int i = 0; i < taps; i++) shares[i] = SPLAT(matrix_row(b, 1, point)[i]);
    GLOBAL const float *from = plain_weights(b, 0);
    GLOBAL float *to = b->scratch + a->scratch.mixed;
    GLOBAL float *end = to + (i64)CEIL_DIV(b->outputs, LANES) * a->cin * a->axes[0].taps * taps * LANES;
    for (; to < end; from += taps * taps * LANES, to += taps * LANES) {
        UNROLLED_FOR (int i = 0; i < taps * taps * LANES; i += LINE) PREFETCH(from + i + 64 * LINE);
        UNROLLED_FOR (int i = 0; i < taps; i++)
            store_vec(to + i * LANES, mix(from + i * LANES, taps * LANES, shares, taps));
    }
}

OUTLINED void mix_heights(const block *b, int point) {
    if (b->args->axes[1].taps == 3)
        mix_heights_of(b, point, 3);
    else
        mix_heights_of(b, point, 5);
}

// The first point is 0, the last infinity, and those between come in pairs of opposite sign.
INLINE void store_depth_points(const vec *v, int taps, int points, vec shares[][MAX_POINTS], GLOBAL float *to,
                               i64 pitch) {
    store_vec(to, v[0] * shares[0][0]);
    UNROLLED_FOR (int point = 1; point < points - 1; point += 2) {
        vec parts[2] = {v[0] * shares[point][0], v[1] * shares[point][1]};
        UNROLLED_FOR (int i = 2; i < taps; i++)
            parts[i % 2] = add_product(parts[i % 2], v[i], shares[point][i]);
        store_vec(to + point * pitch, parts[0] + parts[1]);
        store_vec(to + (point + 1) * pitch, parts[0] - parts[1]);
    }
    store_vec(to + (points - 1) * pitch, v[taps - 1]);
}

// A panel at one point of the width.
typedef struct weight_range {
    int point, first_vector, vectors;
} weight_range;

// With one depth point, each depth tap is taken on its own.
INLINE void freshen_of(const block *b, weight_range r, int taps, int depth_taps, int depth_points) {
    const conv3d_args *a = b->args;
    vec shares[MAX_POINTS], depth_shares[MAX_LONE_POINTS][MAX_POINTS];
    UNROLLED_FOR (int i = 0; i < taps; i++) shares[i] = SPLAT(matrix_row(b, 2, r.point)[i]);
    UNROLLED_FOR (int i = 0; i < depth_points * depth_taps; i++)
        depth_shares[i / depth_taps][i % depth_taps] =
            SPLAT(matrix_row(b, 0, i / depth_taps)[i % depth_taps]);
    i64 term_pitch = a->axes[0].taps * taps * LANES, step = r.vectors * LANES, pitch = a->cin * step;
    for (int vector = 0; vector < r.vectors; vector++) {
        for (int d = 0; d < a->axes[0].taps; d += depth_taps) {
            GLOBAL const float *from = b->scratch + a->scratch.mixed + d * taps * LANES +
                                       (r.first_vector + vector) * term_pitch * a->cin;
            GLOBAL float *to = b->scratch + a->scratch.fresh + d * pitch + vector * LANES;
            for (int term = 0; term < a->cin; term++, from += term_pitch, to += step) {
                vec v[MAX_POINTS];
                UNROLLED_FOR (int i = 0; i < depth_taps; i++)
                    v[i] = mix(from + i * taps * LANES, LANES, shares, taps);
                if (depth_points == 1)
                    store_vec(to, v[0]);
                else
                    store_depth_points(v, depth_taps, depth_points, depth_shares, to, pitch);
            }
        }
    }
}

INLINE void freshen_with(const block *b, weight_range r, int taps) {
    const block_axis *depth = &b->args->axes[0];
    if (depth->tile == 1)
        freshen_of(b, r, taps, 1, 1);
    else if (depth->taps == 5 && depth->tile == 4)
        freshen_of(b, r, taps, 5, 8);
    else if (depth->taps == 5)
        freshen_of(b, r, taps, 5, 6);
    else if (depth->tile == 4)
        freshen_of(b, r, taps, 3, 6);
    else
        freshen_of(b, r, taps, 3, 4);
}

// Returns the fresh weights.
OUTLINED GLOBAL const float *freshen(const block *b, weight_range r) {
    if (b->args->axes[2].taps == 3)
        freshen_with(b, r, 3);
    else
        freshen_with(b, r, 5);
    return b->scratch + b->args->scratch.fresh;
}

#endif
