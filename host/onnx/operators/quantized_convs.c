// QLinearConv, and a Conv between DequantizeLinear and QuantizeLinear, on the 8-bit kernels.
#include "onnx/operators/arithmetic.h"
#include "onnx/operators/convolutions.h"
#include "onnx/operators/quantized.h"
#include <math.h>

typedef struct quantized_conv {
    onnx_quantized x, weights, y;
    vxk_value bias; // s32 or real; or ONNX_NONE
} quantized_conv;

// Whether the scale is a constant, positive f32 list of one or `most`, and all zero points are one constant.
static bool take_parameters(onnx_importer *im, onnx_quantized q, int64_t most, onnx_reals *scales,
                            int32_t *zero) {
    vxk_tensor scale = vxk_onnx_describe(im, q.scale);
    if ((q.dtype != VXK_U8 && q.dtype != VXK_S8) || scale.dtype != VXK_F32 || !scale.data || scale.rank > 1)
        return false;
    if (q.zero != ONNX_NONE && !vxk_onnx_describe(im, q.zero).data) return false;
    *scales = vxk_onnx_reals(im, q.scale);
    onnx_integers zeros = vxk_onnx_integers(im, q.zero);
    bool fits = scales->count && (scales->count == 1 || (int64_t)scales->count == most) &&
                (q.zero == ONNX_NONE || zeros.count == 1 || (int64_t)zeros.count == most);
    for (size_t i = 0; i < scales->count; i++) fits &= scales->values[i] > 0 && isfinite(scales->values[i]);
    for (size_t i = 0; i < zeros.count; i++) fits &= zeros.values[i] == zeros.values[0];
    *zero = zeros.count ? (int32_t)zeros.values[0] : 0;
    return fits;
}

static bool take_quantization(onnx_importer *im, const quantized_conv *c, vxk_quantization *q) {
    vxk_tensor weights = vxk_onnx_describe(im, c->weights.stored);
    bool per_output = weights.rank && (c->weights.axis == 0 || c->weights.axis == -weights.rank);
    onnx_reals x, w, y;
    if (c->x.dtype != c->y.dtype || (c->x.dtype == VXK_S8 && c->weights.dtype != VXK_S8) ||
        !take_parameters(im, c->x, 1, &x, &q->x_zero) || !take_parameters(im, c->y, 1, &y, &q->y_zero) ||
        !take_parameters(im, c->weights, per_output ? weights.shape[0] : 1, &w, &q->w_zero))
        return false;
    q->x_scale = (float)x.values[0];
    q->y_scale = (float)y.values[0];
    q->w_scale = (float)w.values[0];
    q->rounding = VXK_ROUND_NEAREST_EVEN;
    if (w.count == 1) return true;
    float *scales = vxk_onnx_scratch(im, w.count, sizeof *scales);
    for (size_t i = 0; scales && i < w.count; i++) scales[i] = (float)w.values[i];
    q->w_scales = scales;
    q->w_scale_count = w.count;
    return scales;
}

// Puts a real bias into units of the sums. Returns false if it does not fit.
static bool take_bias(onnx_importer *im, const vxk_quantization *q, vxk_value *bias) {
    if (*bias == ONNX_NONE) return true;
    vxk_tensor tensor = vxk_onnx_describe(im, *bias);
    if (tensor.dtype == VXK_S32) return true;
    if (tensor.rank != 1 || (q->w_scales && tensor.shape[0] != (int64_t)q->w_scale_count)) return false;
    onnx_reals reals = vxk_onnx_reals(im, *bias);
    int32_t *units = vxk_onnx_scratch(im, reals.count, sizeof *units);
    for (size_t i = 0; units && i < reals.count; i++) {
        double count =
            nearbyint(reals.values[i] / (q->x_scale * (q->w_scales ? q->w_scales[i] : q->w_scale)));
        if (!(fabs(count) <= INT32_MAX)) return false;
        units[i] = (int32_t)count;
    }
    *bias = vxk_onnx_constant(im, &(vxk_tensor){VXK_S32, 1, {tensor.shape[0]}, .data = units});
    return true;
}

// A filter that training left near zero has a tiny scale, and so a bias near the end of the range.
static bool sums_fit(onnx_importer *im, const quantized_conv *c) {
    vxk_tensor weights = vxk_onnx_describe(im, c->weights.stored);
    onnx_integers bias = vxk_onnx_integers(im, c->bias);
    int64_t largest = 0;
    for (size_t i = 0; i < bias.count; i++) largest = vxk_max(largest, imaxabs(bias.values[i]));
    return largest + vxk_onnx_product(&weights, 1, weights.rank) * UINT8_MAX * UINT8_MAX <= INT32_MAX;
}

// The floats serve where the 8-bit convolution refuses, and they name any fault of the model's.
static vxk_value try_8bit(onnx_importer *im, onnx_settings s, quantized_conv c) {
    if (!take_quantization(im, &c, &s.op.quantization) || !take_bias(im, &s.op.quantization, &c.bias) ||
        !sums_fit(im, &c) || im->status != VXK_OK)
        return ONNX_NONE;
    vxk_value y = vxk_onnx_convolve(im, &s, c.x.stored, c.weights.stored, c.bias);
    if (im->status == VXK_ERROR_ARGUMENT) im->status = VXK_OK;
    return y;
}

vxk_value vxk_onnx_add_qlinear_conv(onnx_importer *im, const onnx_settings *s) {
    quantized_conv c = {vxk_onnx_quantized_input(im, im->node, 0, 1),
                        vxk_onnx_quantized_input(im, im->node, 3, 0),
                        vxk_onnx_quantized_result(im, im->node, 6, 1, VXK_U8), vxk_onnx_input(im, 8)};
    ONNX_REQUIRE(im, c.bias == ONNX_NONE || vxk_onnx_describe(im, c.bias).dtype == VXK_S32,
                 "its bias is not s32");
    vxk_value y = try_8bit(im, *s, c);
    if (y != ONNX_NONE) return y;
    vxk_value bias = c.bias == ONNX_NONE ? c.bias : vxk_onnx_dequantize_bias(im, c.bias, c.x, c.weights);
    y = vxk_onnx_convolve(im, s, vxk_onnx_dequantize(im, c.x), vxk_onnx_dequantize(im, c.weights), bias);
    return vxk_onnx_quantize(im, y, c.y);
}

static onnx_node *producer_of(const onnx_node *node, size_t input) {
    return node && input < node->proto->n_input && node->inputs[input] ? node->inputs[input]->producer : NULL;
}

static onnx_node *sole_producer_of(const onnx_node *node, size_t input) {
    return producer_of(node, input) && node->inputs[input]->uses == 1 ? producer_of(node, input) : NULL;
}

typedef struct pattern {
    onnx_node *x, *weights, *conv, *activation;
} pattern;

// `conv` is NULL if the nodes before this one are no such pattern.
static pattern match(const onnx_node *quantize) {
    pattern p = {.conv = vxk_onnx_is(quantize, "QuantizeLinear") ? sole_producer_of(quantize, 0) : NULL};
    if (vxk_onnx_is(p.conv, "Relu") || vxk_onnx_is(p.conv, "LeakyRelu") || vxk_onnx_is(p.conv, "Clip")) {
        p.activation = p.conv;
        p.conv = sole_producer_of(p.activation, 0);
    }
    p.x = producer_of(p.conv, 0);
    p.weights = producer_of(p.conv, 1);
    bool matches = vxk_onnx_is(p.conv, "Conv") && vxk_onnx_is(p.x, "DequantizeLinear") &&
                   vxk_onnx_is(p.weights, "DequantizeLinear");
    return matches ? p : (pattern){0};
}

void vxk_onnx_defer_quantized_convs(onnx_network *network) {
    for (size_t i = 0; i < network->node_count; i++) {
        pattern p = match(network->nodes[i]);
        if (!p.conv) continue;
        p.conv->deferred = true;
        p.weights->deferred = sole_producer_of(p.conv, 1);
        if (p.activation) p.activation->deferred = true;
    }
}

int vxk_onnx_deferred_to(const onnx_node *node, const onnx_node *deferred[ONNX_MAX_DEFERRED]) {
    pattern p = match(node);
    const onnx_node *members[ONNX_MAX_DEFERRED] = {p.weights, p.conv, p.activation};
    int count = 0;
    for (int i = 0; i < ONNX_MAX_DEFERRED; i++)
        if (members[i] && members[i]->deferred) deferred[count++] = members[i];
    return count;
}

static onnx_settings settings_of(const onnx_importer *im, const onnx_node *node) {
    onnx_settings settings;
    vxk_onnx_read_settings(im->network, node, &settings);
    return settings;
}

static bool take_activation(onnx_importer *im, const onnx_node *node, vxk_activation *activation) {
    if (!node) return true;
    vxk_step step = settings_of(im, node).op.elementwise.steps[0];
    if (vxk_onnx_is(node, "Clip")) {
        *activation = (vxk_activation){VXK_ACTIVATION_CLAMP, .min = step.alpha, .max = step.beta};
        return vxk_onnx_clip_bounds(im, node, &activation->min, &activation->max);
    }
    *activation = (vxk_activation){
        vxk_onnx_is(node, "Relu") ? VXK_ACTIVATION_RELU : VXK_ACTIVATION_LEAKY_RELU, .slope = step.alpha};
    return true;
}

vxk_value vxk_onnx_add_quantized_conv(onnx_importer *im, const onnx_node *quantize) {
    pattern p = match(quantize);
    im->node = p.conv;
    onnx_settings conv = settings_of(im, p.conv), result = settings_of(im, quantize);
    quantized_conv c = {vxk_onnx_quantized_input(im, p.x, 0, settings_of(im, p.x).axis),
                        vxk_onnx_quantized_input(im, p.weights, 0, settings_of(im, p.weights).axis),
                        vxk_onnx_quantized_result(im, quantize, 1, result.axis, result.tensor.dtype),
                        vxk_onnx_input(im, 2)};
    if (c.bias != ONNX_NONE && vxk_onnx_describe(im, c.bias).dtype != VXK_F32) return ONNX_NONE;
    return take_activation(im, p.activation, &conv.op.conv3d.activation) ? try_8bit(im, conv, c) : ONNX_NONE;
}
