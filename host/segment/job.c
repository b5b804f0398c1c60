#include "segment/job.h"

#include "base/error.h"
#include "base/numbers.h"
#include "segment/fit.h"
#include "tensor/element.h"

static vxk_status choose_size(vxk_job *job) {
    const int64_t *window = job->params->window, *scan = job->scan.extents;
    if (!window[0]) return vxk_choose_size(&job->recipe, &job->scan, job->params->fits, job->size);
    for (int axis = 0; axis < 3; axis++) job->size[axis] = vxk_max(scan[axis], window[axis]);
    job->blends = !vxk_same_extents(job->size, window);
    // Labels cannot be blended, so the argmax waits for the sums.
    if (job->blends) job->recipe.argmax = false;
    job->recipe.widens = job->recipe.widens || job->blends;
    return vxk_check_window(&job->recipe, window);
}

static vxk_status lay_windows(vxk_job *job) {
    const vxk_tensor *scores = &job->window.y;
    VXK_REQUIRE(job->window.is_volume, "--window blends volumes, but the model's output is %s",
                vxk_format_extents(scores->shape, scores->rank).text);
    VXK_REQUIRE(scores->dtype == VXK_F32, "--window blends scores, but the model's output is %s",
                vxk_dtype_name(scores->dtype));
    job->windows =
        vxk_lay_windows(job->size, job->params->window, job->params->overlap, scores, job->params->argmax);
    return VXK_OK;
}

vxk_status vxk_job_open(vxk_job *job, vxk_device *host, const vxk_array *parts, size_t count) {
    vxk_scan *scan = &job->scan;
    VXK_TRY(vxk_scan_open(parts, count, job->params, job->recipe.layout, scan));
    VXK_TRY(vxk_scan_measure(scan, host));
    job->recipe.batch = scan->batch;
    job->recipe.channels = scan->channel_count;
    job->recipe.argmax = job->params->argmax;
    job->recipe.widens = scan->geometry.nifti_version != 0;
    VXK_TRY(vxk_check_inputs(&job->recipe, scan));
    VXK_TRY(choose_size(job));
    for (int axis = 0; axis < 3; axis++) scan->origin[axis] = (job->size[axis] - scan->extents[axis]) / 2;
    VXK_TRY(vxk_network_build(&job->recipe, job->blends ? job->params->window : job->size, &job->window));
    if (job->blends) VXK_TRY(lay_windows(job));
    VXK_TRY(vxk_job_lay_result(job));
    return vxk_job_fit_memory(job);
}

void vxk_job_close(vxk_job *job) {
    vxk_scan_close(&job->scan);
    vxk_graph_destroy(job->window.graph);
    vxk_graph_destroy(job->tile.graph);
}

bool vxk_job_reads_in_place(const vxk_job *job) {
    return job->scan.ready.data && vxk_same_extents(job->scan.extents, job->size) &&
           vxk_same_extents(job->size, vxk_extents(&vxk_job_network(job)->x));
}

bool vxk_job_writes_in_place(const vxk_job *job) {
    if (job->tile.graph) return false;
    return job->blends || !job->window.is_volume ||
           (vxk_turn_is_none(&job->scan.turn) &&
            vxk_same_extents(vxk_extents(&job->result), vxk_extents(&job->window.y)));
}

vxk_plan_params vxk_job_plan_params(const vxk_job *job) {
    vxk_plan_params params = vxk_model_get_params(job->recipe.model)->plan;
    params.memory_limit = 0;
    return params;
}
