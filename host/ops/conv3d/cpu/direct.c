// The row for kernels/portable/conv3d_direct.cl and conv3d_direct_8bit.cl.
#include "base/numbers.h"
#include "ops/conv3d/cpu/bytes.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/portable.h"
#include "ops/conv3d/cpu/rows.h"
#include <math.h>
#include <string.h>

enum { STRIP_TILES = 4, PASS_BYTES = 24 << 10 };

// The input values that follow each other in a window. A term does not reach from one such run into the next.
static int64_t run_length(const conv3d_args *a) {
    return (int64_t)a->cin * (a->type >= TYPE_U8 && a->axes[2].tap_pitch == 1 ? a->axes[2].taps : 1);
}

static int64_t run_terms(const vxk_conv3d_op *op, const conv3d_args *a) {
    return vxk_ceil_div(run_length(a), vxk_term_values(op));
}

// Returns the cycles of staging and of writing.
static double add_regions(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    bool quantized = op->problem.quantized;
    int tile = TILE_ROWS(cpu->registers);
    double row = a->axes[2].span + 2 * cpu->lanes;
    double staged = (vxk_staged_voxels(a) + cpu->lanes) * a->cin / vxk_term_values(op);
    double sums = (double)(a->strip + tile + cpu->lanes) * a->slice * a->axes[2].spread;
    vxk_add_row_scratch(op, a,
                        fmax(row * a->cin, (a->strip + 2.0 * cpu->lanes) * a->slice * a->axes[2].spread));
    a->scratch.staged = vxk_add_scratch(a, staged);
    a->scratch.rows = vxk_add_scratch(a, 2 * (vxk_block_voxels(a) + tile));
    a->scratch.selection = vxk_add_scratch(a, 3.0 * (a->strip + tile));
    // Bytes on their way to being staged pass through there too.
    a->scratch.sums = vxk_add_scratch(a, sums + (quantized ? row * a->cin : 0));
    a->scratch.points = vxk_add_scratch(a, quantized ? vxk_staged_voxels(a) : a->terms);

    double misses = vxk_miss_rate(cpu, (staged + sums) * sizeof(float)) * (staged + sums) / cpu->lanes;
    return (double)a->axes[0].span * a->axes[1].span * vxk_input_row_cycles(op, a, a->cin, false) +
           (double)a->axes[0].block * a->axes[1].block * vxk_output_row_cycles(op, a, false) + 8 * misses;
}

// Takes passes if they beat `cycles`, with the number of skipping axes that is best. Returns the product's
// cycles.
static double choose_passes(const vxk_conv3d_op *op, conv3d_args *a, double cycles) {
    const vxk_cpu *cpu = &op->device->cpu;
    int64_t longest = PASS_BYTES / ((int64_t)TILE_VECTORS(cpu->registers) * cpu->lanes * (int)sizeof(float)),
            taps = count_joined(a->axes);
    // A term must not straddle two taps along the width.
    int axes = !op->filter.finite || a->padding != 0 || op->joined ? 0
               : a->cin % vxk_term_values(op) == 0                 ? 3
                                                                   : 2;
    int vectors = a->slice / cpu->lanes;
    double rows = vxk_block_voxels(a);
    for (int skipping = 0;; skipping++) {
        int64_t passes = vxk_ceil_div(a->terms / taps, longest), pass = vxk_ceil_div(a->terms / taps, passes);
        double each = vxk_multiply_cycles(cpu, (int64_t)rows + 1, pass, vectors) + rows * vectors;
        double total = (double)taps * ((double)passes * each + (2 * rows + 50) * vectors / 2);
        if (total < cycles) {
            cycles = total;
            a->pass = (int)pass;
            a->skipping_axes = skipping;
        }
        if (skipping == axes) return cycles;
        taps *= a->axes[skipping].taps;
        rows *= vxk_inside_share(&op->problem.axes[skipping]);
    }
}

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_conv3d_problem *p = &op->problem;
    const vxk_cpu *cpu = &op->device->cpu;
    int voxels = (int)vxk_block_voxels(a), joined = count_joined(a->axes);
    a->staged_pitch = a->cin;
    a->sums_pitch = a->slice;
    a->terms = a->pass = (int)(p->taps * p->cin / run_length(a) * run_terms(op, a));
    a->padding = vxk_staged_zero(op);

    // Weights that would leave the core's cache between strips have to go in passes.
    double weights = (double)a->terms * a->slice * sizeof(float);
    double in_strips =
        weights > (double)cpu->core_cache / 2
            ? INFINITY
            : joined * vxk_multiply_cycles(cpu, voxels, a->terms / joined, a->slice / cpu->lanes);
    double multiply = choose_passes(op, a, in_strips);
    a->strip =
        a->pass < a->terms ? voxels : (int)vxk_min(voxels, (int64_t)STRIP_TILES * TILE_ROWS(cpu->registers));
    return add_regions(op, a) + vxk_with_weights_cycles(cpu, multiply, weights, weights * a->slices,
                                                        vxk_miss_rate(cpu, weights * a->slices));
}

static const vxk_block_scheme scheme = {.tiles = {1, 1, 1}, .sliced = true, .lay_out = lay_out};

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    const char *reason = vxk_portable_declines(op);
    return reason ? reason : vxk_portable_offer(op, &scheme, (vxk_conv3d_choice){0}, 0, offers);
}

static void pack_floats(const vxk_conv3d_op *op, void *packed) {
    for (vxk_panel panel = {0}; vxk_next_panel(op, &panel);)
        for (int64_t term = 0; term < op->problem.taps * op->problem.cin; term++)
            packed = vxk_portable_pack_term(op, &panel, 0, term, packed);
}

static void pack_bytes(const vxk_conv3d_op *op, void *packed) {
    const vxk_conv3d_problem *p = &op->problem;
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    int64_t run = run_length(a), per_term = vxk_term_values(op);
    int32_t *to = memset(packed, 0, (size_t)(vxk_padded_outputs(op) * a->terms) * sizeof *to);
    for (vxk_panel panel = {0}; vxk_next_panel(op, &panel); to += panel.width * a->terms) {
        int64_t count = vxk_min(panel.width, p->cout - panel.first);
        for (int64_t value = 0; value < p->taps * p->cin; value++) {
            const float *from = vxk_conv3d_weights_at(p, &op->filter, panel.group, 0, value) + panel.first;
            int64_t term = value / run * run_terms(op, a) + value % run / per_term,
                    index = value % run % per_term;
            for (int64_t o = 0; o < count; o++)
                vxk_set_weight(op, to + term * panel.width + o, index, (int)from[o] + a->weight_offset);
        }
    }
}

static int list_terms(const vxk_conv3d_op *op, int64_t tap, int64_t voxel, int *terms) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    int64_t term_bytes = sizeof(int32_t), voxel_bytes = a->cin * term_bytes / vxk_term_values(op);
    int count = tap * a->cin % run_length(a) ? 0 : (int)run_terms(op, a);
    for (int i = 0; i < count; i++) terms[i] = (int)(voxel * voxel_bytes + i * term_bytes);
    return count;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    vxk_portable_state *state = op->state;
    bool quantized = op->problem.quantized;
    VXK_TRY(quantized ? VXK_PORTABLE_KERNEL(op->device, "conv3d_direct_8bit", &state->kernel)
                      : VXK_PORTABLE_KERNEL(op->device, "conv3d_direct", &state->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, vxk_staged_zero(op)));
    state->args.flip = vxk_byte_flip(op);
    state->args.weight_offset = vxk_weight_offset(op);
    return vxk_portable_pack(op, vxk_padded_outputs(op) * state->args.terms,
                             quantized ? pack_bytes : pack_floats, list_terms);
}

const vxk_conv3d_algorithm vxk_conv3d_direct = {.name = "direct",
                                                .phases = VXK_PHASES_JOINED,
                                                .state_size = sizeof(vxk_portable_state),
                                                .fuses_norms = true,
                                                .propose = propose,
                                                .prepare = prepare,
                                                .run = vxk_portable_run};
