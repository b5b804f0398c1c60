// An operator's parameters, from text.
#include "base/error.h"
#include "ops/operator.h"
#include "trial/values.h"
#include <string.h>
#include <strings.h>

static bool is(const char *text, const char *word) { return strcasecmp(text, word) == 0; }

static vxk_status refuse_key(vxk_operator_kind kind, const char *key) {
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "%s has no parameter '%.40s'", vxk_operator_name(kind), key);
}

static vxk_status parse_layout(const char *key, const char *text, vxk_layout *layout) {
    bool channels_first = false;
    VXK_TRY(vxk_parse_either(key, text, "NDHWC", "NCDHW", &channels_first));
    *layout = channels_first ? VXK_NCDHW : VXK_NDHWC;
    return VXK_OK;
}

static vxk_status parse_weights_layout(const char *key, const char *text, vxk_weights_layout *layout) {
    bool outputs_first = false;
    VXK_TRY(vxk_parse_either(key, text, "DHWIO", "OIDHW", &outputs_first));
    *layout = outputs_first ? VXK_OIDHW : VXK_DHWIO;
    return VXK_OK;
}

static vxk_status parse_rounding(const char *key, const char *text, vxk_rounding *rounding) {
    bool to_even = false;
    VXK_TRY(vxk_parse_either(key, text, "fixed_point", "nearest_even", &to_even));
    *rounding = to_even ? VXK_ROUND_NEAREST_EVEN : VXK_ROUND_FIXED_POINT;
    return VXK_OK;
}

static vxk_status parse_padding(const char *key, const char *text, vxk_conv3d_params *params) {
    int64_t pad[3] = {0};
    params->padding = is(text, "same") ? VXK_PAD_SAME : VXK_PAD_EXPLICIT;
    if (params->padding == VXK_PAD_EXPLICIT && !is(text, "valid"))
        VXK_TRY(vxk_parse_triple(key, text, 0, pad));
    memcpy(params->pad_before, pad, sizeof pad);
    memcpy(params->pad_after, pad, sizeof pad);
    return VXK_OK;
}

static const char *after(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static vxk_status parse_activation(const char *text, vxk_activation *activation) {
    const char *range = after(text, "clamp:"), *slope = after(text, "leaky_relu:");
    float numbers[2] = {0};
    if (range) {
        VXK_TRY(vxk_parse_reals("the clamp", range, 2, numbers));
        *activation = (vxk_activation){.kind = VXK_ACTIVATION_CLAMP, .min = numbers[0], .max = numbers[1]};
    } else if (slope) {
        VXK_TRY(vxk_parse_reals("the slope", slope, 1, numbers));
        *activation = (vxk_activation){.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = numbers[0]};
    } else {
        VXK_REQUIRE(is(text, "none") || is(text, "relu"),
                    "activation is '%.60s'; use none, relu, clamp:MIN:MAX or leaky_relu:SLOPE", text);
        *activation = (vxk_activation){.kind = is(text, "relu") ? VXK_ACTIVATION_RELU : VXK_ACTIVATION_NONE};
    }
    return VXK_OK;
}

static vxk_status set_quantization(vxk_quantization *q, const char *key, const char *value) {
    if (is(key, "x_scale")) return vxk_parse_reals(key, value, 1, &q->x_scale);
    if (is(key, "w_scale")) return vxk_parse_reals(key, value, 1, &q->w_scale);
    if (is(key, "y_scale")) return vxk_parse_reals(key, value, 1, &q->y_scale);
    if (is(key, "x_zero")) return vxk_parse_int32(key, value, &q->x_zero);
    if (is(key, "w_zero")) return vxk_parse_int32(key, value, &q->w_zero);
    if (is(key, "y_zero")) return vxk_parse_int32(key, value, &q->y_zero);
    if (is(key, "rounding")) return parse_rounding(key, value, &q->rounding);
    return refuse_key(VXK_OPERATOR_CONV3D, key);
}

static vxk_status set_conv3d(vxk_operator *op, const char *key, const char *value) {
    vxk_conv3d_params *params = &op->conv3d;
    if (is(key, "stride")) return vxk_parse_triple(key, value, 1, params->stride);
    if (is(key, "dilation")) return vxk_parse_triple(key, value, 1, params->dilation);
    if (is(key, "pad") || is(key, "padding")) return parse_padding(key, value, params);
    if (is(key, "pad_after")) return vxk_parse_triple(key, value, 0, params->pad_after);
    if (is(key, "ceil_mode")) return vxk_parse_either(key, value, "0", "1", &params->ceil_mode);
    if (is(key, "groups")) return vxk_parse_integer(key, value, 1, &params->groups);
    if (is(key, "layout")) return parse_layout(key, value, &params->layout);
    if (is(key, "weights_layout")) return parse_weights_layout(key, value, &params->weights_layout);
    if (is(key, "activation")) return parse_activation(value, &params->activation);
    return set_quantization(&op->quantization, key, value);
}

vxk_status vxk_operator_set(vxk_operator *op, const char *key, const char *value) {
    VXK_TRY(vxk_operator_check(op));
    VXK_REQUIRE(key && value, "the parameter's name or value is NULL");
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: return set_conv3d(op, key, value);
    case VXK_OPERATOR_UPSAMPLE3D:
        if (is(key, "factors")) return vxk_parse_triple(key, value, 1, op->upsample3d.factors);
        if (is(key, "layout")) return parse_layout(key, value, &op->upsample3d.layout);
        break;
    case VXK_OPERATOR_TILE:
        if (is(key, "repeats")) return vxk_parse_list(key, value, 0, op->tile.repeats, &op->tile.rank);
        break;
    default:
        if (is(key, "axis")) return vxk_parse_int32(key, value, &op->axis);
    }
    return refuse_key(op->kind, key);
}
