// The rows that run a convolution of any parameters as one implicit matrix product.
#include "ops/conv3d/gpu/gemm.h"
#include "ops/conv3d/gpu/rows.h"

typedef struct implicit_state {
    vxk_gemm gemm;
    const vxk_kernel *finish;
    vxk_buffer *terms;
} implicit_state;

static const vxk_conv3d_algorithm *const rows[VXK_GEMM_KINDS] = {
    [VXK_GEMM_DIRECT] = &vxk_conv3d_gpu_direct,
    [VXK_GEMM_IMAGE] = &vxk_conv3d_gpu_image,
    [VXK_GEMM_TILED] = &vxk_conv3d_gpu_tiled,
    [VXK_GEMM_TENSOR] = &vxk_conv3d_gpu_tensor,
};

static const char *propose(const vxk_conv3d_op *op, vxk_conv3d_offers *offers, vxk_gemm_kind kind) {
    const vxk_conv3d_problem *p = &op->problem;
    vxk_gemm_plans plans;
    const char *reason = vxk_gemm_list(op->device, p, kind, &plans);
    for (const vxk_gemm_plan *plan = plans.items; plan < plans.items + plans.count; plan++) {
        const vxk_gemm_shape *s = &plan->shape;
        vxk_conv3d_offer(
            offers,
            (vxk_conv3d_choice){.settings = {s->voxels, s->channels, s->group, s->load, plan->parts},
                                .run_cost = vxk_gemm_seconds(op->device, p, plan, vxk_gpu_tensor_bytes(p)),
                                .setup_cost = vxk_gpu_packing_seconds(p)});
    }
    return reason;
}

static vxk_status prepare(vxk_conv3d_op *op) {
    const vxk_conv3d_problem *p = &op->problem;
    implicit_state *state = op->state;
    vxk_gemm *gemm = &state->gemm;
    vxk_gemm_kind kind = 0;
    while (rows[kind] != op->choice.algorithm) kind++;
    gemm->plan = vxk_gemm_plan_of(kind, op->choice.settings, op->choice.settings[VXK_GEMM_SHAPE_SETTINGS]);
    VXK_TRY(vxk_gemm_prepare(op));

    vxk_gemm_sizes s = gemm->sizes;
    int64_t slab = vxk_gpu_slab_slots(op->device, s.slots, op->choice.run_cost,
                                      gemm->plan.parts * p->groups * s.pitch / 4, gemm->plan.shape.voxels);
    gemm->args.slab.count = vxk_min(slab, s.slots);
    if (gemm->args.raw) {
        op->info.workspace =
            (size_t)(gemm->plan.parts * p->groups * gemm->args.slab.count * s.pitch) * sizeof(float);
        VXK_TRY(vxk_gpu_finish_kernel(op, &state->finish));
    }
    return vxk_conv3d_pack_epilogue(op, gemm->input_offset, &gemm->args.epilogue, &state->terms);
}

static vxk_status run_slab(const vxk_conv3d_op *op, const conv_args *args, vxk_gpu_buffers b) {
    const implicit_state *state = op->state;
    vxk_device *device = op->device;
    vxk_gpu_buffers product = {b.x, args->raw ? &device->workspace : b.y, b.residual};
    VXK_TRY(vxk_gemm_launch(device, &state->gemm, args, state->terms, product));
    return args->raw ? vxk_gpu_finish(device, state->finish, state->terms, b, args) : VXK_OK;
}

static vxk_status run(const vxk_conv3d_op *op, const vxk_conv3d_operands *operands) {
    return vxk_gpu_run_slabs(op, ((const implicit_state *)op->state)->gemm.args, run_slab, operands);
}

#define DEFINE_ROW(row, kind)                                                                                \
    static const char *propose_##row(const vxk_conv3d_op *op, vxk_conv3d_offers *offers) {                   \
        return propose(op, offers, kind);                                                                    \
    }                                                                                                        \
    const vxk_conv3d_algorithm vxk_conv3d_##row = {                                                          \
        .name = #row,                                                                                        \
        .setting_names = {"voxels", "channels", "group", "load", "parts"},                                   \
        .state_size = sizeof(implicit_state),                                                                \
        .propose = propose_##row,                                                                            \
        .prepare = prepare,                                                                                  \
        .run = run}

DEFINE_ROW(gpu_direct, VXK_GEMM_DIRECT);
DEFINE_ROW(gpu_image, VXK_GEMM_IMAGE);
DEFINE_ROW(gpu_tiled, VXK_GEMM_TILED);
DEFINE_ROW(gpu_tensor, VXK_GEMM_TENSOR);
