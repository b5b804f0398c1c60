// The public conv3d functions: resolve, choose, prepare, run.
#include "base/memory.h"
#include "base/numbers.h"
#include "device/call.h"
#include "ops/conv3d/phases.h"
#include "ops/conv3d/prepare.h"
#include "ops/conv3d/reference.h"
#include "tensor/tensor.h"
#include <stdlib.h>

static const vxk_conv3d_extras no_extras;

static vxk_status blame(vxk_status status) { return vxk_blame("conv3d", status); }

vxk_status vxk_conv3d_output(const vxk_conv3d_params *params, const vxk_tensor *x, vxk_tensor *y) {
    VXK_REQUIRE(y, "conv3d: the place for the output's description is NULL");
    vxk_conv3d_problem problem;
    VXK_TRY(blame(vxk_conv3d_resolve(params, x, &problem)));
    *y = vxk_conv3d_output_of(&problem);
    return VXK_OK;
}

void vxk_conv3d_destroy(vxk_conv3d_op *op) {
    if (!op) return;
    vxk_conv3d_release(op);
    vxk_conv3d_filter_free(&op->filter);
    vxk_device_destroy(op->device);
    free(op);
}

// An operator as far as its problem and its filter. The caller destroys it, after a failure too.
static vxk_status begin(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                        bool estimates, vxk_conv3d_op **begun) {
    VXK_TRY(vxk_device_check(device));
    vxk_conv3d_op *op = *begun = vxk_calloc(1, sizeof *op);
    if (!op) return VXK_ERROR_MEMORY;
    vxk_device_retain(device);
    op->device = device;
    op->estimates = estimates;
    VXK_TRY(vxk_conv3d_resolve(params, x, &op->problem));
    vxk_conv3d_format(&op->problem, op->info.problem, sizeof op->info.problem);
    vxk_filter_use use = device->info.kind == VXK_DEVICE_REFERENCE ? VXK_FILTER_KEPT : VXK_FILTER_PACKED;
    return vxk_conv3d_filter_load(params, &op->problem, estimates ? VXK_FILTER_MEASURED : use, &op->filter);
}

static vxk_status choose_and_prepare(vxk_conv3d_op *op, const char *forced, bool runs_once) {
    if (vxk_conv3d_voxels(&op->problem) == 0) return VXK_OK;
    VXK_TRY(vxk_device_enter(op->device));
    vxk_conv3d_ranking ranking = {0};
    vxk_status status = vxk_conv3d_rank(op, forced, runs_once, &ranking);
    if (status == VXK_OK && !forced) vxk_conv3d_prefer_tuned(op, ranking);
    if (status == VXK_OK) status = vxk_conv3d_prepare(op, ranking);
    vxk_device_leave(op->device);
    free(ranking.choices);
    VXK_TRY(status);
    vxk_log(&op->device->logger, VXK_LOG_INFO, "%s: %s (%s)", op->info.problem, op->info.algorithm,
            forced             ? "forced"
            : op->choice.tuned ? "tuned"
                               : "lowest estimated cost");
    if (op->choice.algorithm != &vxk_conv3d_reference) vxk_conv3d_filter_free(&op->filter);
    return VXK_OK;
}

static vxk_conv3d_fusion possible_fusion(const vxk_device *device, const vxk_conv3d_problem *problem) {
    bool floats = problem->dtype == VXK_F32 || problem->dtype == VXK_F16;
    // Phases with gaps between them write over a first pass of the bias.
    bool writes_once = floats && !vxk_conv3d_has_gaps(problem), on_cpu = device->family == VXK_FAMILY_CPU;
    return (vxk_conv3d_fusion){
        .normalizes = writes_once && on_cpu, .adds = writes_once, .measures = writes_once && on_cpu};
}

vxk_conv3d_fusion vxk_conv3d_possible_fusion(const vxk_device *device, const vxk_conv3d_params *params,
                                             vxk_dtype dtype) {
    vxk_conv3d_problem problem = {.dtype = dtype, .transposed = params->transposed};
    const int64_t *kernel = params->weights->shape + (params->weights_layout == VXK_OIDHW ? 2 : 0);
    for (int i = 0; i < 3; i++)
        problem.axes[i] = (vxk_conv3d_axis){.kernel = kernel[i],
                                            .stride = vxk_max(params->stride[i], 1),
                                            .dilation = vxk_max(params->dilation[i], 1)};
    return possible_fusion(device, &problem);
}

static vxk_status take_fusion(vxk_conv3d_op *op, const vxk_conv3d_fusion *fusion) {
    vxk_conv3d_fusion possible = possible_fusion(op->device, &op->problem);
    op->fusion = *fusion;
    op->in_network = true;
    if (fusion->normalizes <= possible.normalizes && fusion->adds <= possible.adds &&
        fusion->measures <= possible.measures)
        return VXK_OK;
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s cannot have this fusion on %s", op->info.problem,
                    op->device->info.name);
}

vxk_status vxk_conv3d_create_fused(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                                   const vxk_conv3d_fusion *fusion, bool estimates, vxk_conv3d_op **op) {
    VXK_REQUIRE(op, "conv3d: the place for the operator is NULL");
    *op = NULL;
    vxk_status status = begin(device, params, x, estimates, op);
    if (status == VXK_OK && fusion) status = take_fusion(*op, fusion);
    if (status == VXK_OK) status = choose_and_prepare(*op, params->algorithm, false);
    if (status == VXK_OK) return VXK_OK;
    vxk_conv3d_destroy(*op);
    *op = NULL;
    return blame(status);
}

vxk_status vxk_conv3d_create(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                             vxk_conv3d_op **op) {
    return vxk_conv3d_create_fused(device, params, x, NULL, false, op);
}

int64_t vxk_conv3d_moment_parts(const vxk_conv3d_op *op) { return op->moment_parts; }

// Inputs come as x, the terms and the residual, and outputs as y and the moments, less those that the fusion
// does not ask for.
static vxk_status launch(vxk_device *device, const void *context, const vxk_tensor *inputs,
                         const vxk_tensor *outputs) {
    const vxk_conv3d_op *op = context;
    // Kernels need some buffer for what they do not touch, such as an empty input whose padding has outputs.
    vxk_tensor absent = {.dtype = op->problem.dtype, .buffer = &device->tickets};
    vxk_conv3d_operands operands = {inputs->buffer ? *inputs : absent, *outputs, {absent, absent, absent}};
    if (op->fusion.normalizes) operands.extras.terms = *++inputs;
    if (op->fusion.adds) operands.extras.residual = *++inputs;
    if (op->fusion.measures) operands.extras.moments = outputs[1];
    return vxk_conv3d_launch(op, operands);
}

static vxk_status call(const vxk_conv3d_op *op, const vxk_tensor *x, const vxk_conv3d_extras *extras,
                       const vxk_tensor *y) {
    vxk_tensor inputs[3] = {*x}, outputs[2] = {*y};
    size_t input_count = 1, output_count = 1;
    if (op->fusion.normalizes) inputs[input_count++] = extras->terms;
    size_t first_shared = input_count;
    if (op->fusion.adds) inputs[input_count++] = extras->residual;
    if (op->fusion.measures) outputs[output_count++] = extras->moments;
    return vxk_call_in_place(op->device, launch, op, inputs, input_count, first_shared, outputs,
                             output_count);
}

static vxk_status check_tensors(const vxk_conv3d_op *op, const vxk_tensor *x, const vxk_conv3d_extras *extras,
                                const vxk_tensor *y) {
    const vxk_conv3d_problem *p = &op->problem;
    vxk_tensor input = vxk_conv3d_input_of(p), output = vxk_conv3d_output_of(p);
    vxk_tensor terms = {.rank = 3, .shape = {p->batch, 3, p->groups * p->cin}};
    vxk_tensor moments = {.rank = 4, .shape = {p->batch, op->moment_parts, 3, p->groups * p->cout}};
    VXK_TRY(vxk_check_matches(x, &input, "input"));
    if (op->fusion.normalizes) VXK_TRY(vxk_check_matches(&extras->terms, &terms, "terms"));
    if (op->fusion.adds) VXK_TRY(vxk_check_matches(&extras->residual, &output, "residual"));
    if (op->fusion.measures) VXK_TRY(vxk_check_matches(&extras->moments, &moments, "moments"));
    return vxk_check_matches(y, &output, "output");
}

vxk_status vxk_conv3d_run_fused(vxk_conv3d_op *op, const vxk_tensor *x, const vxk_conv3d_extras *extras,
                                const vxk_tensor *y) {
    VXK_REQUIRE(op, "conv3d: the operator is NULL");
    VXK_REQUIRE(!op->estimates, "conv3d: the operator is only an estimate");
    VXK_TRY(blame(check_tensors(op, x, extras, y)));
    return blame(call(op, x, extras, y));
}

vxk_status vxk_conv3d_run(vxk_conv3d_op *op, const vxk_tensor *x, const vxk_tensor *y) {
    return vxk_conv3d_run_fused(op, x, &no_extras, y);
}

vxk_status vxk_conv3d(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                      const vxk_tensor *y) {
    vxk_conv3d_op *op = NULL;
    vxk_status status = begin(device, params, x, false, &op);
    if (status == VXK_OK) status = check_tensors(op, x, &no_extras, y);
    if (status == VXK_OK) status = choose_and_prepare(op, params->algorithm, true);
    if (status == VXK_OK) status = call(op, x, &no_extras, y);
    vxk_conv3d_destroy(op);
    return blame(status);
}

const vxk_conv3d_info *vxk_conv3d_get_info(const vxk_conv3d_op *op) { return op ? &op->info : NULL; }

vxk_status vxk_conv3d_candidates(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                                 vxk_conv3d_candidate *candidates, size_t capacity, size_t *count) {
    VXK_REQUIRE(count && (candidates || capacity == 0), "conv3d: the place for the candidates is NULL");
    vxk_conv3d_op *op = NULL;
    vxk_conv3d_ranking ranking = {0};
    vxk_status status = begin(device, params, x, true, &op);
    if (status == VXK_OK && vxk_conv3d_voxels(&op->problem) > 0 &&
        (status = vxk_device_enter(device)) == VXK_OK) {
        status = vxk_conv3d_rank(op, params->algorithm, false, &ranking);
        vxk_device_leave(device);
    }
    *count = ranking.count;
    for (size_t i = 0; i < ranking.count && i < capacity; i++) {
        vxk_conv3d_format_choice(&ranking.choices[i], candidates[i].algorithm,
                                 sizeof candidates[i].algorithm);
        candidates[i].cost = ranking.choices[i].run_cost;
    }
    free(ranking.choices);
    vxk_conv3d_destroy(op);
    return blame(status);
}
