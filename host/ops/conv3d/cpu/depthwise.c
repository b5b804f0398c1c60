// The row for kernels/portable/conv3d_depthwise.cl.
#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/cpu/rows.h"
#include "ops/conv3d/cpu/strips.h"

enum { STRIP_TILES = 4, FIRST_CACHE = 32 << 10 };

// A float holds every whole number up to 2^24.
enum { MAX_EXACT_TAPS = (1 << 24) / (UINT8_MAX * UINT8_MAX) };

static double lay_out(const vxk_conv3d_op *op, conv3d_args *a) {
    const vxk_cpu *cpu = &op->device->cpu;
    a->staged_pitch = a->slice;
    a->terms = a->pass = (int)op->problem.taps;
    a->strip = STRIP_TILES * TILE_ROWS(cpu->registers);
    a->padding = op->problem.quantization.x_zero;
    // Every multiply-add loads a vector, so the rows under one row of windows should stay in the first cache.
    double rows = (double)a->axes[0].taps * a->axes[1].taps * a->axes[2].span * a->slice * sizeof(float);
    double per_vector = 3 + a->terms * (rows > FIRST_CACHE ? 0.8 : 0.6);
    return vxk_lay_out_strips(op, a, (int)vxk_min(a->slice, a->cin), sizeof(float)) +
           vxk_block_voxels(a) * a->slice / cpu->lanes * per_vector;
}

static const vxk_block_scheme scheme = {
    .tiles = {1, 1, 1}, .depthwise = true, .sliced = true, .lay_out = lay_out};

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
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
        ((int *)packed)[tap] = (int)(vxk_tap_offset(a, tap) * a->staged_pitch * (int)sizeof(float));
}

static vxk_status prepare(vxk_conv3d_op *op) {
    VXK_TRY(VXK_PORTABLE_KERNEL(op->device, "conv3d_depthwise", &vxk_portable_state_of(op)->kernel));
    VXK_TRY(vxk_portable_plan(op, &scheme, op->problem.quantization.x_zero));
    return vxk_portable_pack(op, vxk_padded_outputs(op) * op->problem.taps, pack_weights, pack_taps);
}

const vxk_conv3d_algorithm vxk_conv3d_depthwise = {.name = "depthwise",
                                                   .state_size = sizeof(vxk_portable_state),
                                                   .propose = propose,
                                                   .prepare = prepare,
                                                   .run = vxk_portable_run};
