// One scan's way through the model. job.c decides its steps, budget.c fits them in the memory, and result.c
// puts the output back on the scan's grid.
#ifndef VXK_SEGMENT_JOB_H
#define VXK_SEGMENT_JOB_H

#include "segment/tiles.h"
#include "segment/windows.h"

// Along one turned axis, the output voxel n lies at first_centre + n * step, counted in the scan's voxels.
typedef struct vxk_grid_axis {
    int64_t first, count; // the model's outputs that the result keeps
    double first_centre, step;
} vxk_grid_axis;

typedef struct vxk_job {
    const vxk_segment_params *params;
    vxk_recipe recipe;
    vxk_scan scan;
    int64_t size[3];    // of the scan with the zeros around it
    vxk_network window; // over all of that, unless windows slide
    bool blends;
    vxk_windows windows;

    vxk_grid_axis grid[3];
    vxk_tensor result; // its type and shape, turned

    vxk_tiling tiling;
    vxk_network tile; // without a graph if the window is one tile
    double memory;
} vxk_job;

// Decides everything, and allocates nothing large. The job needs closing even after a failure.
vxk_status vxk_job_open(vxk_job *job, vxk_device *host, const vxk_array *parts, size_t count);
void vxk_job_close(vxk_job *job);

static inline const vxk_network *vxk_job_network(const vxk_job *job) {
    return job->tile.graph ? &job->tile : &job->window;
}

// Whether the plan can use the scan as its input, and as its output the result or the window's sums.
bool vxk_job_reads_in_place(const vxk_job *job);
bool vxk_job_writes_in_place(const vxk_job *job);

// The model's own, without its memory limit.
vxk_plan_params vxk_job_plan_params(const vxk_job *job);

// Sets `grid` and `result`.
vxk_status vxk_job_lay_result(vxk_job *job);

// `turned` is the result among the model's outputs.
vxk_status vxk_job_create_result(const vxk_job *job, vxk_array *result, vxk_patch *turned);

// Sets `tiling`, `tile`, `memory` and the strips.
vxk_status vxk_job_fit_memory(vxk_job *job);

#endif
