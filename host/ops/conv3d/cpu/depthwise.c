// The row for kernels/portable/conv3d_depthwise.cl.
#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/portable.h"
#include "ops/conv3d/cpu/rows.h"

enum { STRIP_ROWS = 8, FIRST_CACHE = 32 << 10 };

// A float holds every whole number up to 2^24.
enum { MAX_EXACT_TAPS = (1 << 24) / (UINT8_MAX * UINT8_MAX) };

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1], *width = &a->axes[2];
    a->staged_pitch = a->sums_pitch = a->slice;
    a->terms = (int)op->problem.taps;
    a->strip = (int)vxk_min(STRIP_ROWS, height->block);
    a->padding = op->problem.quantization.x_zero;
    double staged = (vxk_staged_voxels(a) + cpu->lanes) * a->slice;
    a->scratch.transit = vxk_add_scratch(a, (width->span + 2.0 * cpu->lanes) * a->slice);
    a->scratch.staged = vxk_add_scratch(a, staged);
    a->scratch.sums = vxk_add_scratch(a, ((double)a->strip * width->block + cpu->lanes) * a->slice);

    double under_tile =
        (double)a->terms / width->taps * (width->tile + width->taps) * a->slice * sizeof(float);
    double per_vector = 3 + a->terms * (under_tile > FIRST_CACHE ? 0.8 : 0.55) +
                        4.0 * depth->taps * (height->taps - 1) / a->strip;
    return vxk_block_voxels(a) * a->slice / cpu->lanes * per_vector +
           8 * vxk_miss_rate(cpu, staged * sizeof(float)) * staged / cpu->lanes +
           (double)depth->span * height->span *
               vxk_input_row_cycles(op, a, (int)vxk_min(a->slice, a->cin), false) +
           (double)depth->block * height->block * vxk_output_row_cycles(op, a, false);
}

static vxk_block_scheme scheme_of(const vxk_conv3d_op *op) {
    return (vxk_block_scheme){.tiles = {1, 1, TILE_ROWS(op->device->cpu.registers)},
                              .depthwise = true,
                              .sliced = true,
                              .lay_out = lay_out};
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    vxk_block_scheme scheme = scheme_of(op);
    const vxk_conv3d_problem *p = &op->problem;
    if (p->cin != 1 || p->cout != 1) return "a group has more than one channel";
    if (p->quantized && p->taps > MAX_EXACT_TAPS) return "8-bit sums of so many taps are not exact in f32";
    const char *reason = vxk_portable_declines(op);
    return reason ? reason : vxk_portable_offer(op, &scheme, (vxk_conv3d_choice){0}, p->taps, offers);
}

static void pack_weights(const vxk_conv3d_op *op, void *packed) {
    const vxk_conv3d_problem *p = &op->problem;
    float *to = packed;
    for (int64_t first = 0; first < p->groups; first += op->device->cpu.lanes)
        for (int64_t tap = 0; tap < p->taps; tap++)
            for (int64_t c = first; c < first + op->device->cpu.lanes; c++)
                *to++ = c < p->groups ? *vxk_conv3d_weights_at(p, &op->filter, c, tap, 0) : 0;
}

static void pack_taps(const vxk_conv3d_op *op, void *packed) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    for (int tap = 0; tap < a->terms; tap++)
        ((int *)packed)[tap] = (int)(vxk_tap_offset(a, tap) * a->staged_pitch);
}

static vxk_status prepare(vxk_conv3d_op *op) {
    vxk_block_scheme scheme = scheme_of(op);
    VXK_TRY(VXK_PORTABLE_KERNEL(op->device, "conv3d_depthwise", &vxk_portable_state_of(op)->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, op->problem.quantization.x_zero));
    return vxk_portable_pack(op, vxk_padded_outputs(op) * op->problem.taps, pack_weights, pack_taps);
}

const vxk_conv3d_algorithm vxk_conv3d_depthwise = {.name = "depthwise",
                                                   .state_size = sizeof(vxk_portable_state),
                                                   .propose = propose,
                                                   .prepare = prepare,
                                                   .run = vxk_portable_run};
