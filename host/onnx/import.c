// Walks the nodes in order.
#include "onnx/import.h"

#include "onnx/operators/quantized.h"

// For all lists that nodes read and for what they compute themselves, which bounds the time too.
enum { SCRATCH_LIMIT = 128 << 20 };

static void bind_result(onnx_importer *im, const onnx_node *node, vxk_value y) {
    if (node->outputs[0]) vxk_onnx_binding(im, node->outputs[0])->value = y;
}

static void add_node(onnx_importer *im, const onnx_node *node) {
    if (im->status != VXK_OK) return;
    onnx_settings settings;
    im->node = node;
    vxk_onnx_read_settings(im->network, node, &settings);
    bind_result(im, node, node->kind->add(im, &settings));
}

static void add_with_deferred(onnx_importer *im, const onnx_node *node) {
    const onnx_node *deferred[ONNX_MAX_DEFERRED];
    int count = vxk_onnx_deferred_to(node, deferred);
    vxk_value y = count ? vxk_onnx_add_quantized_conv(im, node) : ONNX_NONE;
    if (y != ONNX_NONE) {
        bind_result(im, node, y);
        return;
    }
    for (int i = 0; i < count; i++) add_node(im, deferred[i]);
    add_node(im, node);
}

static void add_network(onnx_importer *im, const vxk_value *inputs, vxk_value *outputs) {
    const onnx_network *network = im->network;
    for (size_t i = 0; i < network->slot_count; i++) im->bindings[i] = (onnx_binding){ONNX_NONE, ONNX_NONE};
    for (size_t i = 0; i < network->input_count; i++)
        vxk_onnx_binding(im, network->inputs[i])->value = inputs[i];
    for (size_t i = 0; i < network->node_count && im->status == VXK_OK; i++)
        if (!network->nodes[i]->deferred) add_with_deferred(im, network->nodes[i]);
    if (im->status != VXK_OK) return;
    im->node = NULL;
    for (size_t i = 0; i < network->output_count; i++) outputs[i] = vxk_onnx_value(im, network->outputs[i]);
}

vxk_status vxk_onnx_import(const onnx_network *network, vxk_graph *graph, const vxk_value *inputs,
                           vxk_value *outputs, const onnx_node **blamed) {
    onnx_importer im = {network, graph,
                        .pool = {.limit = SCRATCH_LIMIT + network->slot_count * sizeof(onnx_binding)}};
    im.bindings = vxk_onnx_scratch(&im, network->slot_count, sizeof(onnx_binding));
    if (im.bindings) add_network(&im, inputs, outputs);
    vxk_onnx_free_pool(&im.pool);
    *blamed = im.node;
    return im.status;
}
