// A graph's nodes, inputs and constants.
#include "graph/graph.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "tensor/tensor.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

vxk_status vxk_graph_create(vxk_graph **graph) {
    VXK_REQUIRE(graph, "the place for the graph is NULL");
    *graph = vxk_calloc(1, sizeof **graph);
    if (!*graph) return VXK_ERROR_MEMORY;
    vxk_status status =
        vxk_device_open(&(vxk_device_params){.name = "reference", .cache_dir = ""}, &(*graph)->reference);
    if (status == VXK_OK) return VXK_OK;
    free(*graph);
    *graph = NULL;
    return status;
}

void vxk_graph_truncate(vxk_graph *graph, size_t count) {
    while (graph->count > count) {
        vxk_node *node = graph->nodes[--graph->count];
        free(node->owned);
        free(node->convolution);
        free(node);
    }
}

void vxk_graph_destroy(vxk_graph *graph) {
    if (!graph) return;
    vxk_graph_truncate(graph, 0);
    free(graph->nodes);
    vxk_device_destroy(graph->reference);
    free(graph);
}

static vxk_status make_room(vxk_graph *graph) {
    VXK_REQUIRE(graph->count < VXK_MAX_GRAPH_VALUES, "a graph has at most %d values", VXK_MAX_GRAPH_VALUES);
    if (graph->count < graph->capacity) return VXK_OK;
    size_t capacity = graph->capacity ? 2 * graph->capacity : 64;
    vxk_node **nodes = realloc(graph->nodes, capacity * sizeof(vxk_node *));
    if (!nodes) return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for %zu nodes", capacity);
    graph->nodes = nodes;
    graph->capacity = capacity;
    return VXK_OK;
}

vxk_status vxk_graph_append(vxk_graph *graph, vxk_node_kind kind, const char *name, const vxk_tensor *like,
                            size_t input_count, vxk_node **node) {
    VXK_TRY(make_room(graph));
    size_t room = (size_t)vxk_max((int64_t)input_count, VXK_MAX_ELEMENTWISE_INPUTS);
    vxk_node *added = *node = vxk_calloc(1, sizeof *added + room * sizeof(vxk_node *));
    if (!added) return VXK_ERROR_MEMORY;
    added->kind = kind;
    added->value = (vxk_value)graph->count;
    added->tensor = vxk_dense_like(like);
    added->argument = kind == VXK_NODE_INPUT ? graph->input_count++ : -1;
    added->input_count = input_count;
    snprintf(added->name, sizeof added->name, "%s", name ? name : "");
    graph->nodes[graph->count++] = added;
    return VXK_OK;
}

vxk_status vxk_graph_append_constant(vxk_graph *graph, const vxk_tensor *like, vxk_node **node) {
    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(like, &size));
    void *data = vxk_allocate_aligned(size, 1);
    vxk_status status =
        data ? vxk_graph_append(graph, VXK_NODE_CONSTANT, NULL, like, 0, node) : VXK_ERROR_MEMORY;
    if (status == VXK_OK)
        (*node)->owned = (*node)->tensor.data = data;
    else
        free(data);
    return status;
}

static vxk_status check_addition(const vxk_graph *graph, const vxk_tensor *tensor, const char *role,
                                 const vxk_value *value) {
    VXK_REQUIRE(graph && value, "the graph or the place for the value is NULL");
    return vxk_check_shape(tensor, role);
}

vxk_status vxk_graph_input(vxk_graph *graph, const vxk_tensor *like, vxk_value *value) {
    VXK_TRY(check_addition(graph, like, "input", value));
    vxk_node *node = NULL;
    VXK_TRY(vxk_graph_append(graph, VXK_NODE_INPUT, "input", like, 0, &node));
    *value = node->value;
    return VXK_OK;
}

static vxk_status check_constant(const vxk_graph *graph, const vxk_tensor *tensor, const vxk_value *value,
                                 vxk_tensor *view) {
    VXK_TRY(check_addition(graph, tensor, "constant", value));
    VXK_REQUIRE(!tensor->buffer, "a constant must be in host memory, not in a buffer");
    return vxk_make_view(tensor, "constant", view);
}

vxk_status vxk_graph_constant(vxk_graph *graph, const vxk_tensor *tensor, vxk_value *value) {
    vxk_tensor view;
    vxk_node *node = NULL;
    VXK_TRY(check_constant(graph, tensor, value, &view));
    VXK_TRY(vxk_graph_append_constant(graph, &view, &node));
    vxk_status status = vxk_copy(graph->reference, &view, &node->tensor);
    if (status == VXK_OK)
        *value = node->value;
    else
        vxk_graph_truncate(graph, graph->count - 1);
    return status;
}

vxk_status vxk_graph_borrow(vxk_graph *graph, const vxk_tensor *tensor, vxk_value *value) {
    vxk_tensor view;
    vxk_node *node = NULL;
    VXK_TRY(check_constant(graph, tensor, value, &view));
    VXK_TRY(vxk_graph_append(graph, VXK_NODE_CONSTANT, NULL, &view, 0, &node));
    node->tensor = view;
    // An empty constant needs no memory, but is known by its pointer.
    if (!view.data) node->tensor.data = node;
    *value = node->value;
    return VXK_OK;
}

vxk_status vxk_graph_find(const vxk_graph *graph, vxk_value value, vxk_node **node) {
    VXK_REQUIRE(graph, "the graph is NULL");
    VXK_REQUIRE(value >= 0 && (size_t)value < graph->count, "%d is none of the graph's %zu values", value,
                graph->count);
    *node = graph->nodes[value];
    return VXK_OK;
}

vxk_status vxk_graph_describe(const vxk_graph *graph, vxk_value value, vxk_tensor *tensor) {
    VXK_REQUIRE(tensor, "the place for the description is NULL");
    vxk_node *node = NULL;
    VXK_TRY(vxk_graph_find(graph, value, &node));
    if (node->kind != VXK_NODE_CONSTANT) {
        *tensor = node->tensor;
        return VXK_OK;
    }
    VXK_TRY(vxk_make_view(&node->tensor, "constant", tensor));
    tensor->data = (char *)tensor->data + tensor->offset;
    tensor->offset = 0;
    return VXK_OK;
}
