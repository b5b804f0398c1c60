// The row for kernels/portable/conv3d_depthwise.cl.
#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/portable.h"
#include "ops/conv3d/cpu/rows.h"
#include <math.h>
#include <string.h>

// A float holds every whole number up to 2^24.
static bool sums_are_exact(const vxk_conv3d_op *op) {
    const vxk_conv3d_problem *p = &op->problem;
    for (int64_t channel = 0; channel < p->groups; channel++) {
        double magnitude = 0;
        for (int64_t tap = 0; tap < p->taps; tap++)
            magnitude += fabsf(*vxk_conv3d_weights_at(p, &op->filter, channel, tap, 0));
        if (magnitude * UINT8_MAX > 0x1p24) return false;
    }
    return true;
}

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    const block_axis *depth = &a->axes[0], *height = &a->axes[1], *width = &a->axes[2];
    a->staged_pitch = a->sums_pitch = a->slice;
    a->padding = op->problem.quantization.x_zero;
    a->skipping_axes = op->filter.finite && a->padding == 0 ? 2 : 0;
    // Strides come with each run, so there has to be room to stage whatever the layout.
    double staged = (vxk_staged_voxels(a) + cpu->lanes) * a->slice;
    vxk_add_row_scratch(op, a, (width->span + 2.0 * cpu->lanes) * a->slice);
    a->scratch.staged = vxk_add_scratch(a, staged);
    a->scratch.rows = vxk_add_scratch(a, 4.0 * DEPTHWISE_HEIGHT * (double)op->problem.taps);
    a->scratch.sums = vxk_add_scratch(a, ((double)DEPTHWISE_HEIGHT * width->block + cpu->lanes) * a->slice);

    // What is read in place arrives while the sums are made, and only a window's planes need stay in the
    // cache.
    bool in_place =
        op->problem.layout == VXK_NDHWC && a->cin >= cpu->lanes && width->taps <= 3 && !a->normalizes;
    double footprint = in_place ? staged * depth->taps / depth->span : staged;
    double misses = vxk_miss_rate(cpu, footprint * sizeof(float)) * staged / cpu->lanes;
    double moving = (double)depth->span * height->span *
                        vxk_input_row_cycles(op, a, (int)vxk_min(a->slice, a->cin), false) +
                    (double)depth->block * height->block * vxk_output_row_cycles(op, a, false) + 8 * misses;

    return (in_place ? 0.5 : 1) * moving +
           vxk_block_voxels(a) * a->slice / cpu->lanes * (5 + 0.65 * (double)op->problem.taps);
}

static vxk_block_scheme scheme_of(const vxk_conv3d_op *op) {
    return (vxk_block_scheme){.tiles = {1, DEPTHWISE_HEIGHT, DEPTHWISE_WIDTH(op->device->cpu.registers)},
                              .depthwise = true,
                              .sliced = true,
                              .lay_out = lay_out};
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    vxk_block_scheme scheme = scheme_of(op);
    const vxk_conv3d_problem *p = &op->problem;
    if (p->cin != 1 || p->cout != 1) return "a group has more than one channel";
    if (p->quantized && !sums_are_exact(op)) return "8-bit sums of so many taps are not exact in f32";
    const char *reason = vxk_portable_declines(op);
    return reason ? reason : vxk_portable_offer(op, &scheme, (vxk_conv3d_choice){0}, 0, offers);
}

static void pack_weights(const vxk_conv3d_op *op, void *packed) {
    size_t count = (size_t)vxk_conv3d_weight_count(&op->problem);
    memcpy(packed, op->filter.weights, count * sizeof(float));
    memset((float *)packed + count, 0, op->device->cpu.lanes * sizeof(float));
}

static vxk_status prepare(vxk_conv3d_op *op) {
    vxk_block_scheme scheme = scheme_of(op);
    VXK_TRY(VXK_PORTABLE_KERNEL(op->device, "conv3d_depthwise", &vxk_portable_state_of(op)->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, op->problem.quantization.x_zero));
    return vxk_portable_pack(op, vxk_conv3d_weight_count(&op->problem) + op->device->cpu.lanes, pack_weights,
                             NULL);
}

const vxk_conv3d_algorithm vxk_conv3d_depthwise = {.name = "depthwise",
                                                   .state_size = sizeof(vxk_portable_state),
                                                   .fuses_norms = true,
                                                   .propose = propose,
                                                   .prepare = prepare,
                                                   .run = vxk_portable_run};
