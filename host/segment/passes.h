// Running the model over a window of the scan: in one pass, or in one for each tile.
#ifndef VXK_SEGMENT_PASSES_H
#define VXK_SEGMENT_PASSES_H

#include "segment/tiles.h"

typedef struct vxk_passes {
    const vxk_scan *scan;
    vxk_device *host;
    vxk_plan *plan;
    vxk_tiling tiling;
    vxk_array x, y; // of one pass; without data where the plan uses the scan or the destination in place
    vxk_run_params run;
    size_t done, count;
} vxk_passes;

// One run of the plan, which counts towards the progress. `start` is where its input lies around the scan.
vxk_status vxk_run_pass(vxk_passes *passes, const int64_t start[3], const vxk_tensor *y);

// Fills `destination`, whose origin counts from the first output of the window at `start`.
vxk_status vxk_run_window(vxk_passes *passes, const int64_t start[3], const vxk_patch *destination);

size_t vxk_count_passes(const vxk_tiling *tiling, const vxk_patch *destination);

#endif
