// What a plan says of each of its layers.
#include "base/numbers.h"
#include "base/text.h"
#include "graph/convolution.h"
#include "graph/plan.h"
#include "graph/steps.h"
#include "tensor/tensor.h"
#include <stdio.h>

static void add_operator(vxk_layer *layer, const char *name) {
    vxk_append(layer->operators, sizeof layer->operators, "%s%s", layer->operators[0] ? "+" : "", name);
}

static void add_activation(vxk_layer *layer, const vxk_activation *activation) {
    static const char *const names[] = {NULL, "relu", "clip", "leaky_relu"};
    if (activation->kind != VXK_ACTIVATION_NONE) add_operator(layer, names[activation->kind]);
}

static void describe_convolution(const vxk_node *node, const vxk_conv3d_info *info, vxk_layer *layer) {
    const vxk_convolution *c = node->convolution;
    const vxk_conv3d_params *params = &node->op.conv3d;
    if (c->fusion.normalizes) add_operator(layer, "norm");
    add_activation(layer, &c->fusion.input_activation);
    if (vxk_convolution_upsamples(params)) add_operator(layer, "upsample3d");
    add_operator(layer, params->transposed ? "conv3d_transposed" : "conv3d");
    if (c->fusion.adds) add_operator(layer, "add");
    add_activation(layer, &params->activation);
    if (c->fusion.measures) add_operator(layer, "moments");
    snprintf(layer->problem, sizeof layer->problem, "%s", info->problem);
    snprintf(layer->kernel, sizeof layer->kernel, "%s", info->algorithm);

    // Each voxel on the side of the weights' O meets every weight once.
    const vxk_tensor *side = params->transposed ? &node->inputs[0]->tensor : &node->tensor;
    int64_t channels = c->weights.shape[params->weights_layout == VXK_OIDHW ? 0 : 4];
    int64_t voxels = vxk_element_count(side) / channels;
    double weights = (double)vxk_element_count(&c->weights);
    layer->flops = 2 * (double)voxels * weights;
    layer->bytes += weights * (double)vxk_dtype_size(side->dtype);
}

static void describe_steps(const vxk_node *node, vxk_layer *layer) {
    const vxk_elementwise_params *chain = &node->op.elementwise;
    if (node->terms) add_operator(layer, "norm");
    for (int i = node->terms ? VXK_NORM_STEPS : 0; i < chain->step_count; i++)
        add_operator(layer, vxk_step_name(chain->steps[i].kind));
    if (node->tensor.dtype != node->inputs[0]->tensor.dtype) add_operator(layer, "cast");
}

static double count_product_flops(const vxk_node *node) {
    const vxk_tensor *a = &node->inputs[0]->tensor;
    int64_t depth = a->shape[vxk_max(0, a->rank - (node->op.matmul.transposes_a ? 2 : 1))];
    return 2 * (double)vxk_element_count(&node->tensor) * (double)depth;
}

void vxk_describe_layer(const vxk_node *node, const vxk_task *task, const vxk_tensor *operands,
                        vxk_layer *layer) {
    static const char *const names[] = {
        [VXK_NODE_COPY] = "copy", [VXK_NODE_MOMENTS] = "moments", [VXK_NODE_TERMS] = "norm_terms"};
    const char *kernel =
        task->kind == VXK_NODE_OPERATOR ? vxk_operator_name(node->op.kind) : names[task->kind];
    snprintf(layer->name, sizeof layer->name, "%s", node->name);
    snprintf(layer->kernel, sizeof layer->kernel, "%s", kernel);
    for (size_t i = 0; i <= task->input_count; i++) layer->bytes += (double)vxk_dense_bytes(&operands[i]);
    if (node->convolution) describe_convolution(node, vxk_conv3d_get_info(task->convolution), layer);
    if (vxk_node_is(node, VXK_OPERATOR_ELEMENTWISE)) describe_steps(node, layer);
    if (vxk_node_is(node, VXK_OPERATOR_MATMUL)) layer->flops = count_product_flops(node);
    if (vxk_node_is(node, VXK_OPERATOR_CONCAT)) add_operator(layer, "concat");
    if (!layer->operators[0]) add_operator(layer, kernel);
}
