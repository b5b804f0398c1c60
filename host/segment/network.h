// The model as a graph from one f32 NCDHW volume to the output that is wanted, for one size of that volume.
#ifndef VXK_SEGMENT_NETWORK_H
#define VXK_SEGMENT_NETWORK_H

#include "segment/scan.h"

// What does not depend on the size.
typedef struct vxk_recipe {
    vxk_model *model;
    vxk_layout layout; // of the model's volumes
    size_t output;
    int64_t batch, channels;
    bool argmax;
    bool widens; // f16 to f32
} vxk_recipe;

typedef struct vxk_network {
    vxk_graph *graph;
    vxk_value input, output;
    vxk_tensor x, y;
    bool is_volume;    // y is NCDHW
    bool has_channels; // else that axis of y was added, and holds one entry
    bool is_squeezed;  // the batch axis of y was added
} vxk_network;

// The declared depth, height and width, with -1 for a dynamic axis.
void vxk_declared_extents(const vxk_recipe *recipe, int64_t extents[3]);

// The model takes the scan's batch and channels, and integer inputs can hold its voxels.
vxk_status vxk_check_inputs(const vxk_recipe *recipe, const vxk_scan *scan);

// The parameters of an argmax among `classes`, into the smallest type.
vxk_status vxk_label_params(int axis, int64_t classes, vxk_argmax_params *params);

// Destroys the graph that `network` had. Its new one is the caller's, after a failure too.
vxk_status vxk_network_build(const vxk_recipe *recipe, const int64_t extents[3], vxk_network *network);

#endif
