// A convolution in a plan's graph, with all that was fused into it.
#ifndef VXK_GRAPH_CONVOLUTION_H
#define VXK_GRAPH_CONVOLUTION_H

#include "graph/graph.h"
#include "ops/conv3d/fusion.h"

// The node's inputs are x, then the terms if it normalizes, then the residual if it adds.
typedef struct vxk_convolution {
    vxk_tensor weights; // of rank 5, as the graph gave them
    vxk_tensor bias;    // of 8-bit convolutions, with `data` if there is one
    vxk_conv3d_fusion fusion;
    vxk_node *moments; // that it measures
    bool rescaled;     // some gain is not 1
    int64_t channels;
    // Of float convolutions: an output channel is its sum times the gain, plus the offset.
    struct {
        double gain, offset;
    } lines[];
} vxk_convolution;

static inline bool vxk_is_measured_by_producer(const vxk_node *node) {
    const vxk_convolution *producer = node->kind == VXK_NODE_MOMENTS ? node->inputs[0]->convolution : NULL;
    return producer && producer->moments == node;
}

static inline bool vxk_convolution_upsamples(const vxk_conv3d_params *params) {
    return params->upsampling[0] > 1 || params->upsampling[1] > 1 || params->upsampling[2] > 1;
}

// Gives `node` the weights and the bias of `source`.
vxk_status vxk_convolution_init(vxk_node *node, const vxk_node *source);

// The parameters as far as they decide shapes and fusions. They point into the node.
vxk_conv3d_params vxk_convolution_params(const vxk_node *node);

// `layout` is the order in which the memory of its tensors mostly lies.
vxk_status vxk_convolution_create(vxk_device *device, const vxk_node *node, vxk_layout layout, bool estimates,
                                  vxk_conv3d_op **op);

// A volume of the node's layout `from`, with its axes as an operator that was created for `to` takes them.
vxk_tensor vxk_convolution_operand(const vxk_tensor *tensor, vxk_layout from, vxk_layout to);

#endif
