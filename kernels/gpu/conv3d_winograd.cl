// The transforms before and after Winograd's matrix products, for tiles of TILE outputs on each axis that has
// three taps. A work-item takes one plane of one channel of a tile, since a whole tile would not fit in its
// registers: it mixes the planes as it loads them, then transforms along the other two axes.
//
// It loads BAND rows at a time: all of them hide the most latency, and fewer save registers.
//
// The workspace holds the transformed input as [point][tile][channel], then the products as raw sums.
#include "gpu/input.h"
#include "gpu/output.h"

// A GPU's registers hold single values.
#define vec float
#include "lib/winograd.h"
#undef vec

enum { POINTS = TILE + 2, PLANE = POINTS * POINTS };

typedef struct share {
    uint tile, channel, plane;
    place first; // of the tile's outputs, which are a dilation apart
} share;

INLINE bool is_flat(const conv_args *a) { return a->axes[0].kernel_size == 1; }
INLINE uint planes_of(const conv_args *a) { return is_flat(a) ? 1 : POINTS; }

// A warp stays in one plane, and the next warps take the other planes of the same data.
INLINE share share_of(const conv_args *a, uint id, uint planes, uint channels) {
    share s;
    uint lane = take(&id, WARP);
    s.plane = take(&id, planes);
    s.tile = id * WARP + lane;
    s.channel = take(&s.tile, channels);
    s.first = locate(&a->slab, s.tile);
    UNROLLED_FOR (int i = 0; i < 3; i++) {
        uint phase = take(&s.first.at[i], a->axes[i].dilation);
        s.first.at[i] = s.first.at[i] * (i == 0 && is_flat(a) ? 1 : TILE) * a->axes[i].dilation + phase;
    }
    return s;
}

// How much of plane `from` goes into plane `to`, on the way to the points or back.
INLINE float plane_weight(const conv_args *a, bool forward, uint from, uint to) {
    float v[POINTS], weight = 0;
    UNROLLED_FOR (int i = 0; i < POINTS; i++) v[i] = i == from;
    if (!is_flat(a) && forward) to_points(v, 1, POINTS);
    if (!is_flat(a) && !forward) from_points(v, 1, POINTS, TILE);
    UNROLLED_FOR (int i = 0; i < POINTS; i++) weight = i == to ? v[i] : weight;
    return weight;
}

INLINE void load_input_band(float v[PLANE], global const element *x, const conv_args *a, share s, int first) {
    place p = window_of(a, s.first);
    ROLLED_FOR (uint plane = 0; plane < planes_of(a); plane++, p.at[0] += a->axes[0].dilation) {
        float weight = plane_weight(a, true, plane, s.plane);
        if (weight == 0 || s.channel >= a->cin) continue;
        offset at = offset_of(&a->x, p, s.channel);
        UNROLLED_FOR (int i = first * POINTS; i < (first + BAND) * POINTS; i++) {
            uint down = i / POINTS * a->axes[1].dilation, across = i % POINTS * a->axes[2].dilation;
            v[i] += weight * load_value(x, a, at + along(&a->x, 1, down) + along(&a->x, 2, across),
                                        is_inside(a, p.at[0], p.at[1] + down, p.at[2] + across));
        }
    }
}

INLINE void store_point(global element *workspace, offset at, float value) {
#if TYPE == TYPE_F16
    vstore_half(value, 0, (global half *)(workspace + at));
#else
    workspace[at] = as_uint(value);
#endif
}

kernel void winograd_input(global const element *restrict x, global element *restrict workspace,
                           const conv_args a) {
    uint channels = CEIL_DIV(a.cin, QUAD_CHANNELS) * QUAD_CHANNELS;
    share s = share_of(&a, get_global_id(0), planes_of(&a), channels);
    if (s.tile >= a.slab.count) return;

    float v[PLANE] = {0};
    UNROLLED_FOR (int h = 0; h < POINTS; h += BAND) load_input_band(v, x, &a, s, h);
    UNROLLED_FOR (int h = 0; h < POINTS; h++) to_points(v + h * POINTS, 1, POINTS);
    UNROLLED_FOR (int w = 0; w < POINTS; w++) to_points(v + w, POINTS, POINTS);

    offset matrix = (offset)a.slab.count * channels;
    offset at = s.plane * PLANE * matrix + s.tile * channels + s.channel;
    UNROLLED_FOR (int i = 0; i < PLANE; i++) store_point(workspace, at + i * matrix, v[i]);
}

// The band's rows come transformed.
INLINE void load_product_band(float v[PLANE], global const float *workspace, const conv_args *a, share s,
                              int first) {
    ROLLED_FOR (uint plane = 0; plane < planes_of(a); plane++) {
        float weight = plane_weight(a, false, plane, s.plane) * a->scale;
        if (weight == 0) continue;
        offset at = raw_sum_at(a, plane * PLANE + first * POINTS, s.tile, s.channel);
        UNROLLED_FOR (int i = first * POINTS; i < (first + BAND) * POINTS;
                      i++, at += (offset)a->slab.count * a->pitch)
            v[i] += weight * workspace[at];
    }
    UNROLLED_FOR (int h = first; h < first + BAND; h++) from_points(v + h * POINTS, 1, POINTS, TILE);
}

// `weights` are the untransformed ones, [tap][cin][cout].
INLINE float direct_sum(global const element *x, global const float *weights, const conv_args *a,
                        place output, uint channel) {
    float total = 0;
    weights += channel;
    for (uint tap = 0; tap < a->taps && !isnan(total); tap++) {
        place p = tap_of(a, output, tap);
        bool inside = is_inside(a, p.at[0], p.at[1], p.at[2]);
        ROLLED_FOR (uint i = 0; i < a->cin; i++, weights += a->cout)
            total += load_value(x, a, offset_of(&a->x, p, i), inside) * *weights;
    }
    return total;
}

INLINE place moved(const conv_args *a, place p, uint down, uint across) {
    p.at[1] += down * a->axes[1].dilation;
    p.at[2] += across * a->axes[2].dilation;
    return p;
}

INLINE bool is_output(const conv_args *a, place p) {
    return p.at[1] < a->axes[1].out && p.at[2] < a->axes[2].out;
}

// Leaves out the rows with a sum that is not finite, and returns a bit for each of their outputs.
INLINE uint store_plane(global element *y, global const element *residual, const conv_args *a,
                        const float v[PLANE], share s, channel_terms t) {
    uint suspects = 0;
    UNROLLED_FOR (int h = 0; h < TILE; h++) {
        const float *row = v + h * POINTS;
        int count = 0;
        bool spoiled = false;
        UNROLLED_FOR (int w = 0; w < TILE; w++) {
            bool exists = is_output(a, moved(a, s.first, h, w));
            count += exists;
            spoiled |= exists && !isfinite(row[w]);
        }
        suspects |= spoiled ? ((1U << count) - 1) << h * TILE : 0;
        place first = moved(a, s.first, h, 0);
        sum4 sums = add_residual((sum4)(row[0], row[1], row[2], row[3]), residual, a, first, s.channel,
                                 along(&a->residual, 2, a->axes[2].dilation), count);
        scatter(y, offset_of(&a->y, first, s.channel), along(&a->y, 2, a->axes[2].dilation),
                spoiled ? 0 : count, finish_sums(sums, t, a));
    }
    return suspects;
}

kernel void winograd_output(global const element *restrict x, global const float *restrict weights,
                            global const float *restrict terms, OUTPUT_PARAMS,
                            global const float *restrict workspace, const conv_args a) {
    share s = share_of(&a, get_global_id(0), is_flat(&a) ? 1 : TILE, a.cout);
    s.first.at[0] += s.plane * a.axes[0].dilation;
    if (s.tile >= a.slab.count || s.first.at[0] >= a.axes[0].out) return;

    float v[PLANE] = {0};
    UNROLLED_FOR (int h = 0; h < POINTS; h += BAND) load_product_band(v, workspace, &a, s, h);
    UNROLLED_FOR (int w = 0; w < TILE; w++) from_points(v + w, POINTS, POINTS, TILE);

    // The transforms spread a NaN or an infinity over the tile, and can overflow where the direct sum does
    // not.
    channel_terms t = repeat_terms(terms + s.channel, &a);
    for (uint suspects = store_plane(y, residual, &a, v, s, t), i = 0; suspects; suspects >>= 1, i++) {
        place p = moved(&a, s.first, i / TILE, i % TILE);
        if (!(suspects & 1)) continue;
        sum4 total = add_residual(direct_sum(x, weights, &a, p, s.channel), residual, &a, p, s.channel, 0, 1);
        y[offset_of(&a.y, p, s.channel)] = finish_sums(total, t, &a).x;
    }
}
