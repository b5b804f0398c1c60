// Elementwise nodes: their steps move into the convolution or the norm before them, or join into one chain.
#include "graph/passes.h"
#include "graph/steps.h"
#include "graph/volume.h"
#include "tensor/tensor.h"
#include <string.h>

static bool is_float(const vxk_node *node) {
    return node->tensor.dtype == VXK_F32 || node->tensor.dtype == VXK_F16;
}

// Steps are in floats only as long as some tensor of their node is.
static bool stays_in_floats(const vxk_node *node, const vxk_node *first_input) {
    return is_float(node) || is_float(first_input);
}

// Whether the node's steps can go on from where `producer` has its result in a register.
static bool continues(const vxk_node *node, const vxk_node *producer) {
    return producer->uses == 1 && is_float(producer) && !producer->narrows &&
           vxk_same_shape(&producer->tensor, &node->tensor) &&
           (vxk_node_is(producer, VXK_OPERATOR_ELEMENTWISE) || vxk_node_is(producer, VXK_OPERATOR_CONV3D));
}

// Of the first step's two operands, the running value should be the one that can be continued, else the later
// one, and not a constant.
static void choose_running_value(vxk_node *node) {
    vxk_step *step = &node->op.elementwise.steps[0];
    if (!vxk_step_takes_input(step) || node->terms) return;
    vxk_node *first = node->inputs[0], *second = node->inputs[1];
    bool better = continues(node, second) && (!continues(node, first) || second->position > first->position);
    if (!better && first->kind != VXK_NODE_CONSTANT) return;
    node->inputs[0] = second;
    node->inputs[1] = first;
    step->reversed = !step->reversed;
}

static void inline_scalars(vxk_node *node) {
    if (node->terms || !stays_in_floats(node, node->inputs[0]) ||
        !vxk_same_shape(&node->inputs[0]->tensor, &node->tensor))
        return;
    vxk_elementwise_params *chain = &node->op.elementwise;
    size_t input = 1;
    for (vxk_step *step = chain->steps; step < chain->steps + chain->step_count; step++) {
        if (!vxk_step_takes_input(step)) continue;
        const vxk_node *operand = node->inputs[input++];
        if (operand->kind != VXK_NODE_CONSTANT || vxk_element_count(&operand->tensor) != 1 ||
            operand->tensor.dtype == VXK_F64)
            continue;
        step->constant = true;
        step->alpha = (float)vxk_read_channel(&operand->tensor, 0);
        vxk_drop_input(node, --input);
    }
}

// sigmoid(x) * x reads x twice, which would keep it from joining what made x.
static void match_swish(vxk_node *node) {
    vxk_step *step = &node->op.elementwise.steps[0];
    vxk_node *gate = node->inputs[0];
    if (step->kind != VXK_STEP_MUL || step->constant || !vxk_node_is(gate, VXK_OPERATOR_ELEMENTWISE) ||
        !continues(node, gate) || gate->op.elementwise.step_count != 1 ||
        gate->op.elementwise.steps[0].kind != VXK_STEP_SIGMOID || gate->inputs[0] != node->inputs[1] ||
        !stays_in_floats(node, node->inputs[1]))
        return;
    *step = (vxk_step){.kind = VXK_STEP_SWISH};
    vxk_drop_input(node, 0);
    node->inputs[0]->uses--;
}

// Does the node's first step in the scale and the bias of the norm that it reads, if that can be.
static bool norm_takes_step(vxk_node *norm, const vxk_node *node) {
    const vxk_node *terms = norm->terms;
    if (!terms || terms->kind != VXK_NODE_TERMS || norm->op.elementwise.step_count != VXK_NORM_STEPS ||
        !vxk_step_is_linear(node, vxk_channels_of(terms->op.norm.layout, node->tensor.rank)))
        return false;
    float *scale = terms->inputs[1]->tensor.data, *bias = terms->inputs[2]->tensor.data;
    for (int64_t channel = 0; channel < terms->tensor.shape[2]; channel++) {
        double gain = scale[channel], offset = bias[channel];
        vxk_apply_linear_step(node, channel, &gain, &offset);
        scale[channel] = (float)gain;
        bias[channel] = (float)offset;
    }
    return true;
}

static void join_chains(vxk_node *producer, vxk_node *node) {
    const vxk_elementwise_params *first = &producer->op.elementwise;
    vxk_elementwise_params *chain = &node->op.elementwise;
    // Only the reference has steps into f64.
    if (node->tensor.dtype == VXK_F64 || first->step_count + chain->step_count > VXK_MAX_STEPS ||
        producer->input_count + node->input_count - 1 > VXK_MAX_ELEMENTWISE_INPUTS ||
        !stays_in_floats(node, producer->inputs[0]))
        return;
    memmove(chain->steps + first->step_count, chain->steps, (size_t)chain->step_count * sizeof(vxk_step));
    memcpy(chain->steps, first->steps, (size_t)first->step_count * sizeof(vxk_step));
    chain->step_count += first->step_count;
    memmove(node->inputs + producer->input_count, node->inputs + 1,
            (node->input_count - 1) * sizeof(vxk_node *));
    memcpy(node->inputs, producer->inputs, producer->input_count * sizeof(vxk_node *));
    node->input_count += producer->input_count - 1;
    node->terms = producer->terms;
    memcpy(node->name, producer->name, sizeof node->name);
    producer->uses = 0;
}

void vxk_fuse_elementwise(const vxk_device *device, vxk_node *node) {
    const vxk_elementwise_params *chain = &node->op.elementwise;
    if (chain->step_count > 0) {
        choose_running_value(node);
        match_swish(node);
        inline_scalars(node);
    }
    vxk_node *producer = node->inputs[0];
    if (!continues(node, producer)) return;
    bool convolves = vxk_node_is(producer, VXK_OPERATOR_CONV3D);
    // An f16 result could overflow before steps that were meant to be in f32.
    while (chain->step_count > 0 && (producer->tensor.dtype == VXK_F32 || node->tensor.dtype == VXK_F16) &&
           (convolves ? vxk_convolution_takes_step(device, producer, node) : norm_takes_step(producer, node)))
        vxk_drop_first_step(node);
    // A norm that joined an earlier chain could not move into the convolution that follows.
    if (!convolves && !node->terms) join_chains(producer, node);
}
