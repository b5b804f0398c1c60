#ifndef VXK_SEGMENT_SEGMENTER_H
#define VXK_SEGMENT_SEGMENTER_H

#include "segment/network.h"

struct vxk_segmenter {
    vxk_segment_params params; // with the defaults filled in, and without the caller's strings
    vxk_orientation orientation;
    vxk_recipe recipe;
    vxk_device *host, *own_host; // for the work around the model
    vxk_plan *plan;
    vxk_segment_report report;
    double *layer_seconds;
};

// Lets go of a plan whose memory the limit may need for the next scan.
void vxk_segmenter_make_room(vxk_segmenter *segmenter);

// Starts the report on a plan, and gives the parameters to run it with.
vxk_status vxk_segmenter_begin(vxk_segmenter *segmenter, const vxk_plan_info *info, vxk_run_params *run);

// For a model whose inputs are not volumes on one grid.
vxk_status vxk_segmenter_run_plain(vxk_segmenter *segmenter, const vxk_array *parts, size_t count,
                                   vxk_array *result);

#endif
