// The result's grid. An output of another size than the input is taken to have the same centre.
#include "base/error.h"
#include "base/numbers.h"
#include "io/array.h"
#include "io/geometry.h"
#include "segment/job.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

// How many of the input's voxels lie between two of the output's, or 0 if that cannot be told.
static double find_step(int64_t in, int64_t out, const vxk_axis_reach *reach) {
    // Strides that round add or lose a few voxels, but not at both ends alike.
    if (reach && reach->alignment == reach->advance && in != out && llabs(in - out) < reach->alignment)
        return 0;
    if (reach) return (double)reach->alignment / (double)reach->advance;
    if (out % in == 0) return (double)in / (double)out;
    int64_t stride = llround((double)in / (double)out);
    return stride > 1 && llabs(in - stride * out) < stride ? (double)stride : 0;
}

static vxk_status lay_axis(vxk_job *job, int axis, const vxk_axis_reach *reach) {
    const vxk_network *window = &job->window;
    int64_t in = vxk_extents(&window->x)[axis], out = vxk_extents(&window->y)[axis],
            extent = job->scan.extents[axis];
    double step = find_step(in, out, reach);
    VXK_REQUIRE(!job->blends || fabs(step * (double)out - (double)in) < step,
                "--window needs outputs that cover their window, but the model makes %s of %s",
                VXK_TRIPLE(vxk_extents(&window->y)), VXK_TRIPLE(vxk_extents(&window->x)));
    VXK_REQUIRE(step > 0 || (!job->scan.geometry.nifti_version && extent == in),
                "the model makes %s of %s, and where that lies on the scan is not known; %s",
                VXK_TRIPLE(vxk_extents(&window->y)), VXK_TRIPLE(vxk_extents(&window->x)),
                job->params->fits ? "use .npy without --fit"
                                  : "--fit may pad it to a size at which it is, else use .npy");
    if (job->blends || step == 0) step = (double)in / (double)out;
    int64_t all = job->size[axis] * out / in;
    // Where the first output begins, from where the scan begins.
    double edge = (job->blends ? 0 : ((double)in - (double)out * step) / 2) - (double)job->scan.origin[axis];
    int64_t first = 0, end = all;
    if (job->size[axis] > extent) {
        first = vxk_min(vxk_max(llrint(-edge / step), 0), all - 1);
        end = vxk_max(vxk_min(llrint(((double)extent - edge) / step), all), first + 1);
    }
    job->grid[axis] = (vxk_grid_axis){first, end - first, edge + ((double)first + 0.5) * step - 0.5, step};
    job->result.shape[VXK_DEPTH + axis] = end - first;
    return VXK_OK;
}

vxk_status vxk_job_lay_result(vxk_job *job) {
    const vxk_network *window = &job->window;
    job->result = window->y;
    if (!window->is_volume) return VXK_OK;
    VXK_REQUIRE(vxk_count_bytes(&window->y) > 0, "the model's output of %s is empty",
                vxk_format_extents(window->y.shape, 5).text);
    if (job->blends && job->params->argmax) {
        vxk_argmax_params labels;
        VXK_TRY(vxk_label_params(VXK_CHANNELS, window->y.shape[VXK_CHANNELS], &labels));
        job->result.dtype = labels.dtype;
        job->result.shape[VXK_CHANNELS] = 1;
    }
    vxk_reach reach;
    vxk_status status = vxk_graph_reach(window->graph, window->input, window->output, &reach);
    if (status != VXK_ERROR_UNSUPPORTED) VXK_TRY(status);
    for (int axis = 0; axis < 3; axis++)
        VXK_TRY(lay_axis(job, axis, status == VXK_OK ? &reach.axes[axis] : NULL));
    return VXK_OK;
}

static vxk_geometry geometry_of(const vxk_job *job) {
    vxk_geometry geometry = job->scan.geometry;
    for (int axis = 0; axis < 3; axis++) {
        const vxk_grid_axis *grid = &job->grid[axis];
        double last_centre = grid->first_centre + (double)(grid->count - 1) * grid->step;
        double origin = job->scan.turn.flips[axis] ? (double)(job->scan.extents[axis] - 1) - last_centre
                                                   : grid->first_centre;
        vxk_geometry_resample(&geometry, job->scan.turn.axes[axis], origin, grid->step);
    }
    return geometry;
}

// The result leaves out the axes that the scan or the model left out.
static void drop_unit_axes(const vxk_job *job, vxk_tensor *result) {
    const vxk_scan *scan = &job->scan;
    bool is_nifti = scan->geometry.nifti_version != 0;
    bool drops_batch = is_nifti ? scan->batch == 1 : scan->rank < 5 || job->window.is_squeezed;
    bool drops_channels =
        job->result.shape[VXK_CHANNELS] == 1 &&
        (is_nifti ? drops_batch : scan->rank == 3 || job->params->argmax || !job->window.has_channels);
    int channels = scan->layout == VXK_NCDHW ? VXK_CHANNELS : 4;
    vxk_tensor full = *result;
    memset(result->shape, 0, sizeof result->shape);
    result->rank = 0;
    for (int axis = 0; axis < 5; axis++)
        if (!(axis == VXK_BATCH && drops_batch) && !(axis == channels && drops_channels))
            result->shape[result->rank++] = full.shape[axis];
}

vxk_status vxk_job_create_result(const vxk_job *job, vxk_array *result, vxk_patch *turned) {
    vxk_tensor like = job->result;
    if (!job->window.is_volume) return vxk_array_create(&like, result);
    for (int axis = 0; axis < 3; axis++) {
        like.shape[VXK_DEPTH + job->scan.turn.axes[axis]] = job->grid[axis].count;
        turned->origin[axis] = job->grid[axis].first;
    }
    if (job->scan.layout == VXK_NDHWC) like = vxk_permute(&like, 5, (int[]){0, 2, 3, 4, 1});
    VXK_TRY(vxk_array_create(&like, result));
    VXK_TRY(vxk_view_part(result, job->scan.layout, &turned->view));
    turned->view = vxk_turn_view(&job->scan.turn, &turned->view);
    result->geometry = geometry_of(job);
    drop_unit_axes(job, &result->tensor);
    return VXK_OK;
}
