// The pass that offers each node to the rules of fusion.
#include "graph/passes.h"
#include "tensor/tensor.h"
#include <stdlib.h>

void vxk_count_uses(vxk_graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        vxk_node *node = graph->nodes[i];
        node->uses = node->argument >= graph->input_count;
        // The gap leaves room for a node that has to wait until just before this one.
        node->position = 2 * (int64_t)i;
    }
    for (size_t i = graph->count; i-- > 0;)
        for (size_t j = 0; graph->nodes[i]->uses && j < graph->nodes[i]->input_count; j++)
            graph->nodes[i]->inputs[j]->uses++;
}

// `node` no longer runs, and its readers read `replacement`, which was its only input left.
static void replace(vxk_node *node, vxk_node *replacement) {
    replacement->uses += node->uses - 1;
    node->replacement = replacement;
    node->uses = 0;
}

static bool changes_nothing(const vxk_node *node) {
    if (node->kind != VXK_NODE_OPERATOR || node->input_count != 1) return false;
    const vxk_tensor *x = &node->inputs[0]->tensor;
    if (x->dtype != node->tensor.dtype || !vxk_same_shape(x, &node->tensor)) return false;
    const vxk_operator *op = &node->op;
    bool same = op->kind == VXK_OPERATOR_RESHAPE || op->kind == VXK_OPERATOR_EXPAND ||
                op->kind == VXK_OPERATOR_SLICE || op->kind == VXK_OPERATOR_PAD;
    for (int i = 0; op->kind == VXK_OPERATOR_SLICE && i < op->slice.count; i++)
        same = same && op->slice.ranges[i].step >= 0;
    for (int i = 0; op->kind == VXK_OPERATOR_PAD && i < x->rank; i++) same = same && op->pad.before[i] == 0;
    return same;
}

// An output that nothing else reads is computed right in the caller's tensor.
static void fuse_output(vxk_node *copy) {
    vxk_node *producer = copy->inputs[0];
    if (copy->argument < 0 || producer->uses != 1 || !vxk_node_is_computed(producer)) return;
    producer->argument = copy->argument;
    copy->argument = -1;
    replace(copy, producer);
}

static void fuse_node(const vxk_device *device, vxk_node *node) {
    for (size_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]->replacement) node->inputs[i] = node->inputs[i]->replacement;
    if (vxk_node_is(node, VXK_OPERATOR_ELEMENTWISE)) vxk_fuse_elementwise(device, node);
    if (vxk_node_is(node, VXK_OPERATOR_CONV3D)) vxk_fuse_convolution_input(device, node);
    if (node->kind == VXK_NODE_MOMENTS) vxk_fuse_moments(device, node);
    if (node->kind == VXK_NODE_COPY) fuse_output(node);
    bool no_steps = vxk_node_is(node, VXK_OPERATOR_ELEMENTWISE) && node->op.elementwise.step_count == 0 &&
                    node->tensor.dtype == node->inputs[0]->tensor.dtype;
    // A view that follows needs strides that are known, which those of an input are not.
    if ((no_steps || changes_nothing(node)) && node->inputs[0]->kind > VXK_NODE_CONSTANT)
        replace(node, node->inputs[0]);
}

static int by_position(const void *first, const void *second) {
    const vxk_node *a = *(vxk_node *const *)first, *b = *(vxk_node *const *)second;
    return (a->position > b->position) - (a->position < b->position);
}

void vxk_fuse(const vxk_device *device, vxk_graph *graph) {
    for (size_t i = 0; i < graph->count; i++)
        if (graph->nodes[i]->uses) fuse_node(device, graph->nodes[i]);
    qsort(graph->nodes, graph->count, sizeof(vxk_node *), by_position);
    for (size_t i = 0; i < graph->count; i++) graph->nodes[i]->value = (vxk_value)i;
    vxk_count_uses(graph);
}
