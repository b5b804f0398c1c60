#include "graph/convolution.h"

#include "base/error.h"
#include "base/memory.h"
#include "graph/steps.h"
#include "graph/volume.h"
#include "tensor/tensor.h"
#include <stdlib.h>

vxk_status vxk_convolution_init(vxk_node *node, const vxk_node *source) {
    int64_t channels = node->tensor.shape[vxk_channels_of(node->op.conv3d.layout, node->tensor.rank)];
    vxk_convolution *c = node->convolution =
        vxk_calloc((int64_t)sizeof *c + channels * (int64_t)sizeof c->lines[0], 1);
    if (!c) return VXK_ERROR_MEMORY;
    c->channels = channels;
    vxk_tensor operands[] = {source->inputs[0]->tensor, source->inputs[1]->tensor};
    vxk_widen_operands(&node->op, operands, 2);
    c->weights = operands[1];
    if (source->input_count > 2) VXK_TRY(vxk_make_view(&source->inputs[2]->tensor, "bias", &c->bias));
    for (int64_t i = 0; i < channels; i++) {
        c->lines[i].gain = 1;
        if (c->bias.data) c->lines[i].offset = vxk_read_channel(&c->bias, i);
    }
    return VXK_OK;
}

vxk_conv3d_params vxk_convolution_params(const vxk_node *node) {
    vxk_conv3d_params params = vxk_operator_conv3d(&node->op, NULL, 0);
    params.weights = &node->convolution->weights;
    return params;
}

vxk_tensor vxk_convolution_operand(const vxk_tensor *tensor, vxk_layout from, vxk_layout to) {
    vxk_tensor volume = vxk_as_volume(tensor, vxk_depth_axis(from)), turned = volume;
    turned.shape[vxk_channel_axis(to)] = volume.shape[vxk_channel_axis(from)];
    turned.strides[vxk_channel_axis(to)] = volume.strides[vxk_channel_axis(from)];
    for (int i = 0; i < 3; i++) {
        turned.shape[vxk_depth_axis(to) + i] = volume.shape[vxk_depth_axis(from) + i];
        turned.strides[vxk_depth_axis(to) + i] = volume.strides[vxk_depth_axis(from) + i];
    }
    return turned;
}

// A gain for each pair of channels, in a tensor that broadcasts to the weights.
static vxk_status list_gains(const vxk_convolution *c, const vxk_conv3d_params *params, vxk_tensor *gains) {
    int o_axis = params->weights_layout == VXK_OIDHW ? 0 : 4, i_axis = o_axis == 0 ? 1 : 3;
    int64_t rows = c->weights.shape[o_axis], columns = params->transposed ? c->weights.shape[i_axis] : 1;
    float *values = vxk_calloc(rows * columns, sizeof *values);
    *gains = (vxk_tensor){.rank = 5, .shape = {1, 1, 1, 1, 1}, .data = values};
    if (!values) return VXK_ERROR_MEMORY;
    gains->shape[o_axis] = rows;
    gains->shape[i_axis] = gains->strides[o_axis] = columns;
    gains->strides[i_axis] = 1;
    int64_t group_rows = rows / (c->channels / columns);
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = (float)c->lines[i / columns / group_rows * columns + i % columns].gain;
    return VXK_OK;
}

static vxk_status rescale_weights(vxk_device *device, const vxk_convolution *c,
                                  const vxk_conv3d_params *params, vxk_tensor *weights) {
    weights->data = vxk_allocate_aligned((size_t)vxk_element_count(weights), vxk_dtype_size(weights->dtype));
    if (!weights->data) return VXK_ERROR_MEMORY;
    vxk_elementwise_params product = {
        .step_count = 1, .steps = {{.kind = VXK_STEP_MUL}}, .converts = true, .dtype = weights->dtype};
    vxk_tensor factors[2] = {c->weights};
    vxk_status status = list_gains(c, params, &factors[1]);
    if (status == VXK_OK) status = vxk_elementwise(device, &product, factors, 2, weights);
    free(factors[1].data);
    return status;
}

static vxk_status list_offsets(const vxk_convolution *c, vxk_tensor *bias) {
    float *values = vxk_calloc(c->channels, sizeof *values);
    *bias = (vxk_tensor){.rank = 1, .shape = {c->channels}, .data = values};
    if (!values) return VXK_ERROR_MEMORY;
    for (int64_t i = 0; i < c->channels; i++) values[i] = (float)c->lines[i].offset;
    return VXK_OK;
}

vxk_status vxk_convolution_create(vxk_device *device, const vxk_node *node, vxk_layout layout, bool estimates,
                                  vxk_conv3d_op **op) {
    const vxk_convolution *c = node->convolution;
    vxk_conv3d_params params = vxk_convolution_params(node);
    vxk_tensor x = vxk_convolution_operand(&node->inputs[0]->tensor, params.layout, layout);
    params.layout = layout;
    if (params.quantization) {
        params.bias = c->bias.data ? &c->bias : NULL;
        return vxk_conv3d_create_fused(device, &params, &x, &c->fusion, estimates, op);
    }
    vxk_tensor weights = vxk_dense_like(&c->weights), bias;
    weights.dtype = x.dtype;
    vxk_status status = list_offsets(c, &bias);
    params.bias = &bias;
    if (status == VXK_OK && (c->rescaled || c->weights.dtype != x.dtype)) {
        status = rescale_weights(device, c, &params, &weights);
        params.weights = &weights;
    }
    if (status == VXK_OK) status = vxk_conv3d_create_fused(device, &params, &x, &c->fusion, estimates, op);
    free(weights.data);
    free(bias.data);
    return status;
}
