// The two rows for kernels/portable/conv3d_winograd.cl.
#include "ops/conv3d/winograd.h"

#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/portable.h"
#include "ops/conv3d/cpu/rows.h"
#include <math.h>
#include <string.h>

// Outputs per tile in height and width, and in depth. 1 leaves the axis to the direct sum.
enum { TILE, DEPTH_TILE };

enum { MAX_STRIP_ROWS = 256 };

static int count_tiles(const conv3d_args *a) {
    return a->axes[1].block / a->axes[1].tile * (a->axes[2].block / a->axes[2].tile);
}

// The weights of a slice at one point of the height.
static double mixed_floats(const conv3d_args *a) {
    return (double)a->axes[0].taps * a->axes[2].taps * a->cin * a->slice;
}

// Cycles for transforming a slice's weights once, beside so many other bytes in the cache.
static double freshening_cycles(const vxk_cpu *cpu, const conv3d_args *a, double other_bytes) {
    double side = count_points(&a->axes[2]), mixed = mixed_floats(a), plain = mixed * a->axes[1].taps;
    double fresh = side * side * count_points(&a->axes[0]) * a->cin * a->slice;
    double plain_misses = vxk_miss_rate(cpu, (plain + mixed) * sizeof(float) + other_bytes);
    double mixed_misses = vxk_miss_rate(cpu, mixed * sizeof(float) + other_bytes / side);
    return (side * plain * (1 + 2 * plain_misses) + side * side * mixed * (0.7 + 3 * mixed_misses) +
            2 * fresh) /
           cpu->lanes;
}

// Cycles for one strip of `planes`, from the transformed input to the products.
static double strip_cycles(const vxk_conv3d_op *op, const conv3d_args *a, int planes, double inside) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0];
    double points = count_tile_points(&a->axes[2]), depth_points = count_points(depth);
    int64_t rows = (int64_t)planes / depth->tile * count_tiles(a);
    int plane_vectors = a->plane_pitch / cpu->lanes, out_vectors = a->slice / cpu->lanes;
    int terms = depth->tile > 1 ? a->terms : a->cin;
    double inputs = points * (planes + depth->taps - 1) * plane_vectors;
    double outputs = points * planes * count_tiles(a) * out_vectors;
    double weights = a->compact ? 0 : points * depth_points * terms * a->slice * sizeof(float);
    double miss_rate = vxk_miss_rate(cpu, (inputs + outputs) * cpu->lanes * sizeof(float) + weights);

    // Other cores want their share of the next cache too.
    double crowding = vxk_miss_rate(cpu, (inputs + outputs) * cpu->lanes * sizeof(float) / 4);
    double multiply = 0, rest = (inputs + outputs) * (3 * miss_rate + 2 * crowding);
    if (depth->tile > 1) {
        multiply = points * depth_points * vxk_multiply_cycles(cpu, rows, terms, out_vectors);
        rest += points * depth_points * planes / depth->tile *
                (plane_vectors + (double)count_tiles(a) * out_vectors) * 1.5;
    } else if (a->pass < a->terms) {
        multiply = points * depth_points * inside * vxk_multiply_cycles(cpu, rows, a->cin, out_vectors);
    } else {
        multiply = points * vxk_multiply_cycles(cpu, rows, a->terms, out_vectors);
    }
    if (planes < depth->block) rest += points * (depth->taps - 1) * plane_vectors;
    if (a->compact) rest += freshening_cycles(cpu, a, (inputs + outputs) * cpu->lanes * sizeof(float));
    return points * 60 + rest +
           vxk_with_weights_cycles(cpu, multiply, weights, weights * a->slices, miss_rate);
}

// Longer strips use each weight more often, and shorter ones stay in the cache. Returns the block's cycles.
static double choose_strip(const vxk_conv3d_op *op, conv3d_args *a, double inside) {
    const block_axis *depth = &a->axes[0];
    double best = INFINITY;
    for (int planes = depth->tile;; planes = (int)vxk_min(2 * (int64_t)planes, depth->block)) {
        int whole_strips = depth->block / planes, rest = depth->block % planes;
        double cycles = whole_strips * strip_cycles(op, a, planes, inside) +
                        (rest ? strip_cycles(op, a, rest, inside) : 0);
        if (cycles < best) best = cycles, a->strip = planes;
        if (planes == depth->block ||
            (int64_t)planes * count_tiles(a) >= (int64_t)MAX_STRIP_ROWS * depth->tile)
            return best;
    }
}

static void add_regions(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1], *width = &a->axes[2];
    double tiles = count_tiles(a), points = count_tile_points(width);
    int depth_tiles = a->strip / depth->tile;
    double rows = tiles * depth_tiles, tile_rows = TILE_ROWS(cpu->registers);
    a->point_pitch = vxk_odd_pitch((a->strip + depth->taps - 1.0) * a->plane_pitch);
    a->product_pitch = vxk_odd_pitch(a->strip * tiles * a->slice);
    vxk_add_row_scratch(op, a, (width->span + 2.0 * cpu->lanes) * (double)vxk_max(a->cin, a->slice));
    // The input plane and the output rows are never in use together, so they share their cache lines.
    double staged = ((double)height->span * width->span + cpu->lanes) * a->staged_pitch;
    double sums = ((double)height->tile * width->block + cpu->lanes) * a->slice;
    a->scratch.staged = a->scratch.sums = vxk_add_scratch(a, fmax(staged, sums));
    a->scratch.rows = vxk_add_scratch(a, 2 * (rows + tile_rows));
    a->scratch.selection = vxk_add_scratch(a, 3 * (rows + tile_rows));
    a->scratch.points = vxk_add_scratch(a, points * a->point_pitch + (double)cpu->lanes * a->staged_pitch);
    a->scratch.products = vxk_add_scratch(a, points * a->product_pitch + tile_rows * a->slice);
    if (a->compact) {
        a->scratch.mixed = vxk_add_scratch(a, mixed_floats(a));
        a->scratch.fresh = vxk_add_scratch(a, (double)count_points(depth) * a->cin *
                                                  TILE_VECTORS(cpu->registers) * cpu->lanes);
    }
    if (depth->tile == 1) return;
    a->scratch.deep_points =
        vxk_add_scratch(a, count_points(depth) * ((double)depth_tiles * a->plane_pitch + cpu->lanes));
    a->scratch.deep_products =
        vxk_add_scratch(a, count_points(depth) * rows * TILE_VECTORS(cpu->registers) * cpu->lanes);
}

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0];
    bool tiled = a->axes[2].tile > 1;
    a->staged_pitch = tiled ? (int)vxk_round_up(a->cin, cpu->lanes) : a->cin;
    a->plane_pitch = vxk_vector_pitch(
        (tiled ? count_tiles(a) : (double)a->axes[1].span * a->axes[2].span) * a->staged_pitch, cpu->lanes);
    a->sums_pitch = a->slice;
    a->terms = a->pass = a->cin * (!tiled            ? a->axes[1].taps * a->axes[2].taps
                                   : depth->tile > 1 ? 1
                                                     : depth->taps);
    double inside = vxk_inside_share(&op->problem.axes[0]);
    a->skipping_axes = 1;
    if (depth->tile == 1 && a->cin >= 64) a->pass = a->cin;
    double cycles = choose_strip(op, a, inside);
    add_regions(op, a);

    double points = count_tile_points(&a->axes[2]) * count_tiles(a) / (double)cpu->lanes;
    double planes_in = (double)vxk_min(depth->span, vxk_ceil_div(depth->in, depth->in_step));
    return cycles +
           planes_in * (a->axes[1].span * vxk_input_row_cycles(op, a, a->cin, false) +
                        (tiled ? 2.5 * points * a->staged_pitch : 0)) +
           depth->block * (a->axes[1].block * vxk_output_row_cycles(op, a, false) +
                           (tiled ? 2 : 4.5) * points * a->slice);
}

static double lay_out_compact(const vxk_conv3d_op *op, conv3d_args *a) {
    a->compact = true;
    return lay_out(op, a);
}

static bool is_compact(const vxk_conv3d_choice *choice) {
    return choice->algorithm == &vxk_conv3d_compact_winograd;
}

static vxk_block_scheme scheme_of(const vxk_conv3d_choice *choice) {
    int tile = choice->settings[TILE];
    return (vxk_block_scheme){.tiles = {choice->settings[DEPTH_TILE], tile, tile},
                              .transformed = true,
                              .phased_width = tile > 1,
                              .sliced = true,
                              .lay_out = is_compact(choice) ? lay_out_compact : lay_out};
}

static bool fits(const vxk_conv3d_problem *p, int tile, int depth_tile) {
    const vxk_conv3d_axis *depth = &p->axes[0], *height = &p->axes[1], *width = &p->axes[2];
    if (tile == 1) return vxk_winograd_fits_alone(depth, depth_tile);
    // The error grows with the root of the channels, and with eight points nears the bound at a thousand.
    if (depth_tile + depth->kernel - 1 > MAX_POINTS && p->cin > 256) return false;
    bool depth_fits = depth_tile > 1 ? vxk_winograd_fits_longest(depth, depth_tile)
                                     : depth->stride == 1 && depth->kernel <= VXK_WINOGRAD_MAX_TAPS;
    return depth_fits && vxk_winograd_fits(height, tile) && vxk_winograd_fits(width, tile) &&
           height->kernel == width->kernel;
}

// Transformed weights per pair of channels.
static int64_t count_weights(const vxk_conv3d_problem *p, const vxk_block_scheme *scheme) {
    int64_t count = 1;
    for (int i = 0; i < 3; i++) count *= scheme->tiles[i] + p->axes[i].kernel - 1;
    return count;
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_choice choice, vxk_conv3d_offers *offers) {
    const vxk_conv3d_problem *p = &op->problem;
    const char *reason = vxk_portable_winograd_declines(op);
    if (reason) return reason;
    bool compact = is_compact(&choice);
    reason = compact
                 ? "it needs stride 1, and 3 or 5 taps alike in height and width"
                 : "it needs stride 1 with 3, 5 or 7 taps in depth, or with 3 or 5 alike in height and width";
    for (int tile = 4; tile >= (compact ? 2 : 1); tile /= 2) {
        for (int depth_tile = 4; depth_tile >= 1; depth_tile /= 2) {
            if (!fits(p, tile, depth_tile)) continue;
            choice.settings[TILE] = tile;
            choice.settings[DEPTH_TILE] = depth_tile;
            vxk_block_scheme scheme = scheme_of(&choice);
            const char *refusal =
                vxk_portable_offer(op, &scheme, choice, compact ? 0 : count_weights(p, &scheme), offers);
            if (reason) reason = refusal;
        }
    }
    return reason;
}

static const char *propose_stored(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    return propose(op, (vxk_conv3d_choice){.algorithm = &vxk_conv3d_winograd}, offers);
}

static const char *propose_compact(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    return propose(op, (vxk_conv3d_choice){.algorithm = &vxk_conv3d_compact_winograd}, offers);
}

static void pack_panel(const vxk_conv3d_op *op, const vxk_conv3d_problem *p, const vxk_winograd *w,
                       const vxk_panel *panel, float *slice) {
    int plane_points = w->points[1] * w->points[2];
    float points[VXK_WINOGRAD_MAX_VOLUME][VXK_WINOGRAD_BATCH];
    for (int64_t c = 0; c < p->cin; c++) {
        for (int64_t o = 0; o < panel->width; o += VXK_WINOGRAD_BATCH) {
            vxk_winograd_transform(w, p, &op->filter, panel->group, c, panel->first + o, points);
            size_t size = (size_t)vxk_min(VXK_WINOGRAD_BATCH, panel->width - o) * sizeof(float);
            for (int i = 0; i < vxk_winograd_point_count(w); i++) {
                int64_t outputs_before =
                    i % plane_points * panel->slice_width + panel->first - panel->slice_first;
                int64_t term = i / plane_points * p->cin + c;
                memcpy(slice + outputs_before * w->points[0] * p->cin + term * panel->width + o, points[i],
                       size);
            }
        }
    }
}

static void pack_weights(const vxk_conv3d_op *op, void *packed) {
    vxk_block_scheme scheme = scheme_of(&op->choice);
    vxk_conv3d_problem p = op->problem;
    // To a transform in depth alone, the other taps are just more input channels.
    for (int i = 1; i < 3 && scheme.tiles[i] == 1; i++) {
        p.cin *= p.axes[i].kernel;
        p.taps /= p.axes[i].kernel;
        p.axes[i].kernel = 1;
    }
    vxk_winograd w = vxk_winograd_make(&p, scheme.tiles);
    w.scale = vxk_winograd_overflow_scale(&op->filter);
    int64_t group_outputs = vxk_padded_outputs(op) / p.groups;
    for (vxk_panel panel = {0}; vxk_next_panel(op, &panel);) {
        int64_t outputs_before = panel.group * group_outputs + panel.slice_first;
        pack_panel(op, &p, &w, &panel,
                   (float *)packed + outputs_before * vxk_winograd_point_count(&w) * p.cin);
    }
    vxk_portable_pack_plain(op, packed);
}

// The height's matrix carries the scale.
static void pack_compact(const vxk_conv3d_op *op, void *packed) {
    vxk_winograd w = vxk_winograd_make(&op->problem, scheme_of(&op->choice).tiles);
    float(*matrices)[MAX_LONE_POINTS][MAX_POINTS] = packed;
    for (int axis = 0; axis < 3; axis++)
        for (int point = 0; point < MAX_LONE_POINTS; point++)
            for (int tap = 0; tap < MAX_POINTS; tap++)
                matrices[axis][point][tap] = (float)w.matrix[axis][point][tap] *
                                             (axis == 1 ? vxk_winograd_overflow_scale(&op->filter) : 1);
    vxk_portable_pack_plain(op, packed);
}

static int list_terms(const vxk_conv3d_op *op, int64_t tap, int64_t voxel, int *terms) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    int64_t start = a->axes[2].tile > 1 ? tap * a->plane_pitch : voxel * a->cin;
    for (int i = 0; i < a->cin; i++) terms[i] = (int)(start + i) * (int)sizeof(float);
    return a->cin;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    vxk_block_scheme scheme = scheme_of(&op->choice);
    VXK_TRY(VXK_PORTABLE_KERNEL(op->device, "conv3d_winograd", &vxk_portable_state_of(op)->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, 0));
    if (is_compact(&op->choice))
        return vxk_portable_pack_transformed(op, vxk_round_up((int64_t)3 * MAX_LONE_POINTS * MAX_POINTS, 16),
                                             pack_compact, list_terms);
    return vxk_portable_pack_transformed(
        op, vxk_padded_outputs(op) * count_weights(&op->problem, &scheme) * op->problem.cin, pack_weights,
        list_terms);
}

const vxk_conv3d_algorithm vxk_conv3d_winograd = {
    .name = "winograd",
    .setting_names = {[TILE] = "tile", [DEPTH_TILE] = "depth_tile"},
    .state_size = sizeof(vxk_portable_state),
    .fuses_norms = true,
    .propose = propose_stored,
    .prepare = prepare,
    .run = vxk_portable_run};

const vxk_conv3d_algorithm vxk_conv3d_compact_winograd = {
    .name = "compact_winograd",
    .setting_names = {[TILE] = "tile", [DEPTH_TILE] = "depth_tile"},
    .state_size = sizeof(vxk_portable_state),
    .fuses_norms = true,
    .propose = propose_compact,
    .prepare = prepare,
    .run = vxk_portable_run};
