#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "graph/convolution.h"
#include "graph/passes.h"
#include "graph/steps.h"
#include "graph/volume.h"
#include "ops/norm/moments.h"
#include "tensor/tensor.h"
#include <math.h>
#include <stdlib.h>

typedef struct translation {
    bool needed;
    vxk_node *node;
    vxk_node *prepared; // `node` in the type of the layers, and in memory of the plan's own
} translation;

typedef struct lowering {
    vxk_graph *graph;
    vxk_precision precision;
    translation *translations; // for each value of the source
} lowering;

static vxk_node *translated(const lowering *l, const vxk_node *source) {
    return l->translations[source->value].node;
}

static vxk_dtype lowered_type(const lowering *l, const vxk_node *source) {
    vxk_dtype dtype = source->tensor.dtype;
    return dtype == VXK_F32 && l->precision == VXK_PRECISION_F16 ? VXK_F16 : dtype;
}

static vxk_status add_conversion(lowering *l, vxk_node *x, vxk_dtype dtype, vxk_node **y) {
    vxk_operator op = {.kind = VXK_OPERATOR_ELEMENTWISE, .elementwise = {.converts = true, .dtype = dtype}};
    vxk_value value = 0;
    VXK_TRY(vxk_graph_add(l->graph, x->name, &op, &x->value, 1, &value));
    return vxk_graph_find(l->graph, value, y);
}

static vxk_status add_copy(lowering *l, vxk_node *x, vxk_node **y) {
    VXK_TRY(vxk_graph_append(l->graph, VXK_NODE_COPY, x->name, &x->tensor, 1, y));
    (*y)->inputs[0] = x;
    return VXK_OK;
}

// The strides of a run's inputs are not known yet, so views cannot be made of them.
static vxk_status prepare_input(lowering *l, const vxk_node *source, bool is_viewed) {
    translation *t = &l->translations[source->value];
    vxk_dtype dtype = lowered_type(l, source);
    if (!t->prepared && t->node->tensor.dtype != dtype)
        VXK_TRY(add_conversion(l, t->node, dtype, &t->prepared));
    if (!t->prepared && is_viewed && source->kind == VXK_NODE_INPUT)
        VXK_TRY(add_copy(l, t->node, &t->prepared));
    return VXK_OK;
}

static vxk_node *prepared(const lowering *l, const vxk_node *source) {
    const translation *t = &l->translations[source->value];
    return t->prepared ? t->prepared : t->node;
}

// A node like `source`, whose inputs the caller fills in.
static vxk_status add_like(lowering *l, const vxk_node *source, size_t input_count, vxk_node **node) {
    VXK_TRY(vxk_graph_append(l->graph, VXK_NODE_OPERATOR, source->name, &source->tensor, input_count, node));
    (*node)->tensor.dtype = lowered_type(l, source);
    (*node)->op = source->op;
    return VXK_OK;
}

// Steps take inputs of any type, so these need no conversions.
static vxk_status lower_elementwise(lowering *l, const vxk_node *source, vxk_node **node) {
    VXK_TRY(add_like(l, source, source->input_count, node));
    for (size_t i = 0; i < source->input_count; i++) (*node)->inputs[i] = translated(l, source->inputs[i]);
    (*node)->narrows = source->tensor.dtype == VXK_F16 && source->inputs[0]->tensor.dtype != VXK_F16;
    (*node)->op.elementwise.converts = true;
    (*node)->op.elementwise.dtype = (*node)->tensor.dtype;
    return VXK_OK;
}

static vxk_status lower_operator(lowering *l, const vxk_node *source, vxk_node **node) {
    bool convolves = source->op.kind == VXK_OPERATOR_CONV3D, views = vxk_node_is_view(source);
    size_t count = convolves ? 1 : source->input_count;
    // Conversions come before their reader.
    for (size_t i = 0; i < count; i++) VXK_TRY(prepare_input(l, source->inputs[i], views));
    VXK_TRY(add_like(l, source, count, node));
    for (size_t i = 0; i < count; i++) (*node)->inputs[i] = prepared(l, source->inputs[i]);
    return convolves ? vxk_convolution_init(*node, source) : VXK_OK;
}

static int64_t count_channels(const vxk_node *norm) {
    return norm->tensor.shape[vxk_channels_of(norm->op.norm.layout, norm->tensor.rank)];
}

// The norm's input `index` at `channel`, or `fallback` if it has no such input.
static double norm_weight(const vxk_node *norm, size_t index, int64_t channel, double fallback) {
    return index < norm->input_count ? vxk_read_channel(&norm->inputs[index]->tensor, channel) : fallback;
}

static vxk_status add_given_terms(lowering *l, const vxk_node *norm, vxk_node **terms) {
    int64_t channels = count_channels(norm);
    VXK_TRY(vxk_graph_append_constant(l->graph, &(vxk_tensor){.rank = 3, .shape = {1, 3, channels}}, terms));
    float *values = (*terms)->tensor.data;
    // Every batch entry has the same terms.
    (*terms)->tensor = vxk_with_strides(&(*terms)->tensor);
    (*terms)->tensor.shape[0] = norm->tensor.shape[0];
    for (int64_t i = 0; i < channels; i++) {
        double deviation = sqrt(norm_weight(norm, 4, i, 1) + vxk_norm_epsilon(&norm->op.norm));
        values[i] = (float)norm_weight(norm, 3, i, 0);
        values[channels + i] = (float)(norm_weight(norm, 1, i, 1) / deviation);
        values[2 * channels + i] = (float)norm_weight(norm, 2, i, 0);
    }
    return VXK_OK;
}

static vxk_status add_measured_terms(lowering *l, const vxk_node *norm, vxk_node *x, vxk_node **terms) {
    int64_t batch = norm->tensor.shape[0], channels = count_channels(norm);
    vxk_node *moments = NULL, *weights[2];
    // The count of parts is known only once the kernels are chosen.
    vxk_tensor shape = {.rank = 4, .shape = {batch, 1, 3, channels}};
    VXK_TRY(vxk_graph_append(l->graph, VXK_NODE_MOMENTS, norm->name, &shape, 1, &moments));
    moments->inputs[0] = x;
    // The scale and the bias are copies, into which fusion may fold what follows the norm.
    for (size_t i = 0; i < 2; i++) {
        VXK_TRY(
            vxk_graph_append_constant(l->graph, &(vxk_tensor){.rank = 1, .shape = {channels}}, &weights[i]));
        for (int64_t c = 0; c < channels; c++)
            ((float *)weights[i]->tensor.data)[c] = (float)norm_weight(norm, i + 1, c, i == 0);
    }
    shape = (vxk_tensor){.rank = 3, .shape = {batch, 3, channels}};
    VXK_TRY(vxk_graph_append(l->graph, VXK_NODE_TERMS, norm->name, &shape, 3, terms));
    (*terms)->inputs[0] = moments;
    (*terms)->inputs[1] = weights[0];
    (*terms)->inputs[2] = weights[1];
    (*terms)->op = moments->op = norm->op;
    return VXK_OK;
}

// One of the three terms, as a view that broadcasts to the norm's input.
static vxk_status add_term(lowering *l, const vxk_node *norm, const vxk_node *terms, int index,
                           vxk_value *term) {
    int rank = norm->tensor.rank;
    int64_t batch =
        terms->kind == VXK_NODE_CONSTANT ? vxk_min(1, norm->tensor.shape[0]) : norm->tensor.shape[0];
    vxk_operator slice = {.kind = VXK_OPERATOR_SLICE,
                          .slice = {2, {{0, 0, batch, 1}, {1, index, index + 1, 1}}}};
    vxk_operator reshape = {.kind = VXK_OPERATOR_RESHAPE, .shape = {rank, {1, 1, 1, 1, 1, 1, 1, 1}}};
    reshape.shape.extents[0] = batch;
    reshape.shape.extents[vxk_channels_of(norm->op.norm.layout, rank)] = count_channels(norm);
    VXK_TRY(vxk_graph_add(l->graph, norm->name, &slice, &terms->value, 1, term));
    return vxk_graph_add(l->graph, norm->name, &reshape, term, 1, term);
}

static vxk_status lower_norm(lowering *l, const vxk_node *source, vxk_node **node) {
    vxk_node *x = translated(l, source->inputs[0]), *terms = NULL;
    VXK_TRY(source->op.kind == VXK_OPERATOR_NORM ? add_measured_terms(l, source, x, &terms)
                                                 : add_given_terms(l, source, &terms));
    vxk_value inputs[1 + VXK_NORM_STEPS] = {x->value}, y = 0;
    for (int i = 0; i < VXK_NORM_STEPS; i++) VXK_TRY(add_term(l, source, terms, i, &inputs[1 + i]));
    vxk_operator op = {
        .kind = VXK_OPERATOR_ELEMENTWISE,
        .elementwise = {.step_count = VXK_NORM_STEPS,
                        .steps = {{.kind = VXK_STEP_SUB}, {.kind = VXK_STEP_MUL}, {.kind = VXK_STEP_ADD}},
                        .converts = true,
                        .dtype = lowered_type(l, source)}};
    VXK_TRY(vxk_graph_add(l->graph, source->name, &op, inputs, 1 + VXK_NORM_STEPS, &y));
    VXK_TRY(vxk_graph_find(l->graph, y, node));
    (*node)->terms = terms;
    return VXK_OK;
}

static vxk_status lower_node(lowering *l, const vxk_node *source) {
    vxk_node **node = &l->translations[source->value].node;
    if (source->kind != VXK_NODE_OPERATOR) {
        VXK_TRY(vxk_graph_append(l->graph, source->kind, source->name, &source->tensor, 0, node));
        (*node)->tensor = source->tensor;
        return VXK_OK;
    }
    if (vxk_element_count(&source->tensor) == 0)
        return vxk_graph_append_constant(l->graph, &source->tensor, node);
    switch (source->op.kind) {
    case VXK_OPERATOR_ELEMENTWISE: return lower_elementwise(l, source, node);
    case VXK_OPERATOR_NORM:
    case VXK_OPERATOR_BATCH_NORM: return lower_norm(l, source, node);
    default: return lower_operator(l, source, node);
    }
}

static vxk_status lower_graph(lowering *l, const vxk_graph *graph, const vxk_value *outputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        VXK_TRY(vxk_graph_find(graph, outputs[i], &(vxk_node *){NULL}));
        l->translations[outputs[i]].needed = true;
    }
    for (size_t i = graph->count; i-- > 0;)
        for (size_t j = 0; l->translations[i].needed && j < graph->nodes[i]->input_count; j++)
            l->translations[graph->nodes[i]->inputs[j]->value].needed = true;
    for (size_t i = 0; i < graph->count; i++)
        if (l->translations[i].needed || graph->nodes[i]->kind == VXK_NODE_INPUT)
            VXK_TRY(lower_node(l, graph->nodes[i]));
    for (size_t i = 0; i < count; i++) {
        vxk_node *node = l->translations[outputs[i]].node;
        vxk_dtype dtype = graph->nodes[outputs[i]]->tensor.dtype;
        if (node->tensor.dtype != dtype) VXK_TRY(add_conversion(l, node, dtype, &node));
        VXK_TRY(add_copy(l, node, &node));
        node->argument = graph->input_count + (int)i;
    }
    return VXK_OK;
}

vxk_status vxk_lower(const vxk_graph *graph, const vxk_value *outputs, size_t output_count,
                     vxk_precision precision, vxk_graph *lowered) {
    lowering l = {lowered, precision, vxk_calloc((int64_t)graph->count, sizeof(translation))};
    vxk_status status = l.translations ? lower_graph(&l, graph, outputs, output_count) : VXK_ERROR_MEMORY;
    free(l.translations);
    return status;
}
