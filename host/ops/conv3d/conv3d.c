// The public conv3d functions: resolve, choose, prepare, run.
#include "base/memory.h"
#include "device/call.h"
#include "ops/conv3d/reference.h"
#include "ops/conv3d/select.h"
#include "tensor/tensor.h"
#include <stdlib.h>

static vxk_status blame(vxk_status status) { return vxk_blame("conv3d", status); }

vxk_status vxk_conv3d_output(const vxk_conv3d_params *params, const vxk_tensor *x, vxk_tensor *y) {
    VXK_REQUIRE(y, "conv3d: the place for the output's description is NULL");
    vxk_conv3d_problem problem;
    VXK_TRY(blame(vxk_conv3d_resolve(params, x, &problem)));
    *y = vxk_conv3d_output_of(&problem);
    return VXK_OK;
}

static void release_preparation(vxk_conv3d_op *op) {
    while (op->buffer_count > 0) vxk_buffer_destroy(op->buffers[--op->buffer_count]);
    free(op->state);
    op->state = NULL;
    op->info.weights = op->info.workspace = 0;
}

void vxk_conv3d_destroy(vxk_conv3d_op *op) {
    if (!op) return;
    release_preparation(op);
    vxk_conv3d_filter_free(&op->filter);
    vxk_device_destroy(op->device);
    free(op);
}

// An operator as far as its problem and its filter. The caller destroys it, after a failure too.
static vxk_status begin(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                        vxk_conv3d_op **begun) {
    VXK_TRY(vxk_device_check(device));
    vxk_conv3d_op *op = *begun = vxk_calloc(1, sizeof *op);
    if (!op) return VXK_ERROR_MEMORY;
    vxk_device_retain(device);
    op->device = device;
    VXK_TRY(vxk_conv3d_resolve(params, x, &op->problem));
    vxk_conv3d_format(&op->problem, op->info.problem, sizeof op->info.problem);
    return vxk_conv3d_filter_load(params, &op->problem, device->info.kind == VXK_DEVICE_REFERENCE,
                                  &op->filter);
}

static vxk_status prepare(vxk_conv3d_op *op, const vxk_conv3d_choice *choice) {
    op->choice = *choice;
    vxk_conv3d_format_choice(choice, op->info.algorithm, sizeof op->info.algorithm);
    op->state = vxk_calloc((int64_t)choice->algorithm->state_size, 1);
    if (!op->state) return VXK_ERROR_MEMORY;
    VXK_TRY(choice->algorithm->prepare(op));
    return vxk_device_reserve(op->device, op->info.workspace);
}

// An algorithm that fails to prepare gives way to the next one; its other settings would likely fail too.
static vxk_status prepare_best(vxk_conv3d_op *op, vxk_conv3d_ranking ranking) {
    for (;;) {
        vxk_status status = prepare(op, &ranking.choices[0]);
        if (status != VXK_ERROR_BUILD && status != VXK_ERROR_UNSUPPORTED) return status;
        release_preparation(op);
        size_t kept = 0;
        for (size_t i = 1; i < ranking.count; i++)
            if (status == VXK_ERROR_UNSUPPORTED || ranking.choices[i].algorithm != op->choice.algorithm)
                ranking.choices[kept++] = ranking.choices[i];
        ranking.count = kept;
        if (kept == 0) return status;
        vxk_log(&op->device->logger, VXK_LOG_WARNING, "%s gives way to %s: %s", op->info.algorithm,
                ranking.choices[0].algorithm->name, vxk_last_error());
    }
}

static vxk_status choose_and_prepare(vxk_conv3d_op *op, const char *forced, bool runs_once) {
    if (vxk_conv3d_voxels(&op->problem) == 0) return VXK_OK;
    VXK_TRY(vxk_device_enter(op->device));
    vxk_conv3d_ranking ranking = {0};
    vxk_status status = vxk_conv3d_rank(op, forced, runs_once, &ranking);
    if (status == VXK_OK && !forced) vxk_conv3d_prefer_tuned(op, ranking);
    if (status == VXK_OK) status = prepare_best(op, ranking);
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

vxk_status vxk_conv3d_create(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                             vxk_conv3d_op **op) {
    VXK_REQUIRE(op, "conv3d: the place for the operator is NULL");
    *op = NULL;
    vxk_status status = begin(device, params, x, op);
    if (status == VXK_OK) status = choose_and_prepare(*op, params->algorithm, false);
    if (status == VXK_OK) return VXK_OK;
    vxk_conv3d_destroy(*op);
    *op = NULL;
    return blame(status);
}

static vxk_status run_algorithm(vxk_device *device, const void *context, const vxk_tensor *x,
                                const vxk_tensor *y) {
    const vxk_conv3d_op *op = context;
    if (x->buffer) return op->choice.algorithm->run(op, x, y);
    // An empty input whose padding has outputs: kernels read none of it, but need some buffer.
    vxk_tensor empty = {.dtype = x->dtype, .buffer = &device->tickets};
    return op->choice.algorithm->run(op, &empty, y);
}

static vxk_status check_tensors(const vxk_conv3d_problem *problem, const vxk_tensor *x, const vxk_tensor *y) {
    vxk_tensor input = vxk_conv3d_input_of(problem), output = vxk_conv3d_output_of(problem);
    VXK_TRY(vxk_check_matches(x, &input, "input"));
    return vxk_check_matches(y, &output, "output");
}

vxk_status vxk_conv3d_run(vxk_conv3d_op *op, const vxk_tensor *x, const vxk_tensor *y) {
    VXK_REQUIRE(op, "conv3d: the operator is NULL");
    VXK_TRY(blame(check_tensors(&op->problem, x, y)));
    return blame(vxk_call(op->device, run_algorithm, op, x, 1, y, 1));
}

vxk_status vxk_conv3d(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                      const vxk_tensor *y) {
    vxk_conv3d_op *op = NULL;
    vxk_status status = begin(device, params, x, &op);
    if (status == VXK_OK) status = check_tensors(&op->problem, x, y);
    if (status == VXK_OK) status = choose_and_prepare(op, params->algorithm, true);
    if (status == VXK_OK) status = vxk_call(device, run_algorithm, op, x, 1, y, 1);
    vxk_conv3d_destroy(op);
    return blame(status);
}

const vxk_conv3d_info *vxk_conv3d_get_info(const vxk_conv3d_op *op) { return op ? &op->info : NULL; }

vxk_status vxk_conv3d_candidates(vxk_device *device, const vxk_conv3d_params *params, const vxk_tensor *x,
                                 vxk_conv3d_candidate *candidates, size_t capacity, size_t *count) {
    VXK_REQUIRE(count && (candidates || capacity == 0), "conv3d: the place for the candidates is NULL");
    vxk_conv3d_op *op = NULL;
    vxk_conv3d_ranking ranking = {0};
    vxk_status status = begin(device, params, x, &op);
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
