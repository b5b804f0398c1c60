// The GPU row for groups of one input channel.
#include "ops/conv3d/gpu/launch.h"
#include "ops/conv3d/gpu/paths.h"
#include "ops/conv3d/gpu/rows.h"

typedef struct depthwise_state {
    conv_args args;
    const vxk_kernel *kernel;
    vxk_buffer *weights, *terms;
} depthwise_state;

static double estimate(const vxk_conv3d_op *op) {
    enum { LOAD_CLOCKS = 6, START_CLOCKS = 250 };
    const vxk_conv3d_problem *p = &op->problem;
    const vxk_conv3d_axis *across = &p->axes[2];
    int64_t sliding = across->stride == across->dilation ? across->kernel / SLIDING_TAPS : 0;
    int64_t loads =
        across->kernel * (DEPTHWISE_VOXELS + 1) - sliding * (SLIDING_TAPS - 1) * (DEPTHWISE_VOXELS - 1);
    int64_t clocks = p->axes[0].kernel * p->axes[1].kernel * loads * LOAD_CLOCKS + p->taps * DEPTHWISE_VOXELS;
    double items =
        (double)vxk_gpu_slots(p, DEPTHWISE_VOXELS) / DEPTHWISE_VOXELS * (double)(p->groups * p->cout);
    return vxk_gpu_seconds(op->device, items, (double)(clocks + START_CLOCKS), vxk_gpu_tensor_bytes(p));
}

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {
    if (vxk_gpu_required(op->device)) return vxk_gpu_required(op->device);
    if (op->problem.cin != 1) return "it needs groups of one input channel";
    for (int group = VXK_GPU_GROUP; group <= 4 * VXK_GPU_GROUP; group *= 2)
        vxk_conv3d_offer(offers, (vxk_conv3d_choice){.settings = {group},
                                                     .run_cost = estimate(op),
                                                     .setup_cost = vxk_gpu_packing_seconds(&op->problem)});
    return NULL;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    const vxk_conv3d_problem *p = &op->problem;
    depthwise_state *state = op->state;
    state->args = vxk_gpu_describe(p, DEPTHWISE_VOXELS);
    state->args.slab.count =
        vxk_gpu_slab_slots(op->device, vxk_gpu_slots(p, DEPTHWISE_VOXELS), op->choice.run_cost,
                           vxk_ceil_div(p->groups * p->cout, DEPTHWISE_VOXELS), DEPTHWISE_VOXELS);
    VXK_TRY(vxk_gpu_kernel(op, "gpu/conv3d_depthwise.cl", "conv3d_depthwise", &state->kernel, "%s",
                           vxk_path_defines(vxk_path_for_values(op->device, p->dtype))));
    VXK_TRY(vxk_gpu_pack_filter(op, &state->weights));
    return vxk_conv3d_pack_epilogue(op, 0, &state->args.epilogue, &state->terms);
}

static vxk_status run_slab(const vxk_conv3d_op *op, const conv_args *args, vxk_gpu_buffers b) {
    const depthwise_state *state = op->state;
    int64_t items = (int64_t)(args->slab.count / DEPTHWISE_VOXELS) * args->groups * args->cout;
    return vxk_gpu_launch(op->device, state->kernel,
                          (vxk_buffer *[]){b.x, state->weights, state->terms, b.y, b.residual, NULL}, args,
                          items, op->choice.settings[0]);
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    return vxk_gpu_run_slabs(op, ((const depthwise_state *)op->state)->args, run_slab, operands);
}

const vxk_conv3d_algorithm vxk_conv3d_gpu_depthwise = {.name = "gpu_depthwise",
                                                       .setting_names = {"group"},
                                                       .state_size = sizeof(depthwise_state),
                                                       .propose = propose,
                                                       .prepare = prepare,
                                                       .run = run};
