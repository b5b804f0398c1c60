#include "segment/segmenter.h"

#include "base/memory.h"
#include "base/text.h"
#include "segment/blend.h"
#include "segment/job.h"
#include <stdlib.h>
#include <string.h>

#define DEFAULT_OVERLAP 0.25

static vxk_status find_output(const vxk_model_info *info, const char *name, size_t *index) {
    char names[256] = "";
    for (*index = 0; *index < info->output_count; ++*index) {
        if (!name || strcmp(name, info->outputs[*index].name) == 0) return VXK_OK;
        vxk_append(names, sizeof names, "%s'%s'", *index ? ", " : "", info->outputs[*index].name);
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "the model has no output '%.60s', only %s", name ? name : "", names);
}

static vxk_status resolve_params(vxk_segmenter *s) {
    vxk_segment_params *p = &s->params;
    VXK_REQUIRE((unsigned)p->normalization <= VXK_NORMALIZE_ZSCORE, "the normalization %d is unknown",
                (int)p->normalization);
    for (int axis = 0; axis < 3; axis++)
        VXK_REQUIRE(p->window[axis] >= 0 && p->window[axis] <= INT32_MAX && !p->window[axis] == !p->window[0],
                    "a window needs three extents from 1 to %d", INT32_MAX);
    VXK_REQUIRE(p->overlap == VXK_NO_OVERLAP || (p->overlap >= 0 && p->overlap < 1),
                "the overlap is %g; it must be at least 0 and below 1", p->overlap);
    if (p->overlap <= 0) p->overlap = p->overlap == 0 ? DEFAULT_OVERLAP : 0;
    if (p->orientation) {
        VXK_TRY(vxk_orientation_parse(p->orientation, &s->orientation));
        p->orientation = s->orientation.letters;
    }
    if (!p->memory_limit) p->memory_limit = vxk_model_get_params(s->recipe.model)->plan.memory_limit;
    const vxk_model_info *info = vxk_model_get_info(s->recipe.model);
    VXK_REQUIRE(info->input_count > 0, "the model has no input");
    s->recipe.layout = vxk_layout_of_model(info);
    VXK_TRY(find_output(info, p->output_name, &s->recipe.output));
    p->output_name = NULL;
    return VXK_OK;
}

static vxk_status find_host(vxk_segmenter *s) {
    s->host = vxk_model_get_device(s->recipe.model);
    if (vxk_device_get_info(s->host)->kind == VXK_DEVICE_HOST) return VXK_OK;
    VXK_TRY(vxk_device_open(&(vxk_device_params){.name = "host", .cache_dir = ""}, &s->own_host));
    s->host = s->own_host;
    return VXK_OK;
}

vxk_status vxk_segmenter_create(vxk_model *model, const vxk_segment_params *params,
                                vxk_segmenter **segmenter) {
    VXK_REQUIRE(segmenter, "the place for the segmenter is NULL");
    *segmenter = NULL;
    VXK_REQUIRE(model && vxk_model_get_device(model), "a segmenter needs a model on a device");
    vxk_segmenter *s = vxk_calloc(1, sizeof *s);
    if (!s) return VXK_ERROR_MEMORY;
    s->recipe.model = model;
    if (params) s->params = *params;
    vxk_status status = resolve_params(s);
    if (status == VXK_OK) status = find_host(s);
    if (status == VXK_OK)
        *segmenter = s;
    else
        vxk_segmenter_destroy(s);
    return status;
}

void vxk_segmenter_destroy(vxk_segmenter *segmenter) {
    if (!segmenter) return;
    vxk_plan_destroy(segmenter->plan);
    vxk_device_destroy(segmenter->own_host);
    free(segmenter->layer_seconds);
    free(segmenter);
}

const vxk_segment_report *vxk_segmenter_get_report(const vxk_segmenter *segmenter) {
    return segmenter ? &segmenter->report : NULL;
}

static void drop_plan(vxk_segmenter *s) {
    s->report = (vxk_segment_report){0};
    vxk_plan_destroy(s->plan);
    s->plan = NULL;
}

void vxk_segmenter_make_room(vxk_segmenter *segmenter) {
    if (segmenter->params.memory_limit) drop_plan(segmenter);
}

vxk_status vxk_segmenter_begin(vxk_segmenter *segmenter, const vxk_plan_info *info, vxk_run_params *run) {
    free(segmenter->layer_seconds);
    segmenter->layer_seconds =
        segmenter->params.profiles ? vxk_calloc((int64_t)info->layer_count, sizeof(double)) : NULL;
    if (segmenter->params.profiles && !segmenter->layer_seconds) return VXK_ERROR_MEMORY;
    segmenter->report = (vxk_segment_report){.pass_count = 1,
                                             .memory = info->memory.peak,
                                             .plan = info,
                                             .layer_seconds = segmenter->layer_seconds};
    *run = (vxk_run_params){segmenter->params.progress, segmenter->params.user, segmenter->layer_seconds};
    return VXK_OK;
}

static bool is_like(const vxk_tensor *a, const vxk_tensor *b) {
    return a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

static vxk_status prepare_plan(vxk_segmenter *s, const vxk_job *job) {
    const vxk_network *network = vxk_job_network(job);
    const vxk_plan_info *kept = s->plan ? vxk_plan_get_info(s->plan) : NULL;
    if (kept && is_like(kept->inputs, &network->x) && is_like(kept->outputs, &network->y)) return VXK_OK;
    drop_plan(s);
    vxk_plan_params params = vxk_job_plan_params(job);
    return vxk_plan_create(vxk_model_get_device(s->recipe.model), network->graph, &network->output, 1,
                           &params, &s->plan);
}

static void describe_job(const vxk_job *job, const vxk_passes *passes, vxk_segment_report *report) {
    memcpy(report->axes, job->scan.axes, sizeof report->axes);
    memcpy(report->size, job->size, sizeof report->size);
    memcpy(report->piece, vxk_extents(&vxk_job_network(job)->x), sizeof report->piece);
    report->is_volume = job->window.is_volume;
    report->pass_count = passes->done;
    report->memory = (uint64_t)job->memory;
    for (int64_t i = 0; i < job->scan.batch * job->scan.channel_count; i++)
        report->nonfinite_count += job->scan.channels[i].statistics.nonfinite_count;
}

static vxk_status fill_result(const vxk_job *job, vxk_passes *passes, vxk_array *result) {
    static const int64_t start[3] = {0};
    const vxk_network *network = vxk_job_network(job);
    vxk_patch turned;
    VXK_TRY(vxk_job_create_result(job, result, &turned));
    if (!vxk_job_reads_in_place(job)) VXK_TRY(vxk_array_create(&network->x, &passes->x));
    if (!vxk_job_writes_in_place(job)) VXK_TRY(vxk_array_create(&network->y, &passes->y));
    if (!network->is_volume) return vxk_run_pass(passes, start, &result->tensor);
    if (!job->blends) {
        passes->count = vxk_count_passes(&job->tiling, &turned);
        return vxk_run_window(passes, start, &turned);
    }
    passes->count = vxk_count_windows(&job->windows) *
                    vxk_count_passes(&job->tiling, &(vxk_patch){.view = job->window.y});
    return vxk_blend_windows(&job->windows, passes, &turned);
}

static vxk_status run_volume(vxk_segmenter *s, const vxk_array *parts, size_t count, vxk_array *result) {
    vxk_job job = {.params = &s->params, .recipe = s->recipe};
    vxk_status status = vxk_job_open(&job, s->host, parts, count);
    if (status == VXK_OK) status = prepare_plan(s, &job);
    vxk_passes passes = {
        .scan = &job.scan, .host = s->host, .plan = s->plan, .tiling = job.tiling, .count = 1};
    if (status == VXK_OK) status = vxk_segmenter_begin(s, vxk_plan_get_info(s->plan), &passes.run);
    if (status == VXK_OK) status = fill_result(&job, &passes, result);
    if (status == VXK_OK) describe_job(&job, &passes, &s->report);
    vxk_array_free(&passes.x);
    vxk_array_free(&passes.y);
    vxk_job_close(&job);
    if (status != VXK_OK || !s->params.progress || s->params.progress(s->params.user, 1)) return status;
    return VXK_FAIL(VXK_ERROR_CANCELLED, "the run was cancelled");
}

// Several inputs of rank 5 may also be a volume and its weights.
static bool takes_one_volume(const vxk_model_info *info, const vxk_array *parts, size_t count) {
    for (size_t i = 0; i < info->input_count; i++) {
        int rank = info->inputs[i].rank;
        if (rank != 5 && (rank >= 0 || (parts->tensor.rank != 5 && !parts->geometry.nifti_version)))
            return false;
    }
    for (size_t i = 1; count == info->input_count && i < count; i++)
        if (parts->tensor.rank == 5 && !parts->geometry.nifti_version &&
            !vxk_same_extents(vxk_extents(&parts->tensor), vxk_extents(&parts[i].tensor)))
            return false;
    return true;
}

vxk_status vxk_segmenter_run(vxk_segmenter *segmenter, const vxk_array *parts, size_t count,
                             vxk_array *result) {
    VXK_REQUIRE(result, "the place for the result is NULL");
    vxk_array made = {0};
    vxk_status status = VXK_OK;
    if (!segmenter || !parts || count == 0)
        status = VXK_FAIL(VXK_ERROR_ARGUMENT, "there is no segmenter or no scan");
    else if (takes_one_volume(vxk_model_get_info(segmenter->recipe.model), parts, count))
        status = run_volume(segmenter, parts, count, &made);
    else
        status = vxk_segmenter_run_plain(segmenter, parts, count, &made);
    if (status != VXK_OK) vxk_array_free(&made);
    *result = made;
    return status;
}
