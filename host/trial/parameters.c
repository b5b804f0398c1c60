#include "trial/parameters.h"

#include "base/numbers.h"
#include "base/text.h"
#include "ops/operator.h"
#include "trial/steps.h"
#include <string.h>
#include <strings.h>

#define AT(member) offsetof(vxk_operator, member)
#define ROW(kind, key, form, member, ...)                                                                    \
    { VXK_OPERATOR_##kind, key, &vxk_##form##_form, .field = AT(member), __VA_ARGS__ }
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is part of a designator
#define LAYOUT(kind, member) ROW(kind, "layout", word, member.layout, .words = "NDHWC|NCDHW")
#define WINDOW(kind, member)                                                                                 \
    ROW(kind, "stride", triple, member.stride, .least = 1),                                                  \
        ROW(kind, "dilation", triple, member.dilation, .least = 1),                                          \
        ROW(kind, "pad", padding, member.padding, .companion = AT(member.pad_before)),                       \
        ROW(kind, "pad_after", far_padding, member.pad_after),                                               \
        ROW(kind, "ceil_mode", flag, member.ceil_mode)
// NOLINTEND(bugprone-macro-parentheses)

static const vxk_parameter parameters[] = {
    WINDOW(CONV3D, conv3d),
    LAYOUT(CONV3D, conv3d),
    ROW(CONV3D, "weights_layout", word, conv3d.weights_layout, .words = "DHWIO|OIDHW"),
    ROW(CONV3D, "groups", integer, conv3d.groups, .least = 1),
    ROW(CONV3D, "activation", activation, conv3d.activation),
    ROW(CONV3D, "transposed", flag, conv3d.transposed),
    ROW(CONV3D, "output_pad", triple, conv3d.output_padding),
    ROW(CONV3D, "upsampling", triple, conv3d.upsampling, .least = 1),
    ROW(CONV3D, "x_scale", float, quantization.x_scale),
    ROW(CONV3D, "w_scale", float, quantization.w_scale),
    ROW(CONV3D, "y_scale", float, quantization.y_scale),
    ROW(CONV3D, "x_zero", int, quantization.x_zero),
    ROW(CONV3D, "w_zero", int, quantization.w_zero),
    ROW(CONV3D, "y_zero", int, quantization.y_zero),
    ROW(CONV3D, "rounding", word, quantization.rounding, .words = "fixed_point|nearest_even"),
    ROW(UPSAMPLE3D, "factors", triple, upsample3d.factors, .least = 1),
    LAYOUT(UPSAMPLE3D, upsample3d),
    ROW(TILE, "repeats", list, tile.repeats, .companion = AT(tile.rank)),
    ROW(STACK, "axis", int, axis),
    ROW(UNSTACK, "axis", int, axis),
    ROW(POOL3D, "mode", word, pool3d.kind, .words = "max|average"),
    ROW(POOL3D, "global", flag, pool3d.global),
    ROW(POOL3D, "kernel", triple, pool3d.kernel, .least = 1),
    WINDOW(POOL3D, pool3d),
    ROW(POOL3D, "count_pad", flag, pool3d.counts_padding),
    LAYOUT(POOL3D, pool3d),
    ROW(RESIZE3D, "mode", word, resize3d.interpolation, .words = "nearest|trilinear"),
    ROW(RESIZE3D, "size", triple, resize3d.size),
    ROW(RESIZE3D, "scale", float_triple, resize3d.scale),
    ROW(RESIZE3D, "coordinates", word, resize3d.coordinates,
        .words = "half_pixel|pytorch_half_pixel|half_pixel_symmetric|align_corners|asymmetric|tf_half_pixel"),
    ROW(RESIZE3D, "rounding", word, resize3d.nearest, .words = "ties_down|ties_up|floor|ceil"),
    LAYOUT(RESIZE3D, resize3d),
    ROW(NORM, "groups", integer, norm.groups, .least = 1),
    ROW(NORM, "epsilon", float, norm.epsilon),
    LAYOUT(NORM, norm),
    ROW(BATCH_NORM, "epsilon", float, norm.epsilon),
    LAYOUT(BATCH_NORM, norm),
    ROW(MEAN, "axes", axes, mean.axes, .companion = AT(mean.axis_count)),
    ROW(MEAN, "keepdims", flag, mean.keeps_axes),
    ROW(ARGMAX, "axis", int, argmax.axis),
    ROW(ARGMAX, "keepdims", flag, argmax.keeps_axis),
    ROW(ARGMAX, "last", flag, argmax.takes_last),
    ROW(ARGMAX, "to", type, argmax.dtype),
    ROW(SOFTMAX, "axis", int, axis),
    ROW(MATMUL, "transpose_a", flag, matmul.transposes_a),
    ROW(MATMUL, "transpose_b", flag, matmul.transposes_b),
    ROW(MATMUL, "alpha", matmul_factor, matmul.alpha),
    ROW(MATMUL, "beta", matmul_factor, matmul.beta),
    ROW(ELEMENTWISE, "steps", steps, elementwise),
    ROW(ELEMENTWISE, "to", type, elementwise.dtype, .companion = AT(elementwise.converts)),
    ROW(ELEMENTWISE, "constant", step_number, elementwise),
    ROW(ELEMENTWISE, "alpha", step_number, elementwise),
    ROW(ELEMENTWISE, "beta", step_number, elementwise),
    ROW(ELEMENTWISE, "min", step_number, elementwise),
    ROW(ELEMENTWISE, "max", step_number, elementwise),
    ROW(CONCAT, "axis", int, axis),
    ROW(PAD, "before", list, pad.before, .least = -INT64_MAX),
    ROW(PAD, "after", list, pad.after, .least = -INT64_MAX),
    ROW(PAD, "mode", word, pad.mode, .words = "constant|edge|reflect"),
    ROW(PAD, "value", double, pad.value),
    ROW(RESHAPE, "size", list, shape.extents, .companion = AT(shape.rank), .least = -1),
    ROW(EXPAND, "size", list, shape.extents, .companion = AT(shape.rank)),
    ROW(TRANSPOSE, "axes", axes, transpose.axes, .companion = AT(transpose.rank)),
    ROW(SLICE, "ranges", ranges, slice),
};

static const vxk_parameter *find(vxk_operator_kind kind, const char *key) {
    if (strcasecmp(key, "padding") == 0) key = "pad";
    for (const vxk_parameter *p = parameters; p < parameters + VXK_COUNT(parameters); p++)
        if (p->kind == kind && strcasecmp(key, p->key) == 0) return p;
    return NULL;
}

bool vxk_has_parameter(vxk_operator_kind kind, const char *key) { return find(kind, key) != NULL; }

vxk_status vxk_operator_set(vxk_operator *op, const char *key, const char *value) {
    VXK_TRY(vxk_operator_check(op));
    VXK_REQUIRE(key && value, "the parameter's name or value is NULL");
    const vxk_parameter *found = find(op->kind, key);
    if (found) return found->form->parse(found, value, op);
    char keys[256] = "";
    for (const vxk_parameter *p = parameters; p < parameters + VXK_COUNT(parameters); p++)
        if (p->kind == op->kind) vxk_append(keys, sizeof keys, "%s%s", *keys ? ", " : "", p->key);
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "%s has no parameter '%.40s'; it has %s", vxk_operator_name(op->kind),
                    key, keys);
}

void vxk_append_parameters(char *text, size_t size, const vxk_operator *op, const vxk_operator *plain) {
    for (const vxk_parameter *p = parameters; p < parameters + VXK_COUNT(parameters); p++) {
        if (p->kind != op->kind || !p->form->print) continue;
        char value[VXK_MAX_VALUE_TEXT] = "", usual[VXK_MAX_VALUE_TEXT] = "";
        p->form->print(p, op, value);
        p->form->print(p, plain, usual);
        if (strcmp(value, usual) != 0) vxk_append(text, size, ",%s=%s", p->key, value);
    }
}

vxk_status vxk_operator_lookup(const char *name, vxk_operator *op) {
    VXK_REQUIRE(name && op, "the operator or its name is NULL");
    vxk_elementwise_params steps;
    if (vxk_named_steps(name, &steps)) {
        VXK_TRY(vxk_operator_init("elementwise", op));
        op->elementwise = steps;
        return VXK_OK;
    }
    vxk_status status = vxk_operator_init(name, op);
    if (status == VXK_OK) return status;
    return VXK_FAIL(status, "%s, or a step such as add, relu, cast or quantize", vxk_last_error());
}
