// QuantizeLinear, DequantizeLinear, and the operators that are a float operator between those.
#include "onnx/operators/convolutions.h"
#include "onnx/operators/quantized.h"

onnx_quantized vxk_onnx_quantized_result(onnx_importer *im, const onnx_node *node, size_t first, int axis,
                                         vxk_dtype dtype) {
    onnx_quantized q = {ONNX_NONE, vxk_onnx_input_of(im, node, first), vxk_onnx_input_of(im, node, first + 1),
                        axis, dtype};
    if (q.zero != ONNX_NONE) q.dtype = vxk_onnx_describe(im, q.zero).dtype;
    return q;
}

onnx_quantized vxk_onnx_quantized_input(onnx_importer *im, const onnx_node *node, size_t first, int axis) {
    vxk_value stored = vxk_onnx_input_of(im, node, first);
    vxk_tensor tensor = vxk_onnx_describe(im, stored);
    onnx_quantized q = vxk_onnx_quantized_result(im, node, first + 1, axis, tensor.dtype);
    if (q.dtype != tensor.dtype)
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "the zero point of %s is of %s", TENSOR_TEXT(&tensor),
                      vxk_dtype_name(q.dtype));
    q.stored = stored;
    return q;
}

// Shapes a scale or a zero point so that it broadcasts to `x`.
static vxk_value along_axis(onnx_importer *im, vxk_value values, const vxk_tensor *x, int given_axis) {
    vxk_tensor tensor = vxk_onnx_describe(im, values);
    if (vxk_element_count(&tensor) == 1) return vxk_onnx_reshape(im, values, (vxk_shape){0});
    int axis = vxk_onnx_axis(im, given_axis, x->rank);
    ONNX_REQUIRE(im, tensor.rank == 1 && tensor.shape[0] == x->shape[axis],
                 "the scale or zero point %s does not fit axis %d of %s", TENSOR_TEXT(&tensor), axis,
                 TENSOR_TEXT(x));
    return vxk_onnx_align(im, values, axis, x->rank);
}

// Gives `x`, the scale and the zero point, ready to broadcast.
static void take_operands(onnx_importer *im, vxk_value x, onnx_quantized q, vxk_value operands[3]) {
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    if (vxk_is_float(q.dtype) || q.dtype == VXK_BOOL || !vxk_is_float(vxk_onnx_describe(im, q.scale).dtype))
        vxk_onnx_fail(im, VXK_ERROR_ARGUMENT, "quantized values must be integers, and their scale a float");
    operands[0] = x;
    operands[1] = along_axis(im, q.scale, &tensor, q.axis);
    operands[2] =
        q.zero == ONNX_NONE ? vxk_onnx_number(im, q.dtype, 0) : along_axis(im, q.zero, &tensor, q.axis);
}

static vxk_value dequantize_to(onnx_importer *im, onnx_quantized x, vxk_dtype dtype) {
    vxk_value operands[3];
    take_operands(im, x.stored, x, operands);
    vxk_operator op = {VXK_OPERATOR_ELEMENTWISE, .elementwise = vxk_dequantize_steps(dtype)};
    return ONNX_ADD(im, &op, operands[0], operands[2], operands[1]);
}

vxk_value vxk_onnx_dequantize(onnx_importer *im, onnx_quantized x) {
    return dequantize_to(im, x, vxk_onnx_describe(im, x.scale).dtype);
}

vxk_value vxk_onnx_quantize(onnx_importer *im, vxk_value x, onnx_quantized y) {
    vxk_value operands[3];
    take_operands(im, x, y, operands);
    vxk_operator op = {VXK_OPERATOR_ELEMENTWISE, .elementwise = vxk_quantize_steps(y.dtype)};
    return vxk_onnx_add(im, &op, operands, 3);
}

static void read_dequantize(onnx_attributes *a, onnx_settings *s) {
    s->axis = vxk_onnx_axis_attribute(a, 1);
    s->option = vxk_onnx_type(a, "output_dtype", &s->tensor.dtype);
    vxk_onnx_only(a, "block_size", 0);
}

static void read_quantize(onnx_attributes *a, onnx_settings *s) {
    s->tensor.dtype = VXK_U8;
    read_dequantize(a, s);
    // The division is in f32, which is precision 1, and only the 8-bit floats can do other than saturate.
    vxk_onnx_int(a, "precision", 0, 0, 1);
    vxk_onnx_accept(a, "saturate");
}

static vxk_value add_dequantize(onnx_importer *im, const onnx_settings *s) {
    onnx_quantized x = vxk_onnx_quantized_input(im, im->node, 0, s->axis);
    return s->option ? dequantize_to(im, x, s->tensor.dtype) : vxk_onnx_dequantize(im, x);
}

static vxk_value add_quantize(onnx_importer *im, const onnx_settings *s) {
    onnx_quantized y = vxk_onnx_quantized_result(im, im->node, 1, s->axis, s->tensor.dtype);
    ONNX_REQUIRE(im, !s->option || y.dtype == s->tensor.dtype,
                 "attribute output_dtype contradicts its zero point");
    return vxk_onnx_quantize(im, vxk_onnx_input(im, 0), y);
}

// Each of the operators below has the name of its float operator after "QLinear" or "Q".
static const onnx_operator *float_operator(const char *name) {
    return vxk_onnx_operator_named(name +
                                   (strncmp(name, "QLinear", strlen("QLinear")) ? 1 : strlen("QLinear")));
}

static void read_as_float(onnx_attributes *a, onnx_settings *s) {
    const onnx_operator *kind = float_operator(a->node->op_type);
    if (kind->read) kind->read(a, s);
}

static void read_pool(onnx_attributes *a, onnx_settings *s) {
    vxk_onnx_only(a, "channels_last", 0);
    read_as_float(a, s);
}

static void read_softmax(onnx_attributes *a, onnx_settings *s) {
    a->opset = (int)vxk_onnx_int(a, "opset", a->opset, 1, ONNX_MAX_OPSET);
    read_as_float(a, s);
}

// Adds the float operator as if it were a node with these inputs.
static vxk_value add_as_float(onnx_importer *im, const onnx_settings *s, const vxk_value *inputs,
                              size_t count) {
    const onnx_node *node = im->node;
    VxkOnnx__Node proto = *node->proto;
    proto.n_input = count;
    onnx_node stand_in = {&proto, float_operator(node->kind->name), .values = inputs};
    im->node = &stand_in;
    vxk_value y = im->status == VXK_OK ? stand_in.kind->add(im, s) : ONNX_NONE;
    im->node = node;
    return y;
}

// The inputs are `variant` quantized tensors, then the result's scale and zero point.
static vxk_value add_between_pairs(onnx_importer *im, const onnx_settings *s) {
    size_t count = (size_t)im->node->kind->variant;
    vxk_value inputs[2];
    for (size_t i = 0; i < count; i++) {
        // A matrix product may have a scale for each row of its first factor and each column of its second.
        inputs[i] = vxk_onnx_dequantize(im, vxk_onnx_quantized_input(im, im->node, 3 * i, i ? -1 : -2));
    }
    vxk_dtype dtype = vxk_onnx_describe(im, vxk_onnx_input(im, 0)).dtype;
    return vxk_onnx_quantize(im, add_as_float(im, s, inputs, count),
                             vxk_onnx_quantized_result(im, im->node, 3 * count, -2, dtype));
}

// The result's scale and zero point come first.
static vxk_value add_concat(onnx_importer *im, const onnx_settings *s) {
    size_t count = im->node->proto->n_input / 3;
    ONNX_REQUIRE(im, im->node->proto->n_input % 3 == 2, "its inputs are not in threes");
    vxk_value *inputs = vxk_onnx_scratch(im, count, sizeof *inputs);
    for (size_t i = 0; inputs && i < count; i++)
        inputs[i] = vxk_onnx_dequantize(im, vxk_onnx_quantized_input(im, im->node, 2 + 3 * i, 0));
    return vxk_onnx_quantize(im, add_as_float(im, s, inputs, count),
                             vxk_onnx_quantized_result(im, im->node, 0, 0, VXK_U8));
}

static void read_gemm(onnx_attributes *a, onnx_settings *s) {
    if (vxk_onnx_has(a, "beta")) vxk_onnx_refuse(a, "attribute beta is not supported");
    read_as_float(a, s);
    // The bias is added to the integer sums, before alpha.
    s->op.matmul.beta = s->op.matmul.alpha;
}

// Without a scale for the result, it stays a float.
static vxk_value add_gemm(onnx_importer *im, const onnx_settings *s) {
    onnx_quantized a = vxk_onnx_quantized_input(im, im->node, 0, 0);
    onnx_quantized b = vxk_onnx_quantized_input(im, im->node, 3, s->op.matmul.transposes_b ? 0 : 1);
    vxk_value inputs[] = {vxk_onnx_dequantize(im, a), vxk_onnx_dequantize(im, b), vxk_onnx_input(im, 6)};
    if (inputs[2] != ONNX_NONE) inputs[2] = vxk_onnx_dequantize_bias(im, inputs[2], a, b);
    vxk_value y = add_as_float(im, s, inputs, 3);
    onnx_quantized result = vxk_onnx_quantized_result(im, im->node, 7, 0, a.dtype);
    return result.scale == ONNX_NONE ? y : vxk_onnx_quantize(im, y, result);
}

vxk_value vxk_onnx_dequantize_bias(onnx_importer *im, vxk_value bias, onnx_quantized x,
                                   onnx_quantized weights) {
    vxk_operator op = {
        VXK_OPERATOR_ELEMENTWISE,
        .elementwise = {
            2, {{.kind = VXK_STEP_MUL}, {.kind = VXK_STEP_MUL}}, true, vxk_onnx_describe(im, x.scale).dtype}};
    return ONNX_ADD(im, &op, bias, vxk_onnx_reshape(im, x.scale, (vxk_shape){0}), weights.scale);
}

enum { ZERO_POINTS = ONNX_INPUT(2) | ONNX_INPUT(5) };

const onnx_operator vxk_onnx_quantizers[] = {
    {"QuantizeLinear", 2, 3, read_quantize, .add = add_quantize},
    {"DequantizeLinear", 2, 3, read_dequantize, .add = add_dequantize},
    {"QLinearConv", 8, 9, vxk_onnx_read_conv, vxk_onnx_add_qlinear_conv, .parameters = ONNX_INPUTS_FROM(1),
     .flags = ONNX_LAYER},
    {"QLinearMatMul", 8, 8, read_as_float, add_between_pairs, 2, .flags = ONNX_LAYER},
    {"QLinearAdd", 7, 8, read_as_float, add_between_pairs, 2, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT},
    {"QLinearMul", 7, 8, read_as_float, add_between_pairs, 2, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT},
    {"QLinearSigmoid", 4, 5, read_as_float, add_between_pairs, 1, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT},
    {"QLinearLeakyRelu", 4, 5, read_as_float, add_between_pairs, 1, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT},
    {"QLinearSoftmax", 4, 5, read_softmax, add_between_pairs, 1, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT | ONNX_LAYER},
    {"QLinearAveragePool", 4, 5, read_pool, add_between_pairs, 1, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT | ONNX_LAYER},
    {"QLinearGlobalAveragePool", 4, 5, read_pool, add_between_pairs, 1, .optional = ZERO_POINTS,
     .flags = ONNX_MICROSOFT | ONNX_LAYER},
    {"QLinearConcat", 5, ONNX_ANY, read_as_float, add_concat, .flags = ONNX_MICROSOFT},
    {"QGemm", 6, 9, read_gemm, add_gemm, .flags = ONNX_MICROSOFT | ONNX_LAYER},
    {0},
};
