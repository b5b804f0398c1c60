// The two rows for kernels/portable/conv3d_planar.cl and conv3d_planar_8bit.cl.
#include "base/numbers.h"
#include "ops/conv3d/cpu/bytes.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/portable.h"
#include "ops/conv3d/cpu/rows.h"
#include "ops/conv3d/winograd.h"
#include <math.h>
#include <string.h>

// Outputs per tile in depth and height.
enum { TILE };

static bool is_transformed(const conv3d_args *a) { return a->axes[1].tile > 1; }

// The rows that the input channels of one staged row take.
static int staged_channels(const vxk_conv3d_op *op) {
    return (int)vxk_ceil_div(op->problem.cin, vxk_term_values(op));
}

static double multiply_cycles(const vxk_cpu *cpu, const conv3d_args *a, int64_t vectors) {
    int tile = PLANAR_VECTORS(cpu->registers);
    double panels = (double)vxk_ceil_div(a->cout, PLANAR_CHANNELS), channels = a->cout / panels;
    // A tap along the width mostly loads across two cache lines.
    double loads = (tile * (a->axes[2].taps > 1 ? 1.7 : 1) + channels) / 1.8;
    double term = fmax(fmax(channels * tile / 2, loads), 4);
    double joined = count_joined(a->axes);
    return panels * (25 * joined + (double)vxk_ceil_div(vectors, tile) *
                                       (a->terms * term + joined * (10 + channels * tile)));
}

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1], *width = &a->axes[2];
    int row_vectors = width->block / cpu->lanes, tile = PLANAR_VECTORS(cpu->registers),
        rows = height->block / height->tile;
    double row = (double)vxk_round_up(width->span, cpu->lanes), points = count_tile_points(&a->axes[1]);
    a->staged_pitch = (int)row + cpu->lanes;
    a->sums_pitch = width->block;
    a->terms = (int)(is_transformed(a) ? width->taps : op->problem.taps) * staged_channels(op);
    a->padding = vxk_staged_zero(op);
    a->flip = vxk_byte_flip(op);
    // The fewest rows whose vectors fill whole register tiles.
    a->strip = (int)vxk_min(rows, tile / vxk_gcd(tile, row_vectors));
    double staged = (double)depth->span * height->span * staged_channels(op) * a->staged_pitch,
           sums_row = (double)a->cout * a->sums_pitch * width->spread;
    vxk_add_row_scratch(op, a, (row + 2 * cpu->lanes) * fmax(a->cin, (double)a->cout * width->spread));
    a->scratch.staged = vxk_add_scratch(a, staged);
    a->scratch.rows = vxk_add_scratch(a, 2.0 * (a->strip * row_vectors + tile));
    // A row of 8-bit values is staged in `points`, and may first pass through the place of the sums as
    // floats.
    double row_values = op->problem.quantized ? (row + cpu->lanes) * a->cin : 0;
    a->scratch.sums = vxk_add_scratch(
        a, sums_row * (is_transformed(a) ? height->tile * height->tile : a->strip) + row_values);
    if (op->problem.quantized) a->scratch.points = vxk_add_scratch(a, row_values / vxk_term_values(op));
    if (width->spread > 1) a->scratch.points = vxk_add_scratch(a, sums_row);
    double transform = width->spread > 1 ? (width->spread == 2 ? 0.3 : 1.2) * a->strip * sums_row *
                                               depth->spread * height->spread
                                         : 0;
    if (is_transformed(a)) {
        a->point_pitch = vxk_odd_pitch(a->strip * row * a->cin);
        a->product_pitch = vxk_odd_pitch(a->strip * sums_row);
        a->scratch.points = vxk_add_scratch(a, points * a->point_pitch);
        a->scratch.products = vxk_add_scratch(a, points * a->product_pitch);
        transform = points * (2.5 * a->point_pitch + 1.5 * a->product_pitch) / cpu->lanes;
    }

    double weights = points * a->terms * a->cout;
    // Of the staged planes, only those under one tile are in use at a time.
    double idle = staged * fmax(1 - (double)count_points(depth) / depth->span, 0);
    double miss_rate = vxk_miss_rate(cpu, ((double)a->scratch.size - idle + weights) * sizeof(float));
    double strips = (double)vxk_ceil_div(depth->block, depth->tile) * (double)vxk_ceil_div(rows, a->strip);
    double strip = points * multiply_cycles(cpu, a, (int64_t)a->strip * row_vectors) +
                   transform * (1 + 1.5 * miss_rate) + weights * miss_rate / 4;
    return strips * strip + 4 * vxk_miss_rate(cpu, staged * sizeof(float)) * staged / cpu->lanes +
           (double)depth->span * height->span *
               (vxk_input_row_cycles(op, a, a->cin, true) + 4 * staged_channels(op)) +
           (double)depth->block * height->block * vxk_output_row_cycles(op, a, true);
}

static vxk_block_scheme scheme_of(const vxk_conv3d_op *op, const vxk_conv3d_choice *choice) {
    int tile = (int)vxk_max(choice->settings[TILE], 1);
    return (vxk_block_scheme){
        .tiles = {tile, tile, op->device->cpu.lanes}, .transformed = tile > 1, .lay_out = lay_out};
}

static const char *declines(const vxk_conv3d_op *op) {
    if (op->problem.axes[2].stride != 1) return "the width has a stride";
    if (vxk_weight_offset(op)) return "the weights less their zero point do not fit a signed byte";
    return vxk_portable_declines(op);
}

static const char *propose_direct(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    vxk_conv3d_choice choice = {0};
    vxk_block_scheme scheme = scheme_of(op, &choice);
    const char *reason = declines(op);
    return reason ? reason : vxk_portable_offer(op, &scheme, choice, 0, offers);
}

static const char *propose_winograd(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    const vxk_conv3d_axis *depth = &op->problem.axes[0], *height = &op->problem.axes[1],
                          *width = &op->problem.axes[2];
    const char *reason = vxk_portable_winograd_declines(op);
    if (!reason) reason = declines(op);
    if (reason) return reason;
    if (width->kernel > VXK_WINOGRAD_MAX_TAPS) return "the kernel is too wide";
    reason = "it needs stride 1, and 3 or 5 taps alike in depth and height";
    for (int tile = 4; tile >= 2; tile /= 2) {
        if (depth->kernel != height->kernel || !vxk_winograd_fits(depth, tile) ||
            !vxk_winograd_fits(height, tile))
            continue;
        vxk_conv3d_choice choice = {.settings = {[TILE] = tile}};
        vxk_block_scheme scheme = scheme_of(op, &choice);
        int64_t side = tile + height->kernel - 1;
        const char *refusal = vxk_portable_offer(op, &scheme, choice, side * side * width->kernel, offers);
        if (reason) reason = refusal;
    }
    return reason;
}

// Copies one term's weights for `count` output channels from `first` on into the panels of a point.
static void place_term(const conv3d_args *a, const float *weights, int first, int count, int64_t term,
                       float *panels) {
    for (int start = 0, width = 0; start < first + count; start += width) {
        width = panel_width(a->cout - start, PLANAR_CHANNELS);
        for (int64_t o = vxk_max(start, first); o < vxk_min(start + width, first + count); o++)
            panels[(int64_t)start * a->terms + term * width + o - start] = weights[o - first];
    }
}

static void pack_floats(const vxk_conv3d_op *op, void *packed) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    for (int64_t group = 0; group < a->groups; group++)
        for (int64_t term = 0; term < a->terms; term++)
            place_term(a, vxk_conv3d_weights_at(&op->problem, &op->filter, group, 0, term), 0, a->cout, term,
                       (float *)packed + group * a->cout * a->terms);
}

static void pack_bytes(const vxk_conv3d_op *op, void *packed) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    int32_t *to = memset(packed, 0, (size_t)a->groups * a->cout * a->terms * sizeof *to);
    for (int64_t group = 0; group < a->groups; group++) {
        for (int first = 0, width = 0; first < a->cout; first += width) {
            width = panel_width(a->cout - first, PLANAR_CHANNELS);
            for (int term = 0; term < a->terms; term++, to += width) {
                int tap = term / staged_channels(op),
                    channel = term % staged_channels(op) * vxk_term_values(op);
                for (int i = 0; i < vxk_term_values(op) && channel + i < a->cin; i++) {
                    const float *from =
                        vxk_conv3d_weights_at(&op->problem, &op->filter, group, tap, channel + i) + first;
                    for (int o = 0; o < width; o++) vxk_set_weight(op, to + o, i, (int)from[o]);
                }
            }
        }
    }
}

static void pack_transformed(const vxk_conv3d_op *op, void *packed) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    vxk_winograd w = vxk_winograd_make(&op->problem, (int[]){a->axes[0].tile, a->axes[1].tile, 1});
    w.scale = vxk_winograd_overflow_scale(&op->filter);
    float points[MAX_POINTS * MAX_POINTS * MAX_POINTS][VXK_WINOGRAD_BATCH];
    int64_t point_weights = (int64_t)a->cout * a->terms, taps = w.taps[2];
    for (int64_t group = 0; group < a->groups; group++) {
        float *to = (float *)packed + group * count_tile_points(&a->axes[1]) * point_weights;
        for (int64_t c = 0; c < a->cin; c++) {
            for (int first = 0; first < a->cout; first += VXK_WINOGRAD_BATCH) {
                vxk_winograd_transform(&w, &op->problem, &op->filter, group, c, first, points);
                for (int64_t i = 0; i < vxk_winograd_point_count(&w); i++)
                    place_term(a, points[i], first, (int)vxk_min(VXK_WINOGRAD_BATCH, a->cout - first),
                               i % taps * a->cin + c, to + i / taps * point_weights);
            }
        }
    }
    vxk_portable_pack_plain(op, packed);
}

static int list_terms(const vxk_conv3d_op *op, int64_t tap, int64_t voxel, int *terms) {
    (void)tap;
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    int channels = staged_channels(op);
    int64_t span = a->axes[2].span,
            pitch = is_transformed(a) ? vxk_round_up(span, op->device->cpu.lanes) : a->staged_pitch;
    for (int i = 0; i < channels; i++)
        terms[i] = (int)(((voxel / span * channels + i) * pitch + voxel % span) * (int)sizeof(float));
    return channels;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    vxk_portable_state *state = op->state;
    const conv3d_args *a = &state->args;
    vxk_block_scheme scheme = scheme_of(op, &op->choice);
    bool quantized = op->problem.quantized;
    VXK_TRY(quantized ? VXK_PORTABLE_KERNEL(op->device, "conv3d_planar_8bit", &state->kernel)
                      : VXK_PORTABLE_KERNEL(op->device, "conv3d_planar", &state->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, vxk_staged_zero(op)));
    int64_t floats = (int64_t)a->groups * count_tile_points(&a->axes[1]) * a->cout * a->terms;
    return is_transformed(a)
               ? vxk_portable_pack_transformed(op, floats, pack_transformed, list_terms)
               : vxk_portable_pack(op, floats, quantized ? pack_bytes : pack_floats, list_terms);
}

const vxk_conv3d_algorithm vxk_conv3d_planar = {.name = "planar",
                                                .phases = VXK_PHASES_JOINED,
                                                .state_size = sizeof(vxk_portable_state),
                                                .fuses_norms = true,
                                                .propose = propose_direct,
                                                .prepare = prepare,
                                                .run = vxk_portable_run};

const vxk_conv3d_algorithm vxk_conv3d_planar_winograd = {.name = "planar_winograd",
                                                         .setting_names = {[TILE] = "tile"},
                                                         .state_size = sizeof(vxk_portable_state),
                                                         .fuses_norms = true,
                                                         .propose = propose_winograd,
                                                         .prepare = prepare,
                                                         .run = vxk_portable_run};
