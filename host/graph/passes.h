// The rewrites that turn a user's graph into the one that runs.
#ifndef VXK_GRAPH_PASSES_H
#define VXK_GRAPH_PASSES_H

#include "graph/graph.h"
#include <voxkern/plan.h>

// Fills the empty graph `lowered` with what `outputs` need: in the precision's types, with norms in their
// stages, and with a copy for each output. It borrows from `graph`.
vxk_status vxk_lower(const vxk_graph *graph, const vxk_value *outputs, size_t output_count,
                     vxk_precision precision, vxk_graph *lowered);

// Gives the nodes their uses, for a graph in the order in which it runs. Those without any are dead.
void vxk_count_uses(vxk_graph *graph);

// Merges nodes as far as the device's kernels can, and leaves the graph in the order in which it runs.
void vxk_fuse(const vxk_device *device, vxk_graph *graph);

// The parts of vxk_fuse(). Each sees its node after all the nodes that it reads.
void vxk_fuse_elementwise(const vxk_device *device, vxk_node *node);
void vxk_fuse_convolution_input(const vxk_device *device, vxk_node *node);
void vxk_fuse_moments(const vxk_device *device, vxk_node *node);

// Does the first step of the elementwise `node` in the convolution that it reads, if that can be.
bool vxk_convolution_takes_step(const vxk_device *device, vxk_node *convolution, const vxk_node *node);

#endif
