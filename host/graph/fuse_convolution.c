// What a convolution takes over from the nodes before it and after it.
#include "graph/convolution.h"
#include "graph/passes.h"
#include "graph/steps.h"
#include "graph/volume.h"
#include "ops/resize3d/repeats.h"
#include "tensor/tensor.h"
#include <string.h>

// Each phase of an upsampling convolution has weights of its own.
enum { MAX_UPSAMPLING_PHASES = 27 };

static vxk_conv3d_fusion possible_fusion(const vxk_device *device, const vxk_node *node) {
    vxk_conv3d_params params = vxk_convolution_params(node);
    return vxk_conv3d_possible_fusion(device, &params, node->tensor.dtype);
}

static int channel_axis(const vxk_node *node) {
    return vxk_channels_of(node->op.conv3d.layout, node->tensor.rank);
}

// The node reads what its input did.
static void bypass_input(vxk_node *node) {
    vxk_node *bypassed = node->inputs[0];
    node->inputs[0] = bypassed->inputs[0];
    if (--bypassed->uses > 0) node->inputs[0]->uses++;
}

static void take_padding(vxk_node *node) {
    vxk_conv3d_params *params = &node->op.conv3d;
    const vxk_pad_params *pad = &node->inputs[0]->op.pad;
    if (!vxk_node_is(node->inputs[0], VXK_OPERATOR_PAD) || pad->mode != VXK_PAD_CONSTANT || pad->value != 0 ||
        params->padding != VXK_PAD_EXPLICIT)
        return;
    int rank = node->tensor.rank, depth = vxk_depth_axis(params->layout);
    for (int i = 0; i < rank; i++) {
        bool spatial = i >= depth && i < depth + rank - 2;
        if (spatial ? pad->before[i] < 0 || pad->after[i] < 0 : pad->before[i] || pad->after[i]) return;
    }
    for (int i = 0; i < rank - 2; i++) {
        params->pad_before[5 - rank + i] += pad->before[depth + i];
        params->pad_after[5 - rank + i] += pad->after[depth + i];
    }
    bypass_input(node);
}

static bool find_repeats(const vxk_node *node, vxk_layout layout, int64_t factors[3]) {
    vxk_layout own = VXK_NDHWC;
    if (node->kind != VXK_NODE_OPERATOR || !vxk_volume_layout(&node->op, &own) || own != layout) return false;
    vxk_tensor x = vxk_as_volume(&node->inputs[0]->tensor, vxk_depth_axis(layout));
    if (node->op.kind == VXK_OPERATOR_RESIZE3D) return vxk_resize3d_repeats(&node->op.resize3d, &x, factors);
    if (node->op.kind != VXK_OPERATOR_UPSAMPLE3D) return false;
    memcpy(factors, node->op.upsample3d.factors, sizeof node->op.upsample3d.factors);
    return true;
}

static void take_upsampling(vxk_node *node) {
    vxk_conv3d_params params = vxk_convolution_params(node);
    int64_t *factors = params.upsampling;
    if (node->inputs[0]->uses != 1 || !find_repeats(node->inputs[0], params.layout, factors)) return;
    vxk_tensor x = vxk_as_volume(&node->inputs[0]->inputs[0]->tensor, vxk_depth_axis(params.layout)), y;
    x.dtype = params.weights->dtype;
    if (vxk_conv3d_output(&params, &x, &y) != VXK_OK ||
        factors[0] * factors[1] * factors[2] > MAX_UPSAMPLING_PHASES)
        return;
    memcpy(node->op.conv3d.upsampling, factors, sizeof params.upsampling);
    bypass_input(node);
}

static void take_norm(const vxk_device *device, vxk_node *node) {
    const vxk_node *norm = node->inputs[0];
    if (!norm->terms || norm->uses != 1 || norm->inputs[0]->tensor.dtype != norm->tensor.dtype ||
        !possible_fusion(device, node).normalizes)
        return;
    // The terms vary along the norm's channels, which must be the convolution's.
    int axis = channel_axis(node);
    int64_t channels = norm->terms->tensor.shape[2];
    if (norm->tensor.shape[axis] != channels || norm->inputs[1]->tensor.shape[axis] != channels) return;
    vxk_activation activation = {0};
    for (int i = VXK_NORM_STEPS; i < norm->op.elementwise.step_count; i++)
        if (!vxk_extend_activation(&activation, &norm->op.elementwise.steps[i])) return;
    node->convolution->fusion.normalizes = true;
    node->convolution->fusion.input_activation = activation;
    node->inputs[node->input_count++] = norm->terms;
    bypass_input(node);
}

void vxk_fuse_convolution_input(const vxk_device *device, vxk_node *node) {
    vxk_conv3d_params params = vxk_convolution_params(node);
    if (params.quantization) return;
    if (!params.transposed && !vxk_convolution_upsamples(&params)) {
        take_padding(node);
        take_upsampling(node);
    }
    take_norm(device, node);
}

static bool takes_linear_step(vxk_node *convolution, const vxk_node *node) {
    vxk_convolution *c = convolution->convolution;
    if (!vxk_step_is_linear(node, channel_axis(convolution))) return false;
    for (int64_t i = 0; i < c->channels; i++) {
        vxk_apply_linear_step(node, i, &c->lines[i].gain, &c->lines[i].offset);
        c->rescaled |= c->lines[i].gain != 1;
    }
    return true;
}

static bool takes_residual(const vxk_device *device, vxk_node *convolution, const vxk_node *node) {
    const vxk_step *step = &node->op.elementwise.steps[0];
    if (step->kind != VXK_STEP_ADD || step->constant) return false;
    vxk_node *residual = node->inputs[1];
    if (residual->tensor.dtype != convolution->tensor.dtype ||
        !vxk_same_shape(&residual->tensor, &convolution->tensor) ||
        !possible_fusion(device, convolution).adds)
        return false;
    convolution->convolution->fusion.adds = true;
    convolution->inputs[convolution->input_count++] = residual;
    residual->uses++;
    if (residual->position > convolution->position) convolution->position = node->position - 1;
    return true;
}

bool vxk_convolution_takes_step(const vxk_device *device, vxk_node *convolution, const vxk_node *node) {
    vxk_activation *activation = &convolution->op.conv3d.activation;
    if (activation->kind == VXK_ACTIVATION_NONE && !convolution->convolution->fusion.adds &&
        (takes_linear_step(convolution, node) || takes_residual(device, convolution, node)))
        return true;
    return vxk_extend_activation(activation, &node->op.elementwise.steps[0]);
}

void vxk_fuse_moments(const vxk_device *device, vxk_node *node) {
    vxk_node *producer = node->inputs[0];
    if (!vxk_node_is(producer, VXK_OPERATOR_CONV3D) || producer->convolution->moments ||
        producer->op.conv3d.layout != node->op.norm.layout || !possible_fusion(device, producer).measures)
        return;
    producer->convolution->fusion.measures = true;
    producer->convolution->moments = node;
}
