// What the two planar kernels share: the product with voxels in the lanes, and the way through a block.
#ifndef VXK_KERNELS_CONV3D_PLANES_H
#define VXK_KERNELS_CONV3D_PLANES_H

#include "portable/conv3d_requantize.h"
#include "portable/conv3d_terms.h"

#define VECTORS PLANAR_VECTORS(REGISTERS)

// Where a vector of voxels starts in the input and in the sums, in bytes.
typedef struct place {
    int input, sums;
} place;

typedef struct planar_product {
    GLOBAL const char *input;
    GLOBAL const float *weights, *bias;
    GLOBAL char *sums;
    int places, first_term, terms;
} planar_product;

INLINE void multiply_panel(const block *b, planar_product p, int channels) {
    const conv3d_args *a = b->args;
    GLOBAL const place *places = (GLOBAL const place *)(b->scratch + a->scratch.rows),
                       *end = places + p.places;
    GLOBAL const int *taps = b->taps + p.first_term, *last_tap = taps + p.terms;
    i64 sums_pitch = a->sums_pitch;
    for (; places < end; places += VECTORS) {
        look_ahead(b->lookahead);
        GLOBAL const char *input[VECTORS];
        sum_vector sums[PLANAR_CHANNELS][VECTORS];
        UNROLLED_FOR (int j = 0; j < VECTORS; j++) {
            input[j] = p.input + places[j].input;
            UNROLLED_FOR (int i = 0; i < channels; i++) sums[i][j] = splat_lane(p.bias + i);
        }
        GLOBAL const float *weights = p.weights + p.first_term * channels;
        GLOBAL const int *tap = taps;
        do {
            sum_vector voxels[VECTORS];
            UNROLLED_FOR (int j = 0; j < VECTORS; j++) voxels[j] = load_lanes(input[j] + (uint)*tap);
            UNROLLED_FOR (int i = 0; i < channels; i++) {
                UNROLLED_FOR (int j = 0; j < VECTORS; j++)
                    sums[i][j] = add_term_of_weight(sums[i][j], voxels[j], weights + i);
                UNROLLED_FOR (int j = 0; j < VECTORS; j++) KEEP_ORDER(sums[i][j]);
            }
            weights += channels;
        } while (++tap < last_tap);
        UNROLLED_FOR (int j = 0; j < VECTORS; j++) {
            GLOBAL float *to = (GLOBAL float *)(p.sums + places[j].sums);
            UNROLLED_FOR (int i = 0; i < channels; i++) store_vec(to + i * sums_pitch, AS_VEC(sums[i][j]));
        }
    }
}

// `bias_step` is 1, or 0 where the bias is a panel of zeros.
OUTLINED void multiply(const block *b, planar_product p, int bias_step) {
    const conv3d_args *a = b->args;
    for (int remaining = a->cout; remaining > 0;) {
        int channels = panel_width(remaining, PLANAR_CHANNELS);
        switch (channels) {
        case 1: multiply_panel(b, p, 1); break;
        case 2: multiply_panel(b, p, 2); break;
        case 3: multiply_panel(b, p, 3); break;
        case 4: multiply_panel(b, p, 4); break;
        case 5: multiply_panel(b, p, 5); break;
        default: multiply_panel(b, p, PLANAR_CHANNELS);
        }
        remaining -= channels;
        p.weights += channels * a->terms;
        p.bias += channels * bias_step;
        p.sums += (i64)channels * a->sums_pitch * sizeof(float);
    }
}

// Lists the vectors of `rows` rows that lie `input_pitch` floats apart, and returns how many there are.
INLINE int list_places(const block *b, int rows, i64 input_pitch) {
    const conv3d_args *a = b->args;
    GLOBAL place *places = (GLOBAL place *)(b->scratch + a->scratch.rows);
    int count = 0;
    for (int i = 0; i < rows; i++) {
        for (int w = 0; w < b->ranges[2].count; w += LANES, count++) {
            places[count].input = (int)((i * input_pitch + w) * sizeof(float));
            places[count].sums = (int)((i * a->cout * a->sums_pitch + w) * sizeof(float));
        }
    }
    // The last tile repeats a vector to fill up.
    for (int i = 0; i < VECTORS; i++) places[count + i] = places[count - 1];
    return count;
}

INLINE int staged_channels(const conv3d_args *a) { return CEIL_DIV(a->cin, TERM_CHANNELS); }
INLINE i64 staged_row_pitch(const conv3d_args *a) { return (i64)staged_channels(a) * a->staged_pitch; }

// From rows of the joined phases along the width, `pitch` floats apart, to one row in scratch.points.
OUTLINED GLOBAL float *interleave_phases(const block *b, GLOBAL const float *sums, i64 pitch) {
    const conv3d_args *a = b->args;
    GLOBAL float *joined = b->scratch + a->scratch.points;
    i64 spread = a->axes[2].spread, count = (i64)a->cout * a->sums_pitch;
    for (i64 i = 0; spread == 2 && i < count; i += LANES)
        zip_vectors(load_vec(sums + i), load_vec(sums + pitch + i), joined + 2 * i);
    for (int phase = 0; spread != 2 && phase < spread; phase++, sums += pitch)
        for (i64 i = 0; i < count; i++) joined[i * spread + phase] = sums[i];
    return joined;
}

// `rows` outputs from (d, h) on, whose input starts at `staged`.
INLINE void sum_rows(const block *b, GLOBAL const float *staged, int d, int h, int rows) {
    const conv3d_args *a = b->args;
    GLOBAL float *sums = b->scratch + a->scratch.sums;
    planar_product p = {.input = (GLOBAL const char *)staged,
                        .weights = b->weights + (i64)b->group * a->cout * a->terms,
                        .bias = first_term(b),
                        .places = list_places(b, rows, a->axes[1].out_pitch * staged_row_pitch(a))};
    int spread = a->axes[2].spread;
    i64 row_pitch = (i64)a->cout * a->sums_pitch;
    for (int line = 0; line < a->axes[0].spread * a->axes[1].spread; line++) {
        for (int i = 0; i < spread; i++) {
            p.first_term = phase_start(b, line * spread + i);
            p.terms = phase_start(b, line * spread + i + 1) - p.first_term;
            p.sums = (GLOBAL char *)(sums + i * rows * row_pitch);
            multiply(b, p, 1);
        }
        for (int i = 0; i < rows; i++) {
            GLOBAL float *from = sums + i * row_pitch;
            write_sums(b, (stretch){d, h + i, 0, b->ranges[2].count, line}, AS_PLANES,
                       spread > 1 ? interleave_phases(b, from, rows * row_pitch) : from,
                       (i64)a->sums_pitch * spread, TERM_CHANNELS > 1);
        }
    }
}

// Each kernel defines these two. A strip is `count` tiles from the output (d, h) on, whose input starts at
// `staged`.
INLINE void stage_row(const block *b, int d, int h, GLOBAL float *to);
INLINE void sum_strip(const block *b, GLOBAL float *staged, int d, int h, int count);

// The rows that are new to the strip that starts at the tile `tile` of the output plane `d`.
typedef struct new_rows {
    int first[2], end[2];
} new_rows;

INLINE new_rows find_new_rows(const block *b, int d, int tile) {
    const block_axis *depth = &b->args->axes[0], *height = &b->args->axes[1];
    int end = MIN(tile + b->args->strip, b->ranges[1].tiles);
    new_rows rows = {
        {d ? window_end(depth, d - 1) : 0, tile ? window_end(height, tile * height->tile - 1) : 0},
        {window_end(depth, d + depth->tile - 1), window_end(height, end * height->tile - 1)}};
    return rows;
}

// During the strip of `count` tiles from (d, tile) on.
INLINE void plan_lookahead(const block *b, int d, int tile, int count) {
    const conv3d_args *a = b->args;
    const block *next = b;
    *b->lookahead = (lookahead){0};
    tile += count;
    if (tile == b->ranges[1].tiles) tile = 0, d += a->axes[0].tile;
    if (d >= b->ranges[0].count) d = 0, next = b->next;
    if (!next) return;
    new_rows rows = find_new_rows(next, d, tile);
    expect_rows(next, b->lookahead, rows.first, rows.end);
    pace(b->lookahead, (i64)CEIL_DIV(count * CEIL_DIV(b->ranges[2].count, LANES), VECTORS) *
                           CEIL_DIV(a->cout, PLANAR_CHANNELS) * count_tile_points(&a->axes[1]) *
                           count_joined(a->axes));
}

// Rows are staged just before their first use, so that reading memory alternates with arithmetic.
OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1];
    GLOBAL float *staged = b->scratch + a->scratch.staged;
    i64 row_pitch = staged_row_pitch(a), plane_pitch = height->span * row_pitch;
    for (int d = 0; d < b->ranges[0].count; d += depth->tile) {
        for (int tile = 0; tile < b->ranges[1].tiles; tile += a->strip) {
            int h = tile * height->tile, count = MIN(a->strip, b->ranges[1].tiles - tile);
            new_rows rows = find_new_rows(b, d, tile);
            for (int i = rows.first[0]; i < rows.end[0]; i++)
                for (int j = rows.first[1]; j < rows.end[1]; j++)
                    stage_row(b, i, j, staged + i * plane_pitch + j * row_pitch);
            if (a->looks_ahead) plan_lookahead(b, d, tile, count);
            sum_strip(b, staged + d * depth->out_pitch * plane_pitch + h * height->out_pitch * row_pitch, d,
                      h, count);
        }
    }
}

#endif
