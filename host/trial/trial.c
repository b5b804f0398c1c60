#include "trial/trial.h"

#include "base/memory.h"
#include "device/device.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include "trial/bounds.h"
#include "trial/timing.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static vxk_status set_up(vxk_trial *trial, const char *text, const vxk_trial_params *params) {
    vxk_problem *problem = &trial->problem;
    VXK_TRY(vxk_problem_parse(text, params, problem));
    vxk_problem_describe(problem, &trial->info);
    if (trial->info.bytes > (double)trial->device->info.memory)
        return VXK_FAIL(VXK_ERROR_MEMORY, "%s needs %.3g bytes, and %s has %.3g", trial->info.problem,
                        trial->info.bytes, trial->device->info.name, (double)trial->device->info.memory);
    VXK_TRY(vxk_tensors_create_mixed(trial->device, problem->xs, problem->distinct_inputs, problem->x_count,
                                     &trial->xs));
    VXK_TRY(vxk_tensors_create(trial->device, &problem->y, problem->y_count, &trial->ys));
    VXK_TRY(vxk_data_create(problem, &trial->data));
    for (size_t i = 0; i < trial->xs.count; i++)
        VXK_TRY(vxk_buffer_write(trial->xs.items[i].buffer, 0, vxk_dense_bytes(&trial->xs.items[i]),
                                 trial->data.xs.items[i].data));
    return VXK_OK;
}

vxk_status vxk_trial_create(vxk_device *device, const char *problem, const vxk_trial_params *params,
                            vxk_trial **trial) {
    VXK_REQUIRE(trial, "the place for the trial is NULL");
    *trial = NULL;
    VXK_TRY(vxk_device_check(device));
    vxk_trial *created = vxk_calloc(1, sizeof *created);
    if (!created) return VXK_ERROR_MEMORY;
    vxk_device_retain(device);
    created->device = device;
    vxk_status status = set_up(created, problem, params);
    if (status == VXK_OK)
        *trial = created;
    else
        vxk_trial_destroy(created);
    return status;
}

void vxk_trial_destroy(vxk_trial *trial) {
    if (!trial) return;
    free(trial->candidates);
    vxk_tensors_free(&trial->xs);
    vxk_tensors_free(&trial->ys);
    vxk_data_free(&trial->data);
    vxk_device_destroy(trial->device);
    free(trial);
}

const vxk_trial_info *vxk_trial_get_info(const vxk_trial *trial) { return trial ? &trial->info : NULL; }

static vxk_status list_candidates(vxk_trial *trial) {
    const vxk_problem *p = &trial->problem;
    size_t count = 0;
    VXK_TRY(vxk_conv3d_candidates(trial->device, &p->op.conv3d, p->xs, NULL, 0, &count));
    vxk_conv3d_candidate *list = vxk_calloc((int64_t)count, sizeof *list);
    if (!list) return VXK_ERROR_MEMORY;
    size_t listed = 0;
    vxk_status status = vxk_conv3d_candidates(trial->device, &p->op.conv3d, p->xs, list, count, &listed);
    if (status != VXK_OK) {
        free(list);
        return status;
    }
    trial->candidates = list;
    trial->candidate_count = listed < count ? listed : count;
    return VXK_OK;
}

vxk_status vxk_trial_candidates(vxk_trial *trial, const vxk_conv3d_candidate **candidates, size_t *count) {
    VXK_REQUIRE(trial && candidates && count, "the trial or the place for its candidates is NULL");
    if (!trial->candidates && trial->info.kind == VXK_OPERATOR_CONV3D) VXK_TRY(list_candidates(trial));
    *candidates = trial->candidates;
    *count = trial->candidate_count;
    return VXK_OK;
}

bool vxk_leads_its_algorithm(const vxk_conv3d_candidate *candidates, size_t index) {
    const char *name = candidates[index].algorithm;
    size_t length = strcspn(name, ",");
    for (size_t i = 0; i < index; i++)
        if (strncmp(candidates[i].algorithm, name, length + 1) == 0) return false;
    return true;
}

static vxk_status run_once(void *context) {
    const vxk_trial *t = context;
    if (t->conv)
        VXK_TRY(vxk_conv3d_run(t->conv, t->xs.items, t->ys.items));
    else
        VXK_TRY(
            vxk_operator_run(t->device, &t->problem.op, t->xs.items, t->xs.count, t->ys.items, t->ys.count));
    return vxk_device_finish(t->device);
}

static double bound_of(const vxk_problem *p) {
    return vxk_operator_bound(&p->op, p->xs, p->distinct_inputs, p->y.dtype);
}

// Sets every output bit to the opposite of what is expected, so that an element left unwritten shows.
static vxk_status poison_outputs(const vxk_trial *trial) {
    size_t size = vxk_dense_bytes(&trial->problem.y);
    for (size_t i = 0; i < trial->ys.count; i++) {
        const unsigned char *expected = trial->data.expected.items[i].data;
        void *mapped = NULL;
        VXK_TRY(vxk_buffer_map(trial->ys.items[i].buffer, &mapped));
        unsigned char *bytes = mapped;
        if (vxk_is_float(trial->problem.y.dtype) && bound_of(&trial->problem) > 0)
            memset(bytes, 0xff, size); // NaNs, which no bound forgives
        else
            for (size_t at = 0; at < size; at++) bytes[at] = (unsigned char)~expected[at];
        VXK_TRY(vxk_buffer_unmap(trial->ys.items[i].buffer));
    }
    return vxk_device_finish(trial->device);
}

static vxk_status check_outputs(const vxk_trial *trial, vxk_difference *difference) {
    double bound = bound_of(&trial->problem);
    for (size_t i = 0; i < trial->ys.count; i++) {
        vxk_tensor actual = trial->problem.y;
        VXK_TRY(vxk_buffer_map(trial->ys.items[i].buffer, &actual.data));
        vxk_status status = vxk_compare(&actual, &trial->data.expected.items[i], bound, difference);
        VXK_TRY(vxk_buffer_unmap(trial->ys.items[i].buffer));
        VXK_TRY(status);
    }
    return vxk_device_finish(trial->device);
}

static vxk_status prepare(vxk_trial *trial, const char *algorithm, vxk_trial_result *result) {
    if (trial->info.kind != VXK_OPERATOR_CONV3D) {
        bool plain = trial->device->info.kind == VXK_DEVICE_REFERENCE;
        snprintf(result->algorithm, sizeof result->algorithm, "%s",
                 plain ? "reference" : vxk_operator_name(trial->info.kind));
        return VXK_OK;
    }
    vxk_conv3d_params params = trial->problem.op.conv3d;
    if (algorithm) params.algorithm = algorithm;
    snprintf(result->algorithm, sizeof result->algorithm, "%s", params.algorithm ? params.algorithm : "");
    VXK_TRY(vxk_conv3d_create(trial->device, &params, trial->problem.xs, &trial->conv));
    const vxk_conv3d_info *info = vxk_conv3d_get_info(trial->conv);
    snprintf(result->algorithm, sizeof result->algorithm, "%s", info->algorithm);
    result->workspace = info->workspace;
    return VXK_OK;
}

static vxk_status measure(vxk_trial *trial, const vxk_trial_run_params *params, vxk_trial_result *result) {
    if (params->verify) {
        VXK_TRY(vxk_data_expect(&trial->problem, &trial->data));
        VXK_TRY(poison_outputs(trial));
    }
    double start = vxk_now();
    VXK_TRY(prepare(trial, params->algorithm, result));
    VXK_TRY(run_once(trial));
    result->first_call = vxk_now() - start;
    if (params->verify) VXK_TRY(check_outputs(trial, &result->difference));
    if (!(params->seconds > 0)) return VXK_OK;
    vxk_timing timing;
    VXK_TRY(vxk_time(run_once, trial, params->seconds, &timing));
    result->best = timing.best;
    result->median = timing.median;
    result->runs = timing.runs;
    return VXK_OK;
}

vxk_status vxk_trial_run(vxk_trial *trial, const vxk_trial_run_params *params, vxk_trial_result *result) {
    VXK_REQUIRE(trial && result, "the trial or the place for its result is NULL");
    *result = (vxk_trial_result){0};
    vxk_status status = measure(trial, params ? params : &(vxk_trial_run_params){0}, result);
    vxk_conv3d_destroy(trial->conv);
    trial->conv = NULL;
    return status;
}

void vxk_report_case(vxk_case outcome, vxk_case_callback report, void *user) {
    char message[1024];
    snprintf(message, sizeof message, "%s", outcome.status == VXK_OK ? "" : vxk_last_error());
    outcome.message = message;
    if (report) report(user, &outcome);
}

vxk_case vxk_trial_run_case(vxk_trial *trial, const vxk_trial_run_params *params, vxk_case_callback report,
                            void *user) {
    vxk_case outcome = {.problem = trial->info.problem};
    outcome.status = vxk_trial_run(trial, params, &outcome.result);
    vxk_report_case(outcome, report, user);
    return outcome;
}
