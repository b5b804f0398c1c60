#include "ops/conv3d/cpu/portable.h"

#include "base/numbers.h"
#include "ops/conv3d/cpu/cost.h"
#include "ops/conv3d/phases.h"
#include "ops/conv3d/winograd.h"
#include "tensor/tensor.h"
#include <math.h>
#include <string.h>

const char *vxk_portable_declines(const vxk_conv3d_op *op) {
    return op->device->family == VXK_FAMILY_CPU ? NULL : "it is shaped for CPUs";
}

const char *vxk_portable_winograd_declines(const vxk_conv3d_op *op) {
    if (op->problem.quantized) return "8-bit sums have to be exact";
    if (!op->filter.finite) return "a weight is not finite";
    return vxk_portable_declines(op);
}

const char *vxk_portable_offer(const vxk_conv3d_op *op, const vxk_block_scheme *scheme,
                               vxk_conv3d_choice choice, int64_t points, vxk_conv3d_offers *offers) {
    const vxk_conv3d_problem *p = &op->problem;
    bool transformed = scheme->transformed;
    // Where the width is transformed, the height is too, and alike.
    for (int i = 0; transformed && i < 2; i++)
        if (scheme->tiles[i] > 1 &&
            !vxk_winograd_is_accurate(p, scheme->tiles[i] + (int)p->axes[i].kernel - 1))
            return "under a clamp, its error could exceed the bound";
    conv3d_args args;
    choice.run_cost = vxk_plan_blocks(op, scheme, 1, &args);
    if (choice.run_cost == INFINITY)
        return "no blocks fit the workspace, or there would be over 2^30 of them";
    // A saving of less than a launch is not worth the direct sum's exactness on small whole numbers.
    if (transformed) choice.run_cost += 20e-6;
    double pairs = (double)(p->groups * p->cin * p->cout);
    choice.setup_cost = (2e-9 * (double)points + 0.6e-9 * (double)p->taps) * pairs;
    if (op->in_network) choice.run_cost += vxk_resident_seconds((double)(points + p->taps) * pairs);
    vxk_conv3d_offer(offers, choice);
    return NULL;
}

vxk_status vxk_portable_plan(vxk_conv3d_op *op, const vxk_block_scheme *scheme, int input_offset) {
    vxk_portable_state *state = op->state;
    conv3d_args *a = &state->args;
    if (vxk_plan_blocks(op, scheme, op->device->info.compute_units, a) == INFINITY)
        vxk_plan_blocks(op, scheme, 1, a);
    // Beside its input, so large an output would not stay in the cache for its next reader anyway.
    int64_t outputs = vxk_conv3d_voxels(op->joined ? op->joined : &op->problem) * a->groups * a->cout;
    a->streaming = vxk_cpu_streams(&op->device->cpu, outputs * (int64_t)sizeof(float));
    vxk_tensor input = vxk_conv3d_input_of(&op->problem);
    a->looks_ahead = vxk_dense_bytes(&input) >= op->device->cpu.shared_cache / 4;
    a->input_activation = vxk_conv3d_activation_args(&op->fusion.input_activation);
    op->moment_parts = a->tasks / (op->problem.batch * a->groups * a->slices);
    op->info.workspace = (size_t)(a->scratch.size * a->workers) * sizeof(float);
    vxk_log(&op->device->logger, VXK_LOG_DEBUG,
            "%d tasks of %dx%dx%d voxels and %d channels, in strips of %d", a->tasks, a->axes[0].block,
            a->axes[1].block, a->axes[2].block, a->slice, a->strip);
    return vxk_conv3d_pack_epilogue(op, input_offset, &a->epilogue, &state->terms);
}

// The staged voxels from the first of a window to a tap of `part`, which starts `shift` voxels into it.
static int64_t tap_offset(const conv3d_args *a, const vxk_conv3d_problem *part, const int64_t shift[3],
                          int64_t tap) {
    int64_t offset = 0, pitch = 1;
    for (int i = 2; i >= 0; pitch *= a->axes[i--].span) {
        offset += (shift[i] + tap % part->axes[i].kernel * a->axes[i].tap_pitch) * pitch;
        tap /= part->axes[i].kernel;
    }
    return offset;
}

static void pack_tap_table(const vxk_conv3d_op *op, void *packed) {
    const vxk_portable_state *state = op->state;
    const conv3d_args *a = &state->args;
    int *table = packed, count = 0;
    vxk_conv3d_phase first = {.problem = op->problem};
    if (op->joined) first = vxk_conv3d_joined_phase(op->joined, 0);
    for (int i = 0; i < count_joined(a->axes); i++) {
        vxk_conv3d_phase phase = i ? vxk_conv3d_joined_phase(op->joined, i) : first;
        int64_t shift[3];
        for (int axis = 0; axis < 3; axis++) shift[axis] = phase.origin[axis] - first.origin[axis];
        for (int64_t tap = 0; tap < phase.problem.taps && count < a->terms; tap++)
            count += state->list_terms(op, tap, tap_offset(a, &phase.problem, shift, tap), table + count);
        table[a->terms + i] = count;
    }
}

vxk_status vxk_portable_pack(vxk_conv3d_op *op, int64_t floats, vxk_conv3d_packer pack_weights,
                             vxk_term_lister list_terms) {
    vxk_portable_state *state = op->state;
    VXK_TRY(vxk_conv3d_pack(op, floats * (int64_t)sizeof(float), pack_weights, &state->weights));
    state->taps = state->weights;
    state->list_terms = list_terms;
    int64_t entries = (int64_t)state->args.terms + count_joined(state->args.axes);
    return list_terms ? vxk_conv3d_pack(op, entries * (int64_t)sizeof(int), pack_tap_table, &state->taps)
                      : VXK_OK;
}

vxk_status vxk_portable_pack_transformed(vxk_conv3d_op *op, int64_t floats, vxk_conv3d_packer pack_weights,
                                         vxk_term_lister list_terms) {
    vxk_portable_state_of(op)->args.plain_weights = floats;
    vxk_portable_state_of(op)->args.unscale = 1 / vxk_winograd_overflow_scale(&op->filter);
    return vxk_portable_pack(op, floats + vxk_padded_outputs(op) * op->problem.taps * op->problem.cin,
                             pack_weights, list_terms);
}

float *vxk_portable_pack_term(const vxk_conv3d_op *op, const vxk_panel *panel, int64_t tap, int64_t channel,
                              float *to) {
    int64_t count = vxk_min(panel->width, op->problem.cout - panel->first);
    memcpy(to, vxk_conv3d_weights_at(&op->problem, &op->filter, panel->group, tap, channel) + panel->first,
           (size_t)count * sizeof *to);
    memset(to + count, 0, (size_t)(panel->width - count) * sizeof *to);
    return to + panel->width;
}

void vxk_portable_pack_plain(const vxk_conv3d_op *op, void *packed) {
    const vxk_conv3d_problem *p = &op->problem;
    float *to = (float *)packed + vxk_portable_state_of(op)->args.plain_weights;
    for (vxk_panel vector = {.width = op->device->cpu.lanes}; vector.group < p->groups; vector.group++)
        for (vector.first = 0; vector.first < p->cout; vector.first += vector.width)
            for (int64_t c = 0; c < p->cin; c++)
                for (int64_t tap = 0; tap < p->taps; tap++)
                    to = vxk_portable_pack_term(op, &vector, tap, c, to);
}

vxk_status vxk_portable_run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    const vxk_portable_state *state = op->state;
    const vxk_conv3d_extras *extras = &operands->extras;
    vxk_device *device = op->device;
    conv3d_args args = state->args;
    args.x = vxk_conv3d_view(op, &operands->x);
    args.y = vxk_conv3d_view(op, &operands->y);
    args.residual = vxk_conv3d_view(op, &extras->residual);
    args.norm_at = extras->terms.offset / (int64_t)sizeof(float);
    args.moments_at = extras->moments.offset / (int64_t)sizeof(float);
    args.moments_batch = extras->moments.strides[0];
    vxk_buffer *buffers[] = {
        operands->x.buffer, operands->y.buffer,   state->weights,          state->terms,
        state->taps,        extras->terms.buffer, extras->residual.buffer, extras->moments.buffer,
        &device->workspace, &device->tickets};
    vxk_launch launch = {.kernel = state->kernel,
                         .buffers = buffers,
                         .buffer_count = VXK_COUNT(buffers),
                         .args = &args,
                         .args_size = sizeof args};
    return vxk_device_launch_workers(device, launch, args.workers);
}

bool vxk_next_panel(const vxk_conv3d_op *op, vxk_panel *panel) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    const vxk_cpu *cpu = &op->device->cpu;
    int64_t outputs = vxk_round_up(a->cout, cpu->lanes);
    panel->first += panel->width;
    if (panel->first == outputs) *panel = (vxk_panel){.group = panel->group + 1};
    panel->slice_first = panel->first / a->slice * a->slice;
    panel->slice_width = vxk_min(a->slice, outputs - panel->slice_first);
    int remaining = (int)(panel->slice_first + panel->slice_width - panel->first) / cpu->lanes;
    panel->width = (int64_t)panel_width(remaining, TILE_VECTORS(cpu->registers)) * cpu->lanes;
    return panel->group < a->groups;
}

int64_t vxk_padded_outputs(const vxk_conv3d_op *op) {
    const conv3d_args *a = &vxk_portable_state_of(op)->args;
    return a->groups * vxk_round_up(a->cout, op->device->cpu.lanes);
}
