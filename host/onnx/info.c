#include "onnx/info.h"

#include "base/error.h"
#include <stdlib.h>

// A type or a rank that we do not have is among the refusals, and is left open here.
static void describe_port(onnx_pool *pool, const VxkOnnx__Port *proto, vxk_port *port) {
    const VxkOnnx__TensorType *type = proto->type ? proto->type->tensor_type : NULL;
    port->name = vxk_onnx_printable_copy(pool, proto->name);
    port->rank = type && type->shape && type->shape->n_dim <= VXK_MAX_RANK ? (int)type->shape->n_dim : -1;
    if (type) vxk_onnx_dtype(type->elem_type, &port->dtype);
    for (int i = 0; i < VXK_MAX_RANK; i++) port->axis_names[i] = "";
    for (int i = 0; i < port->rank; i++) {
        const VxkOnnx__Dimension *axis = type->shape->dim[i];
        port->shape[i] = axis->has_dim_value && axis->dim_value >= 0 ? axis->dim_value : -1;
        if (port->shape[i] < 0) port->axis_names[i] = vxk_onnx_printable_copy(pool, axis->dim_param);
    }
}

static const vxk_port *describe_ports(onnx_pool *pool, const VxkOnnx__Port *const *protos, size_t count) {
    vxk_port *ports = vxk_onnx_allocate(pool, count, sizeof *ports);
    for (size_t i = 0; ports && i < count; i++) describe_port(pool, protos[i], &ports[i]);
    return ports;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const vxk_operator_count *)a)->name, ((const vxk_operator_count *)b)->name);
}

static int most_frequent_first(const void *a, const void *b) {
    size_t first = ((const vxk_operator_count *)a)->count, second = ((const vxk_operator_count *)b)->count;
    if (first == second) return by_name(a, b);
    return first > second ? -1 : 1;
}

static vxk_status count_operators(onnx_pool *pool, const VxkOnnx__Graph *graph, vxk_model_info *info) {
    vxk_operator_count *counts = vxk_onnx_allocate(pool, graph->n_node, sizeof *counts);
    VXK_TRY(pool->status);
    for (size_t i = 0; i < graph->n_node; i++) counts[i] = (vxk_operator_count){graph->node[i]->op_type, 1};
    qsort(counts, graph->n_node, sizeof *counts, by_name);
    size_t kinds = 0;
    for (size_t i = 0; i < graph->n_node; i++) {
        if (kinds && !by_name(&counts[kinds - 1], &counts[i]))
            counts[kinds - 1].count++;
        else
            counts[kinds++] = counts[i];
    }
    qsort(counts, kinds, sizeof *counts, most_frequent_first);
    for (size_t i = 0; i < kinds; i++) counts[i].name = vxk_onnx_printable_copy(pool, counts[i].name);
    info->operators = counts;
    info->operator_count = kinds;
    return pool->status;
}

static uint64_t count_weight_bytes(const VxkOnnx__Graph *graph) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < graph->n_initializer; i++) bytes += graph->initializer[i]->raw_data.len;
    for (size_t i = 0; i < graph->n_node; i++) {
        const VxkOnnx__Node *node = graph->node[i];
        for (size_t j = 0; j < node->n_attribute; j++)
            if (node->attribute[j]->t) bytes += node->attribute[j]->t->raw_data.len;
    }
    return bytes;
}

vxk_status vxk_onnx_summarize(onnx_network *network, vxk_model_info *info) {
    onnx_pool *pool = &network->pool;
    const VxkOnnx__Graph *graph = network->proto->graph;
    *info = (vxk_model_info){
        .producer = vxk_onnx_printable_copy(pool, network->proto->producer_name),
        .opset = network->opset,
        .input_count = network->input_count,
        .output_count = network->output_count,
        .inputs = describe_ports(pool, network->input_ports, network->input_count),
        .outputs = describe_ports(pool, (const VxkOnnx__Port *const *)graph->output, graph->n_output),
        .weight_bytes = count_weight_bytes(graph),
    };
    return count_operators(pool, graph, info);
}
