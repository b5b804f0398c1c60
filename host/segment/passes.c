#include "segment/passes.h"

#include "base/error.h"
#include <math.h>

// Stays below 1, which tells the caller that the whole result is there.
static bool report_progress(void *user, double done) {
    const vxk_passes *passes = user;
    double share = ((double)passes->done + done) / (double)passes->count;
    return passes->run.progress(passes->run.user, fmin(share, nextafter(1, 0)));
}

vxk_status vxk_run_pass(vxk_passes *passes, const int64_t start[3], const vxk_tensor *y) {
    const vxk_tensor *x = &passes->scan->ready;
    if (passes->x.tensor.data) {
        vxk_patch piece = vxk_patch_of(&passes->x, start);
        VXK_TRY(vxk_scan_read(passes->scan, passes->host, &piece));
        x = &passes->x.tensor;
    }
    vxk_run_params run = {passes->run.progress ? report_progress : NULL, passes, passes->run.layer_seconds};
    VXK_TRY(vxk_plan_run(passes->plan, x, y, &run));
    passes->done++;
    return VXK_OK;
}

// Computes the tile whose exact outputs start at `first`.
static vxk_status run_tile(vxk_passes *passes, const int64_t start[3], const int64_t first[3],
                           const vxk_patch *destination) {
    int64_t input[3], output[3];
    vxk_patch exact = *destination;
    for (int i = 0; i < 3; i++) {
        vxk_tile_place place = vxk_place_tile(&passes->tiling.axes[i], first[i]);
        input[i] = start[i] + place.input;
        output[i] = place.output;
        exact = vxk_patch_crop(&exact, i, first[i], place.end);
    }
    VXK_TRY(vxk_run_pass(passes, input, &passes->y.tensor));
    vxk_patch tile = vxk_patch_of(&passes->y, output);
    return vxk_patch_copy(passes->host, &tile, &exact);
}

vxk_status vxk_run_window(vxk_passes *passes, const int64_t start[3], const vxk_patch *destination) {
    if (!passes->y.tensor.data) return vxk_run_pass(passes, start, &destination->view);
    int64_t first[3] = {destination->origin[0], destination->origin[1], destination->origin[2]};
    for (int axis = 2; axis >= 0;) {
        VXK_TRY(run_tile(passes, start, first, destination));
        for (axis = 2; axis >= 0; axis--) {
            first[axis] = vxk_place_tile(&passes->tiling.axes[axis], first[axis]).end;
            if (first[axis] < vxk_patch_end(destination, axis)) break;
            first[axis] = destination->origin[axis];
        }
    }
    return VXK_OK;
}

size_t vxk_count_passes(const vxk_tiling *tiling, const vxk_patch *destination) {
    size_t count = 1;
    for (int i = 0; i < 3; i++)
        count *=
            (size_t)vxk_count_tiles(&tiling->axes[i], destination->origin[i], vxk_patch_end(destination, i));
    return count;
}
