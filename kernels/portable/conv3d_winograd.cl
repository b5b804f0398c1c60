// Winograd's algorithm for f32 and f16, with channels in the lanes.
//
// Each input plane is transformed in height and width, once. At each of those points what remains is a
// convolution in depth alone, which is summed directly or transformed too, while its data is in the first
// cache. A worker goes down its block a strip of planes at a time.
//
// Height and width may instead be left to the direct sum, with any taps and strides. There is then one point,
// which is the staged plane itself.
//
// weights:  [group][slice][point][panel][depth point][term][vectors of the panel], or see conv3d_compact.h
// points:   [point][plane][tile of a whole block][cin]
// products: [point][plane][tile of this block][slice]
#include "portable/conv3d_compact.h"
#include "portable/conv3d_passes.h"

INLINE int count_tiles(const block *b) { return b->ranges[1].tiles * b->ranges[2].tiles; }

// The floats of a point's plane that this block has.
INLINE i64 used_floats(const block *b) {
    const conv3d_args *a = b->args;
    return a->axes[2].tile > 1 ? (i64)count_tiles(b) * a->staged_pitch : a->plane_pitch;
}

OUTLINED void transform_plane(const block *b, int d, GLOBAL float *points) {
    const conv3d_args *a = b->args;
    const block_axis *width = &a->axes[2];
    i64 pitch = a->staged_pitch;
    if (!is_inside(&b->ranges[0], d)) {
        for (int point = 0; point < count_tile_points(width); point++)
            fill(points + (i64)point * a->point_pitch, used_floats(b), SPLAT(0));
        return;
    }
    if (width->tile == 1) {
        stage_plane(b, d, b->group * a->cin, a->cin, points);
        return;
    }
    tiles t = {.values = b->scratch + a->scratch.staged,
               .points = points,
               .row_pitch = width->span * pitch,
               .column_pitch = pitch,
               .point_pitch = a->point_pitch,
               .values_step = width->tile * pitch,
               .points_step = pitch,
               .count = b->ranges[2].tiles,
               .vectors = CEIL_DIV(a->cin, LANES)};
    stage_plane(b, d, b->group * a->cin, a->cin, t.values);
    for (int i = 0; i < b->ranges[1].tiles;
         i++, t.values += width->tile * t.row_pitch, t.points += t.count * pitch)
        tiles_to_points(&t, width);
}

OUTLINED void write_plane(const block *b, int d, GLOBAL float *products) {
    const conv3d_args *a = b->args;
    const block_axis *width = &a->axes[2];
    i64 pitch = a->sums_pitch;
    tiles t = {.values = b->scratch + a->scratch.sums,
               .points = products,
               .row_pitch = width->block * pitch,
               .column_pitch = pitch,
               .point_pitch = a->product_pitch,
               .values_step = width->tile * pitch,
               .points_step = pitch,
               .count = b->ranges[2].tiles,
               .vectors = CEIL_DIV(b->outputs, LANES)};
    for (int first = 0; first < b->ranges[1].count; first += width->tile, t.points += t.count * pitch) {
        bool finite = points_to_tiles(b, &t, width, false);
        GLOBAL float *sums = t.values;
        for (int h = first; h < MIN(first + width->tile, b->ranges[1].count); h++, sums += t.row_pitch) {
            if (!finite) repair_row(b, d, h, sums, pitch, 1);
            write_row(b, whole_line(b, d, h), AS_VOXELS, sums, pitch);
        }
    }
}

// Floats from one depth point to the next. The odd vector keeps them out of each other's cache sets.
INLINE i64 deep_pitch(const conv3d_args *a) { return a->strip / a->axes[0].tile * a->plane_pitch + LANES; }

INLINE void planes_to_points_of(const block *b, GLOBAL const float *planes, int depth_tiles, int points) {
    const conv3d_args *a = b->args;
    i64 plane = a->plane_pitch, pitch = deep_pitch(a), used = used_floats(b);
    GLOBAL float *to = b->scratch + a->scratch.deep_points;
    for (int tile = 0; tile < depth_tiles; tile++, planes += a->axes[0].tile * plane, to += plane) {
        for (i64 at = 0; at < used; at += LANES) {
            vec v[MAX_LONE_POINTS];
            UNROLLED_FOR (int i = 0; i < points; i++) v[i] = load_vec(planes + i * plane + at);
            to_points(v, 1, points);
            UNROLLED_FOR (int i = 0; i < points; i++) store_vec(to + i * pitch + at, v[i]);
        }
    }
}

// `p` describes one depth point's sums; those of the other points follow.
INLINE void points_to_planes_of(const block *b, const product *p, GLOBAL float *planes, int points,
                                int outputs) {
    i64 pitch = p->row_count * p->sums_pitch, row_pitch = b->args->sums_pitch,
        plane = count_tiles(b) * row_pitch;
    GLOBAL const float *from = b->scratch + b->args->scratch.deep_products;
    int tile_count = count_tiles(b), lanes = p->vectors * LANES;
    for (int first = 0; first < p->row_count; first += tile_count, planes += (outputs - 1) * plane) {
        for (int tile = 0; tile < tile_count; tile++, from += lanes, planes += row_pitch) {
            for (int at = 0; at < lanes; at += LANES) {
                vec v[MAX_LONE_POINTS];
                UNROLLED_FOR (int i = 0; i < points; i++) v[i] = load_vec(from + i * pitch + at);
                from_points(v, 1, points, outputs);
                UNROLLED_FOR (int i = 0; i < outputs; i++) store_vec(planes + i * plane + at, v[i]);
            }
        }
    }
}

// One panel of one point, from scratch.deep_points to `planes`.
INLINE void multiply_depth_points(const block *b, product p, GLOBAL float *planes) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0];
    p.input = (GLOBAL const char *)(b->scratch + a->scratch.deep_points);
    p.sums = b->scratch + a->scratch.deep_products;
    p.sums_pitch = p.vectors * LANES;
    for (int point = 0; point < count_points(depth); point++) {
        multiply(&p);
        p.input += deep_pitch(a) * sizeof(float);
        p.weights += p.terms * p.sums_pitch;
        p.sums += p.row_count * p.sums_pitch;
    }
    if (depth->tile == 4 && depth->taps == 5)
        points_to_planes_of(b, &p, planes, 8, 4);
    else if (depth->tile == 4)
        points_to_planes_of(b, &p, planes, 6, 4);
    else if (depth->taps == 3)
        points_to_planes_of(b, &p, planes, 4, 2);
    else if (depth->taps == 5)
        points_to_planes_of(b, &p, planes, 6, 2);
    else
        points_to_planes_of(b, &p, planes, 8, 2);
}

// At one point.
INLINE i64 weights_per_output(const conv3d_args *a) {
    return (i64)a->terms * (a->axes[0].tile > 1 ? count_points(&a->axes[0]) : 1);
}

// The convolution in depth at one point, for the strip of `depth_tiles` from the block's plane `first` on.
OUTLINED void convolve_point(const block *b, product p, int point, int first, int depth_tiles) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0];
    GLOBAL const float *planes = (GLOBAL const float *)p.input;
    switch (depth->tile > 1 ? count_points(depth) : 0) {
    case 4: planes_to_points_of(b, planes, depth_tiles, 4); break;
    case 6: planes_to_points_of(b, planes, depth_tiles, 6); break;
    case 8: planes_to_points_of(b, planes, depth_tiles, 8); break;
    default: break;
    }
    int side = count_points(&a->axes[2]), vectors = CEIL_DIV(b->outputs, LANES);
    if (a->compact && point % side == 0) mix_heights(b, point / side);
    for (weight_range r = {.point = point % side}; r.first_vector < vectors; r.first_vector += r.vectors) {
        p.vectors = r.vectors = panel_width(vectors - r.first_vector, VECTORS);
        if (a->compact) p.weights = freshen(b, r);
        if (depth->tile > 1)
            multiply_depth_points(b, p, p.sums);
        else if (a->pass < a->terms)
            multiply_in_passes(b, &p, (box){first, {depth_tiles, 1, count_tiles(b)}});
        else
            multiply(&p);
        p.weights += weights_per_output(a) * p.vectors * LANES;
        p.sums += p.vectors * LANES;
    }
}

// The last planes of a strip's input are the first of the next one's.
INLINE void keep_shared_planes(const conv3d_args *a, GLOBAL float *planes) {
    i64 kept = (a->axes[0].taps - 1) * a->plane_pitch, distance = a->strip * a->plane_pitch;
    for (i64 at = 0; at < kept; at += LANES) store_vec(planes + at, load_vec(planes + distance + at));
}

// The table of rows for a whole strip.
INLINE GLOBAL const i64 *list_tiles(const block *b) {
    const conv3d_args *a = b->args;
    const block_axis *height = &a->axes[1], *width = &a->axes[2];
    i64 voxel = a->staged_pitch * (i64)sizeof(float);
    int counts[3] = {a->strip / a->axes[0].tile, b->ranges[1].tiles, b->ranges[2].tiles};
    i64 pitches[3] = {a->plane_pitch * (i64)sizeof(float),
                      voxel * (width->tile > 1 ? counts[2] : (i64)width->span * height->out_pitch),
                      voxel * width->out_pitch};
    return list_rows(b, counts, pitches);
}

// During the strip of `planes` from `first` on, which has `rows` tiles.
INLINE lookahead plan_lookahead(const block *b, int first, int planes, int rows) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0];
    lookahead l = {0};
    int staged = a->strip + depth->taps - 1;
    expect_residual(b, &l, first, planes);
    if (first + planes < b->ranges[0].count)
        expect_input(b, &l, first + staged, first + staged + a->strip);
    else if (b->next)
        expect_input(b->next, &l, 0, staged);
    int products = depth->tile > 1 ? count_points(depth) : a->terms / a->pass;
    pace(&l, count_steps(b, rows) * products * count_tile_points(&a->axes[2]));
    return l;
}

OUTLINED void convolve(const block *b) {
    const conv3d_args *a = b->args;
    const block_axis *depth = &a->axes[0];
    GLOBAL float *points = b->scratch + a->scratch.points, *products = b->scratch + a->scratch.products;
    int plane_points = count_tile_points(&a->axes[2]);
    i64 channel_weights = weights_per_output(a),
        point_weights = channel_weights * CEIL_DIV(b->outputs, LANES) * LANES;
    GLOBAL const float *weights =
        b->weights +
        ((i64)b->group * CEIL_DIV(a->cout, LANES) * LANES + b->first_output) * plane_points * channel_weights;
    // The terms buffer ends in zeros.
    product p = {.rows = list_tiles(b),
                 .taps = b->taps,
                 .lookahead = b->lookahead,
                 .terms = a->terms,
                 .sums_pitch = a->sums_pitch,
                 .initial = b->terms + a->groups * a->cout};

    for (int first = 0; first < b->ranges[0].count; first += a->strip) {
        int planes = MIN(a->strip, b->ranges[0].count - first), depth_tiles = CEIL_DIV(planes, depth->tile);
        for (int d = first ? depth->taps - 1 : 0; d < depth_tiles * depth->tile + depth->taps - 1; d++)
            transform_plane(b, first + d, points + d * a->plane_pitch);
        p.row_count = depth_tiles * count_tiles(b);
        if (a->looks_ahead) *b->lookahead = plan_lookahead(b, first, planes, p.row_count);
        for (i64 point = 0; point < plane_points; point++) {
            p.input = (GLOBAL const char *)(points + point * a->point_pitch);
            p.weights = weights + point * point_weights;
            p.sums = products + point * a->product_pitch;
            convolve_point(b, p, (int)point, first, depth_tiles);
            if (first + planes < b->ranges[0].count) keep_shared_planes(a, points + point * a->point_pitch);
        }
        for (int d = 0; d < planes; d++)
            write_plane(b, first + d, products + d * count_tiles(b) * p.sums_pitch);
    }
}

CONV3D_KERNEL(conv3d_winograd, convolve, AS_VOXELS)
