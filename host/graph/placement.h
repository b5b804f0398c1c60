// Where the value of each node lies: its strides, and the block of memory that it may share with others.
#ifndef VXK_GRAPH_PLACEMENT_H
#define VXK_GRAPH_PLACEMENT_H

#include "graph/arena.h"
#include "graph/graph.h"

typedef struct vxk_place {
    vxk_tensor view;         // with its offset in the block
    const vxk_node *host;    // whose block it lies in; NULL for an argument of the run
    const vxk_node *part_of; // the concat into which it is written
    const vxk_node *viewed;  // of a view: the first node behind it that is none
    bool channels_last;      // its second axis is the fastest
    bool is_copied;          // a reshape that no view can express
    size_t last_reader;      // of it or a view of it
    vxk_block *block;        // of a host that is not empty
} vxk_place;

typedef struct vxk_placement {
    vxk_place *places; // for each value
    vxk_block *activations, *constants;
    size_t activation_count, constant_count;
} vxk_placement;

// The order in which the plan keeps the output of a convolution.
vxk_layout vxk_choose_layout(const vxk_graph *graph);

// Without `shares`, every computed value has a block of its own. After a failure too, the caller frees it.
vxk_status vxk_place_values(const vxk_graph *graph, vxk_layout layout, bool shares, vxk_placement *placement);
void vxk_placement_free(vxk_placement *placement);

// The view of a concat's output that holds `input`, which starts at `start` along the axis.
vxk_tensor vxk_concat_part(const vxk_node *concat, const vxk_tensor *whole, const vxk_node *input,
                           int64_t *start);

#endif
