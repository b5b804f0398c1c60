// For few channels, in f32 and f16: the lanes hold voxels along the width, so no channel count wastes any.
// Depth and height are summed directly or by Winograd's algorithm; the width always directly.
//
// weights:          [group][point][panel][term][channels of the panel]
// staged:           [depth][height][cin][width]
// points, products: [point][tile of the strip][channel][width]
#include "portable/conv3d_tiles.h"

#define VECTORS PLANAR_VECTORS(REGISTERS)

// Where a vector of voxels starts in the input and in the sums, in bytes.
typedef struct place {
    int input, sums;
} place;

typedef struct planar_product {
    GLOBAL const char *input;
    GLOBAL const float *weights, *bias;
    GLOBAL char *sums;
    int places;
} planar_product;

INLINE void multiply_panel(const block *b, planar_product p, int channels) {
    const conv3d_args *a = b->args;
    GLOBAL const place *places = (GLOBAL const place *)(b->scratch + a->scratch.rows),
                       *end = places + p.places;
    GLOBAL const int *taps = b->taps, *last_tap = taps + a->terms;
    i64 sums_pitch = a->sums_pitch;
    for (; places < end; places += VECTORS) {
        GLOBAL const char *input[VECTORS];
        vec sums[PLANAR_CHANNELS][VECTORS];
        UNROLLED_FOR (int j = 0; j < VECTORS; j++) {
            input[j] = p.input + places[j].input;
            UNROLLED_FOR (int i = 0; i < channels; i++) sums[i][j] = SPLAT(p.bias[i]);
        }
        GLOBAL const float *weights = p.weights;
        GLOBAL const int *tap = taps;
        do {
            vec voxels[VECTORS];
            UNROLLED_FOR (int j = 0; j < VECTORS; j++)
                voxels[j] = load_vec((GLOBAL const float *)(input[j] + (uint)*tap));
            UNROLLED_FOR (int i = 0; i < channels; i++)
                UNROLLED_FOR (int j = 0; j < VECTORS; j++) sums[i][j] += weights[i] * voxels[j];
            weights += channels;
        } while (++tap < last_tap);
        UNROLLED_FOR (int j = 0; j < VECTORS; j++) {
            GLOBAL float *to = (GLOBAL float *)(p.sums + places[j].sums);
            UNROLLED_FOR (int i = 0; i < channels; i++) store_vec(to + i * sums_pitch, sums[i][j]);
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

INLINE i64 staged_row_pitch(const conv3d_args *a) { return (i64)a->cin * a->staged_pitch; }

OUTLINED void stage_row(const block *b, int d, int h, GLOBAL float *to) {
    const conv3d_args *a = b->args;
    const block_range *width = &b->ranges[2];
    row r = input_row(b, d, h, b->group * a->cin, a->cin);
    i64 pitch = a->staged_pitch;
    if (r.voxels <= 0) {
        fill(to, staged_row_pitch(a), SPLAT(0));
        return;
    }
    for (int c = 0; c < r.channels; c++) fill(to + c * pitch, width->begin, SPLAT(0));
    read_row(b, r, AS_PLANES, to + width->begin, pitch);
    for (int c = 0; c < r.channels; c++)
        fill(to + c * pitch + width->end, CEIL_DIV(width->span, LANES) * LANES - width->end, SPLAT(0));
}

// `rows` outputs from (d, h) on, whose input starts at `staged`.
INLINE void sum_rows(const block *b, GLOBAL const float *staged, int d, int h, int rows) {
    const conv3d_args *a = b->args;
    GLOBAL float *sums = b->scratch + a->scratch.sums;
    planar_product p = {(GLOBAL const char *)staged, b->weights + (i64)b->group * a->cout * a->terms,
                        first_term(b), (GLOBAL char *)sums,
                        list_places(b, rows, a->axes[1].out_pitch * staged_row_pitch(a))};
    multiply(b, p, 1);
    for (int i = 0; i < rows; i++, sums += a->cout * a->sums_pitch)
        write_row(b, output_row(b, d, h + i, 0, b->ranges[2].count), AS_PLANES, sums, a->sums_pitch);
}

// The tile whose first output is (d, h).
INLINE void write_tile(const block *b, GLOBAL float *products, int d, int h) {
    const conv3d_args *a = b->args;
    int side = a->axes[1].tile;
    i64 row_pitch = (i64)a->cout * a->sums_pitch;
    tiles t = {.values = b->scratch + a->scratch.sums,
               .points = products,
               .row_pitch = side * row_pitch,
               .column_pitch = row_pitch,
               .point_pitch = a->product_pitch,
               .values_step = a->sums_pitch,
               .points_step = a->sums_pitch,
               .count = a->cout,
               .vectors = CEIL_DIV(b->ranges[2].count, LANES)};
    bool finite = points_to_tiles(&t, &a->axes[1], first_term(b), true);
    for (int i = 0; i < MIN(side, b->ranges[0].count - d); i++) {
        for (int j = 0; j < MIN(side, b->ranges[1].count - h); j++) {
            GLOBAL float *sums = t.values + i * t.row_pitch + j * t.column_pitch;
            if (!finite) repair_row(b, d + i, h + j, sums, 1, a->sums_pitch);
            write_row(b, output_row(b, d + i, h + j, 0, b->ranges[2].count), AS_PLANES, sums, a->sums_pitch);
        }
    }
}

// `count` tiles from (d, h) on, whose input starts at `staged`.
INLINE void sum_tiles(const block *b, GLOBAL float *staged, int d, int h, int count) {
    const conv3d_args *a = b->args;
    const block_axis *height = &a->axes[1];
    GLOBAL float *points = b->scratch + a->scratch.points, *products = b->scratch + a->scratch.products;
    i64 pitch = CEIL_DIV(a->axes[2].span, LANES) * LANES, row_pitch = staged_row_pitch(a);
    tiles t = {.values = staged,
               .points = points,
               .row_pitch = height->span * row_pitch,
               .column_pitch = row_pitch,
               .point_pitch = a->point_pitch,
               .values_step = a->staged_pitch,
               .points_step = pitch,
               .count = a->cin,
               .vectors = CEIL_DIV(b->ranges[2].span, LANES)};
    for (int i = 0; i < count; i++, t.values += height->tile * row_pitch, t.points += a->cin * pitch)
        tiles_to_points(&t, height);

    i64 point_count = count_points(height) * count_points(height);
    // The terms buffer ends in zeros.
    planar_product p = {.bias = b->terms + a->groups * a->cout,
                        .places = list_places(b, count, a->cin * pitch)};
    for (i64 point = 0; point < point_count; point++) {
        p.input = (GLOBAL const char *)(points + point * a->point_pitch);
        p.weights = b->weights + (b->group * point_count + point) * a->cout * a->terms;
        p.sums = (GLOBAL char *)(products + point * a->product_pitch);
        multiply(b, p, 0);
    }
    for (int i = 0; i < count; i++)
        write_tile(b, products + (i64)i * a->cout * a->sums_pitch, d, h + i * height->tile);
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1];
    GLOBAL float *staged = b->scratch + a->scratch.staged;
    i64 row_pitch = staged_row_pitch(a), plane_pitch = height->span * row_pitch;
    for (int d = 0, ready = 0; d < b->ranges[0].count; d += depth->tile) {
        for (; ready <= (d + depth->tile - 1) * depth->out_pitch + (depth->taps - 1) * depth->tap_pitch;
             ready++)
            for (int h = 0; h < b->ranges[1].span; h++)
                stage_row(b, ready, h, staged + ready * plane_pitch + h * row_pitch);
        for (int tile = 0; tile < b->ranges[1].tiles; tile += a->strip) {
            int h = tile * height->tile, count = MIN(a->strip, b->ranges[1].tiles - tile);
            GLOBAL float *input =
                staged + d * depth->out_pitch * plane_pitch + h * height->out_pitch * row_pitch;
            if (height->tile == 1)
                sum_rows(b, input, d, h, count);
            else
                sum_tiles(b, input, d, h, count);
        }
    }
}

CONV3D_KERNEL(conv3d_planar, convolve)
