// Running a plan's tasks, with progress and times.
#include "base/clock.h"
#include "base/text.h"
#include "device/call.h"
#include "graph/convolution.h"
#include "graph/plan.h"
#include "graph/volume.h"
#include "ops/norm/moments.h"
#include "tensor/tensor.h"
#include <stdio.h>

// Progress is at most this much work ahead of the device. Waiting more often would leave it idle.
#define MAX_QUEUED_WORK 5e10

typedef struct run {
    vxk_plan *plan;
    vxk_run_params params;
} run;

static vxk_status convolve(const vxk_task *task, const vxk_tensor *operands) {
    vxk_layout own = task->op.conv3d.layout;
    const vxk_tensor *next = operands + 1;
    vxk_conv3d_extras extras = {0};
    if (task->fusion.normalizes) extras.terms = *next++;
    if (task->fusion.adds) extras.residual = vxk_convolution_operand(next++, own, task->layout);
    vxk_tensor x = vxk_convolution_operand(operands, own, task->layout);
    vxk_tensor y = vxk_convolution_operand(next++, own, task->layout);
    if (task->fusion.measures) extras.moments = *next;
    return vxk_conv3d_run_fused(task->convolution, &x, &extras, &y);
}

static vxk_status run_operator(vxk_device *device, const vxk_task *task, const vxk_tensor *xs) {
    vxk_tensor y = xs[task->input_count];
    if (task->input_count > 1) return vxk_operator_run(device, &task->op, xs, task->input_count, &y, 1);
    vxk_tensor x = xs[0];
    vxk_widen_operands(&task->op, &x, 1);
    vxk_widen_operands(&task->op, &y, 1);
    return vxk_operator_run(device, &task->op, &x, 1, &y, 1);
}

static vxk_status run_task(vxk_device *device, const vxk_task *task, const vxk_tensor *operands) {
    switch (task->kind) {
    case VXK_NODE_COPY: return vxk_copy(device, operands, operands + 1);
    case VXK_NODE_MOMENTS: return vxk_moments(device, task->op.norm.layout, operands, operands + 1);
    case VXK_NODE_TERMS:
        return vxk_norm_terms(device, &task->op.norm, operands, operands + 1, operands + 2, operands + 3);
    default: return task->convolution ? convolve(task, operands) : run_operator(device, task, operands);
    }
}

static vxk_status report(const run *r, double done) {
    if (!r->params.progress || r->params.progress(r->params.user, done)) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_CANCELLED, "the run was cancelled");
}

static vxk_status run_tasks(vxk_device *device, const void *context, const vxk_tensor *inputs,
                            const vxk_tensor *outputs) {
    const run *r = context;
    vxk_plan *plan = r->plan;
    for (size_t i = 0; i < plan->operand_count; i++) {
        int argument = plan->operand_arguments[i], output = argument - (int)plan->info.input_count;
        if (argument >= 0) plan->operands[i] = output < 0 ? inputs[argument] : outputs[output];
    }
    double *seconds = r->params.layer_seconds, done = 0, queued = 0;
    if (seconds) VXK_TRY(vxk_device_finish(device));
    for (size_t i = 0; i < plan->info.layer_count; i++) {
        const vxk_task *task = &plan->tasks[i];
        VXK_TRY(report(r, done > 0 ? done / plan->work : 0));
        double start = seconds ? vxk_now() : 0;
        vxk_status status = run_task(device, task, &plan->operands[task->first]);
        VXK_TRY(plan->layers[i].name[0] ? vxk_blame(plan->layers[i].name, status) : status);
        done += task->work;
        queued += task->work;
        if (seconds || (r->params.progress && queued > MAX_QUEUED_WORK)) {
            VXK_TRY(vxk_device_finish(device));
            queued = 0;
        }
        if (seconds) seconds[i] += vxk_now() - start;
    }
    return VXK_OK;
}

static vxk_status check_tensors(const vxk_tensor *given, const vxk_tensor *expected, size_t count,
                                const char *kind) {
    VXK_REQUIRE(given || count == 0, "the %ss are NULL", kind);
    for (size_t i = 0; i < count; i++) {
        char role[32];
        snprintf(role, sizeof role, count > 1 ? "%s %zu" : "%s", kind, i);
        VXK_TRY(vxk_check_matches(&given[i], &expected[i], role));
    }
    return VXK_OK;
}

vxk_status vxk_plan_run(vxk_plan *plan, const vxk_tensor *inputs, const vxk_tensor *outputs,
                        const vxk_run_params *params) {
    VXK_REQUIRE(plan, "the plan is NULL");
    VXK_REQUIRE(plan->runs, "the plan is only an estimate, and cannot run");
    const vxk_plan_info *info = &plan->info;
    VXK_TRY(check_tensors(inputs, info->inputs, info->input_count, "input"));
    VXK_TRY(check_tensors(outputs, info->outputs, info->output_count, "output"));
    run r = {plan, params ? *params : (vxk_run_params){0}};
    VXK_TRY(vxk_call(plan->device, run_tasks, &r, inputs, info->input_count, outputs, info->output_count));
    return report(&r, 1);
}
