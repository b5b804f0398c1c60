// Fitting a job in its memory limit, by tiles and by strips of windows.
#include "base/error.h"
#include "segment/fit.h"
#include "segment/job.h"
#include <float.h>
#include <math.h>
#include <stdio.h>

#define MIB 0x1p20
// Without a limit, this share of the device's memory is aimed at, but not insisted on.
#define DEVICE_SHARE 0.75
// Of what tiles and strips compete for.
#define TILE_SHARE 0.75

static const vxk_device_info *device_of(const vxk_job *job) {
    return vxk_device_get_info(vxk_model_get_device(job->recipe.model));
}

// The plan with its input and output. Where the device has memory of its own, those exist twice. Infinite if
// a tensor is more than a buffer holds.
static vxk_status measure_pass(const vxk_job *job, double *bytes) {
    vxk_device *device = vxk_model_get_device(job->recipe.model);
    const vxk_network *network = vxk_job_network(job);
    vxk_plan_params params = vxk_job_plan_params(job);
    vxk_plan *plan = NULL;
    VXK_TRY(vxk_plan_estimate(device, network->graph, &network->output, 1, &params, &plan));
    const vxk_plan_info *info = vxk_plan_get_info(plan);
    *bytes = (double)(info->memory.peak - (device_of(job)->shares_host_memory ? info->memory.arguments : 0));
    if (info->largest_tensor > device_of(job)->max_allocation) *bytes = INFINITY;
    vxk_plan_destroy(plan);
    if (!vxk_job_reads_in_place(job)) *bytes += vxk_count_bytes(&network->x);
    if (!vxk_job_writes_in_place(job)) *bytes += vxk_count_bytes(&network->y);
    return VXK_OK;
}

static double count_voxels(const int64_t extents[3]) {
    return (double)extents[0] * (double)extents[1] * (double)extents[2];
}

// Shrinks the tile until a pass needs at most `most` bytes, or the tile is the smallest.
static vxk_status shrink_tile(vxk_job *job, double most, double *bytes) {
    vxk_reach reach;
    VXK_TRY(vxk_graph_reach(job->window.graph, job->window.input, job->window.output, &reach));
    while (*bytes > most) {
        double voxels = count_voxels(vxk_extents(&vxk_job_network(job)->x));
        double share = isinf(*bytes) ? 0.5 : fmin(most / *bytes, 0.98);
        vxk_tiling tiling = vxk_choose_tiling(&job->window, &reach, voxels * share);
        int64_t extents[3] = {tiling.axes[0].extent, tiling.axes[1].extent, tiling.axes[2].extent};
        if (count_voxels(extents) >= voxels) break;
        vxk_network tile = {0};
        vxk_status status = vxk_network_resize(&job->recipe, &job->window, extents, &tile);
        vxk_graph_destroy(status == VXK_OK ? job->tile.graph : tile.graph);
        VXK_TRY(status);
        job->tile = tile;
        job->tiling = tiling;
        VXK_TRY(measure_pass(job, bytes));
    }
    return VXK_OK;
}

static double blending_bytes(vxk_job *job, double most) {
    if (!job->blends) return 0;
    vxk_cut_strips(&job->windows, most);
    return vxk_blending_bytes(&job->windows);
}

static vxk_status refuse(const vxk_job *job, double limit, double held, const char *obstacle) {
    const char *advice = job->blends ? "a smaller --window needs less" : "--window may need less";
    if (held > limit / 2 && !job->params->argmax && job->result.shape[VXK_CHANNELS] > 1)
        advice = "--argmax needs less";
    bool has_advice = job->window.is_volume && (held < limit || !job->params->argmax);
    char cause[256];
    if (isinf(job->memory))
        snprintf(cause, sizeof cause, "a tensor is over the device's largest buffer of %.2f MiB",
                 (double)device_of(job)->max_allocation / MIB);
    else
        snprintf(cause, sizeof cause,
                 "the run needs %.2f MiB, over the memory limit of %.2f MiB (the scan, the result and the "
                 "program take %.2f MiB)",
                 job->memory / MIB, limit / MIB, held / MIB);
    return VXK_FAIL(VXK_ERROR_MEMORY, "%s%s%s%s%s", cause, has_advice ? "; " : "", has_advice ? advice : "",
                    *obstacle ? "; the model cannot run in tiles, since " : "", obstacle);
}

vxk_status vxk_job_fit_memory(vxk_job *job) {
    const vxk_model *model = job->recipe.model;
    double limit = (double)job->params->memory_limit, pass = 0;
    if (limit == 0) limit = DEVICE_SHARE * (double)device_of(job)->memory;
    double held = (double)job->params->memory_in_use + (double)vxk_model_get_info(model)->weight_bytes +
                  job->scan.bytes + vxk_count_bytes(&job->result);
    job->tiling = vxk_single_tile(&job->window);
    VXK_TRY(measure_pass(job, &pass));

    char obstacle[256] = "";
    double spare = limit - held - blending_bytes(job, 0), most = DBL_MAX;
    // Without a limit, the smallest tiles would only make a job slow that may well run as it is.
    if (pass > spare && (spare > 0 || job->params->memory_limit))
        most = fmax(limit - held - blending_bytes(job, INFINITY), spare * TILE_SHARE);
    if (pass > most) {
        vxk_status status = shrink_tile(job, most, &pass);
        if (status != VXK_ERROR_UNSUPPORTED) VXK_TRY(status);
        if (status != VXK_OK) snprintf(obstacle, sizeof obstacle, "%s", vxk_last_error());
    }
    job->memory = held + pass + blending_bytes(job, limit - held - pass);
    bool fits = job->params->memory_limit ? job->memory <= limit : isfinite(job->memory);
    return fits ? VXK_OK : refuse(job, limit, held, obstacle);
}
