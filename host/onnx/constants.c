// Which tensors have to be known when planning.
//
// An input that only ends up as weights, shapes or axes is baked into the plan. One that a layer computes on
// never is, or the whole network would be folded on the reference device.
#include "onnx/operator.h"

static bool reads_elements(const onnx_node *node, size_t input) {
    return !node->kind || !vxk_onnx_has_input(node->kind->described, input);
}

static void trace_back(const onnx_node *node) {
    // An operator that we do not have counts as a layer.
    static const onnx_operator unknown = {.flags = ONNX_LAYER};
    const onnx_operator *kind = node->kind ? node->kind : &unknown;
    bool feeds_layer = kind->flags & ONNX_LAYER, baked = false;
    for (size_t i = 0; i < node->proto->n_output; i++) {
        if (!node->outputs[i]) continue;
        feeds_layer |= node->outputs[i]->feeds_layer;
        baked |= node->outputs[i]->baked;
    }
    for (size_t i = 0; i < node->proto->n_input; i++) {
        onnx_slot *input = node->inputs[i];
        if (!input || !reads_elements(node, i)) continue;
        input->baked |= baked || vxk_onnx_needs_constant(kind, i);
        input->feeds_layer |= feeds_layer && !vxk_onnx_has_input(kind->parameters, i);
    }
}

static void trace_forward(const onnx_node *node) {
    const onnx_slot *from = NULL;
    for (size_t i = 0; i < node->proto->n_input && !from; i++)
        if (node->inputs[i] && reads_elements(node, i)) from = node->inputs[i]->from;
    for (size_t i = 0; i < node->proto->n_output; i++)
        if (node->outputs[i]) node->outputs[i]->from = from;
}

void vxk_onnx_trace_constants(onnx_network *network) {
    for (size_t i = network->node_count; i--;) trace_back(network->nodes[i]);
    for (size_t i = 0; i < network->input_count; i++)
        if (network->inputs[i]->feeds_layer) network->inputs[i]->from = network->inputs[i];
    for (size_t i = 0; i < network->node_count; i++) trace_forward(network->nodes[i]);
}
