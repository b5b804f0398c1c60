// Adding an operator to a graph: checking it, and computing it at once if its inputs are constants.
#include "base/error.h"
#include "base/memory.h"
#include "graph/graph.h"
#include "graph/volume.h"
#include "tensor/tensor.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct addition {
    vxk_graph *graph;
    const char *name;
    const vxk_operator *op;
    const vxk_value *inputs;
    size_t count;
    vxk_tensor *xs; // as the operator takes them
    vxk_tensor y;
} addition;

static vxk_node *input_of(const addition *a, size_t index) { return a->graph->nodes[a->inputs[index]]; }

static vxk_status describe(addition *a) {
    vxk_operator_kind kind = a->op->kind;
    VXK_REQUIRE(kind != VXK_OPERATOR_UNSTACK, "unstack has several outputs; add a slice for each");
    VXK_REQUIRE(kind != VXK_OPERATOR_CONV3D || (!a->op->conv3d.weights && !a->op->conv3d.bias),
                "conv3d: a graph takes the weights and the bias as inputs, not in the parameters");
    bool has_weights =
        kind == VXK_OPERATOR_CONV3D || kind == VXK_OPERATOR_NORM || kind == VXK_OPERATOR_BATCH_NORM;
    for (size_t i = 0; i < a->count; i++) {
        VXK_TRY(vxk_graph_describe(a->graph, a->inputs[i], &a->xs[i]));
        if (has_weights && i > 0 && !a->xs[i].data)
            return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                            "%s: input %zu must be a constant, but depends on an input",
                            vxk_operator_name(kind), i);
    }
    int rank = a->count ? a->xs[0].rank : 0;
    vxk_widen_operands(a->op, a->xs, a->count);
    VXK_TRY(vxk_operator_output(a->op, a->xs, a->count, &a->y, &(size_t){0}));
    return vxk_narrow_output(a->op, rank, &a->y);
}

// Broadcast views can make a small result of any amount of work.
static double count_terms(const addition *a) {
    const vxk_operator *op = a->op;
    double inputs = (double)vxk_element_count(a->xs), outputs = (double)vxk_element_count(&a->y), terms = 1;
    if (op->kind == VXK_OPERATOR_CONV3D) {
        int64_t filters = a->xs[1].shape[op->conv3d.weights_layout == VXK_OIDHW ? 0 : 4];
        double weights = (double)vxk_element_count(&a->xs[1]);
        return weights *
               (1 + (op->conv3d.transposed ? fmax(inputs, outputs) : outputs) / fmax(1, (double)filters));
    }
    if (op->kind == VXK_OPERATOR_MATMUL)
        terms = (double)a->xs[0].shape[a->xs[0].rank - 1 - (op->matmul.transposes_a && a->xs[0].rank > 1)];
    for (int i = 0; op->kind == VXK_OPERATOR_POOL3D && !op->pool3d.global && i < 3; i++)
        terms *= fmax(1, (double)op->pool3d.kernel[i]);
    return fmax(inputs, outputs * terms);
}

static vxk_status fold(const addition *a, vxk_value *output) {
    vxk_tensor view;
    if (vxk_operator_is_view(a->op) && vxk_operator_view(a->op, a->xs, &view) == VXK_OK)
        return vxk_graph_borrow(a->graph, &view, output);

    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(&a->y, &size));
    if (size > VXK_MAX_FOLDED_BYTES - a->graph->folded_bytes)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                        "with the constant %s, the graph would compute more than %zu MiB of constants",
                        vxk_format_shape(&a->y).text, VXK_MAX_FOLDED_BYTES >> 20);
    double terms = a->graph->folded_terms + count_terms(a);
    if (terms > VXK_MAX_FOLDED_TERMS)
        return VXK_FAIL(
            VXK_ERROR_UNSUPPORTED,
            "with the constant %s, the graph's constants would take %.3g terms, over the limit of %d",
            vxk_format_shape(&a->y).text, terms, VXK_MAX_FOLDED_TERMS);
    vxk_node *node = NULL;
    VXK_TRY(vxk_graph_append_constant(a->graph, &a->y, &node));
    *output = node->value;
    view = node->tensor;
    vxk_widen_operands(a->op, &view, 1);
    vxk_operator op = vxk_operator_for_reference(a->op);
    VXK_TRY(vxk_operator_run(a->graph->reference, &op, a->xs, a->count, &view, 1));
    a->graph->folded_terms = terms;
    a->graph->folded_bytes += size;
    return VXK_OK;
}

// Copies what a convolution's parameters point to.
static vxk_status keep_parameters(vxk_node *node) {
    vxk_conv3d_params *params = &node->op.conv3d;
    vxk_quantization *q = &node->op.quantization;
    if (params->quantization) *q = *params->quantization;
    params->quantization = NULL;
    size_t scales = q->w_scales ? q->w_scale_count * sizeof(float) : 0;
    size_t name = params->algorithm ? strlen(params->algorithm) + 1 : 0;
    char *kept = node->owned = vxk_calloc((int64_t)(scales + name), 1);
    if (!kept) return VXK_ERROR_MEMORY;
    if (scales) q->w_scales = memcpy(kept, q->w_scales, scales);
    if (name) params->algorithm = memcpy(kept + scales, params->algorithm, name);
    return VXK_OK;
}

static vxk_status add(addition *a, vxk_value *output) {
    VXK_TRY(describe(a));
    bool constant = true;
    for (size_t i = 0; i < a->count; i++) constant = constant && a->xs[i].data;
    if (constant) return fold(a, output);

    vxk_node *node = NULL;
    VXK_TRY(vxk_graph_append(a->graph, VXK_NODE_OPERATOR, a->name, &a->y, a->count, &node));
    node->op = *a->op;
    for (size_t i = 0; i < a->count; i++) node->inputs[i] = input_of(a, i);
    *output = node->value;
    return node->op.kind == VXK_OPERATOR_CONV3D ? keep_parameters(node) : VXK_OK;
}

vxk_status vxk_graph_add(vxk_graph *graph, const char *name, const vxk_operator *op, const vxk_value *inputs,
                         size_t input_count, vxk_value *output) {
    VXK_REQUIRE(graph && output, "the graph or the place for the value is NULL");
    VXK_REQUIRE(inputs || input_count == 0, "the inputs are NULL");
    VXK_TRY(vxk_operator_check(op));
    addition a = {graph, name, op, inputs, input_count, vxk_calloc((int64_t)input_count, sizeof *a.xs), {0}};
    vxk_value value = 0;
    size_t count = graph->count;
    vxk_status status = a.xs ? add(&a, &value) : VXK_ERROR_MEMORY;
    free(a.xs);
    if (status == VXK_OK)
        *output = value;
    else
        vxk_graph_truncate(graph, count);
    return name && *name ? vxk_blame(name, status) : status;
}
