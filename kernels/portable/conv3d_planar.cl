// For few channels, in f32 and f16: the lanes hold voxels along the width, so no channel count wastes any.
// Depth and height are summed directly or by Winograd's algorithm; the width always directly.
//
// weights:          [group][point][panel][term][channels of the panel]
// staged:           [depth][height][cin][width]
// points, products: [point][tile of the strip][channel][width]
#include "portable/conv3d_planes.h"
#include "portable/conv3d_tiles.h"

INLINE void stage_row(const block *b, int d, int h, GLOBAL float *to) {
    const conv3d_args *a = b->args;
    const block_range *width = &b->ranges[2];
    row r = input_row(b, d, h, b->group * a->cin, a->cin);
    i64 pitch = a->staged_pitch;
    if (r.voxels <= 0) {
        fill(to, staged_row_pitch(a), SPLAT(0));
        return;
    }
    for (int c = 0; c < r.channels; c++) fill(to + c * pitch, width->begin, SPLAT(0));
    read_input(b, r, b->group * a->cin, AS_PLANES, to + width->begin, pitch);
    for (int c = 0; c < r.channels; c++)
        fill(to + c * pitch + width->end, CEIL_DIV(width->span, LANES) * LANES - width->end, SPLAT(0));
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
    bool finite = points_to_tiles(b, &t, &a->axes[1], true);
    for (int i = 0; i < MIN(side, b->ranges[0].count - d); i++) {
        for (int j = 0; j < MIN(side, b->ranges[1].count - h); j++) {
            GLOBAL float *sums = t.values + i * t.row_pitch + j * t.column_pitch;
            if (!finite) repair_row(b, d + i, h + j, sums, 1, a->sums_pitch);
            write_row(b, whole_line(b, d + i, h + j), AS_PLANES, sums, a->sums_pitch);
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

    i64 point_count = count_tile_points(height);
    // The terms buffer ends in zeros.
    planar_product p = {.bias = b->terms + a->groups * a->cout,
                        .terms = a->terms,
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

INLINE void sum_strip(const block *b, GLOBAL float *staged, int d, int h, int count) {
    if (b->args->axes[1].tile == 1)
        sum_rows(b, staged, d, h, count);
    else
        sum_tiles(b, staged, d, h, count);
}

CONV3D_KERNEL(conv3d_planar, convolve, AS_PLANES)
