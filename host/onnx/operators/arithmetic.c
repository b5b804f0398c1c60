// Operators that are elementwise steps.
#include "onnx/operators/arithmetic.h"

#include <math.h>

static vxk_operator one_step(vxk_step step) {
    return (vxk_operator){VXK_OPERATOR_ELEMENTWISE, .elementwise = {1, .steps = {step}}};
}

static vxk_value apply(onnx_importer *im, vxk_step step, vxk_value x) {
    vxk_operator op = one_step(step);
    return ONNX_ADD(im, &op, x);
}

static vxk_value combine(onnx_importer *im, int kind, vxk_value a, vxk_value b) {
    vxk_tensor left = vxk_onnx_describe(im, a), right = vxk_onnx_describe(im, b);
    ONNX_REQUIRE(im, left.dtype == right.dtype, "its inputs %s and %s differ in type", TENSOR_TEXT(&left),
                 TENSOR_TEXT(&right));
    vxk_operator op = one_step((vxk_step){.kind = kind});
    return ONNX_ADD(im, &op, a, b);
}

// Where only the second input may broadcast.
static vxk_value combine_onto(onnx_importer *im, int kind, vxk_value a, vxk_value b) {
    vxk_value y = combine(im, kind, a, b);
    vxk_tensor left = vxk_onnx_describe(im, a), right = vxk_onnx_describe(im, b),
               result = vxk_onnx_describe(im, y);
    ONNX_REQUIRE(im, vxk_same_shape(&left, &result), "%s does not broadcast to %s", TENSOR_TEXT(&right),
                 TENSOR_TEXT(&left));
    return y;
}

void vxk_onnx_read_broadcast(onnx_attributes *a, onnx_settings *s) {
    if (a->opset >= 7 || !vxk_onnx_flag(a, "broadcast", false)) return;
    s->has_axis = vxk_onnx_has(a, "axis");
    s->axis = vxk_onnx_axis_attribute(a, 0);
}

vxk_value vxk_onnx_second_operand(onnx_importer *im, const onnx_settings *s) {
    vxk_value b = vxk_onnx_input(im, 1);
    if (!s->has_axis) return b;
    int rank = vxk_onnx_describe(im, vxk_onnx_input(im, 0)).rank;
    return vxk_onnx_align(im, b, vxk_onnx_axis(im, s->axis, rank), rank);
}

static vxk_value add_binary(onnx_importer *im, const onnx_settings *s) {
    return combine(im, im->node->kind->variant, vxk_onnx_input(im, 0), vxk_onnx_second_operand(im, s));
}

static vxk_value add_many(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_value y = vxk_onnx_input(im, 0);
    for (size_t i = 1; i < im->node->proto->n_input; i++)
        y = combine(im, im->node->kind->variant, y, vxk_onnx_input(im, i));
    return y;
}

static vxk_value add_mean(onnx_importer *im, const onnx_settings *s) {
    vxk_step divide = {VXK_STEP_DIV, (float)im->node->proto->n_input, .constant = true};
    return apply(im, divide, add_many(im, s));
}

static vxk_value add_prelu(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_value x = vxk_onnx_input(im, 0), slope = vxk_onnx_input(im, 1);
    int rank = vxk_onnx_describe(im, x).rank;
    // Before opset 7 a list of slopes is one for each channel.
    if (im->network->opset < 7 && rank > 1 && vxk_onnx_describe(im, slope).rank == 1)
        slope = vxk_onnx_align(im, slope, 1, rank);
    return combine_onto(im, VXK_STEP_PRELU, x, slope);
}

static vxk_step *step_of(onnx_settings *s) { return s->op.elementwise.steps; }

static void read_leaky_relu(onnx_attributes *a, onnx_settings *s) {
    step_of(s)->alpha = vxk_onnx_float(a, "alpha", 0.01F);
}

static void read_elu(onnx_attributes *a, onnx_settings *s) {
    step_of(s)->alpha = vxk_onnx_float(a, "alpha", 1);
}

static void read_selu(onnx_attributes *a, onnx_settings *s) {
    step_of(s)->alpha = vxk_onnx_float(a, "alpha", 1.67326319F);
    s->scalar.real = vxk_onnx_float(a, "gamma", 1.05070102F);
}

static void read_hard_sigmoid(onnx_attributes *a, onnx_settings *s) {
    step_of(s)->alpha = vxk_onnx_float(a, "alpha", 0.2F);
    step_of(s)->beta = vxk_onnx_float(a, "beta", 0.5F);
}

static void read_gelu(onnx_attributes *a, onnx_settings *s) {
    s->option = ONNX_CHOICE(a, "approximate", "none", "tanh");
}

static vxk_value add_activation(onnx_importer *im, const onnx_settings *s) {
    vxk_step step = s->op.elementwise.steps[0];
    step.kind = im->node->kind->variant;
    return apply(im, step, vxk_onnx_input(im, 0));
}

static vxk_value add_gelu(onnx_importer *im, const onnx_settings *s) {
    return apply(im, (vxk_step){.kind = s->option ? VXK_STEP_GELU_TANH : VXK_STEP_GELU},
                 vxk_onnx_input(im, 0));
}

static vxk_value add_selu(onnx_importer *im, const onnx_settings *s) {
    return apply(im, (vxk_step){VXK_STEP_MUL, s->scalar.real, .constant = true}, add_activation(im, s));
}

static vxk_value add_neg(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    return apply(im, (vxk_step){VXK_STEP_MUL, -1, .constant = true}, vxk_onnx_input(im, 0));
}

static vxk_value add_abs(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    vxk_step negate_below_zero = {VXK_STEP_PRELU, -1, .constant = true};
    // Adding zero takes the sign off -0.
    return apply(im, (vxk_step){VXK_STEP_ADD, 0, .constant = true},
                 apply(im, negate_below_zero, vxk_onnx_input(im, 0)));
}

// 1 / x, and 1 - x for Not.
static vxk_value add_from_one(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    return apply(im, (vxk_step){im->node->kind->variant, 1, .constant = true, .reversed = true},
                 vxk_onnx_input(im, 0));
}

static void read_clip(onnx_attributes *a, onnx_settings *s) {
    step_of(s)->alpha = a->opset < 11 ? vxk_onnx_float(a, "min", -INFINITY) : -INFINITY;
    step_of(s)->beta = a->opset < 11 ? vxk_onnx_float(a, "max", INFINITY) : INFINITY;
}

// Moves a bound into the step, where it can be fused, if it is known and a float holds it.
static vxk_value take_bound(onnx_importer *im, vxk_value bound, float *into) {
    if (bound == ONNX_NONE) return bound;
    vxk_tensor tensor = vxk_onnx_describe(im, bound);
    ONNX_REQUIRE(im, vxk_element_count(&tensor) == 1, "the bound %s is not one number", TENSOR_TEXT(&tensor));
    if (!tensor.data || (tensor.dtype != VXK_F32 && tensor.dtype != VXK_F16))
        return vxk_onnx_reshape(im, bound, (vxk_shape){0});
    *into = (float)vxk_onnx_real(im, bound, 0);
    return ONNX_NONE;
}

bool vxk_onnx_clip_bounds(onnx_importer *im, const onnx_node *clip, float *low, float *high) {
    vxk_value first = take_bound(im, vxk_onnx_input_of(im, clip, 1), low);
    return take_bound(im, vxk_onnx_input_of(im, clip, 2), high) == ONNX_NONE && first == ONNX_NONE;
}

static vxk_value add_clip(onnx_importer *im, const onnx_settings *s) {
    vxk_step step = s->op.elementwise.steps[0];
    step.kind = VXK_STEP_CLIP;
    vxk_value y = vxk_onnx_input(im, 0), low = take_bound(im, vxk_onnx_input(im, 1), &step.alpha),
              high = take_bound(im, vxk_onnx_input(im, 2), &step.beta);
    if (low != ONNX_NONE) y = combine(im, VXK_STEP_MAX, y, low);
    if (step.alpha != -INFINITY || step.beta != INFINITY) y = apply(im, step, y);
    return high == ONNX_NONE ? y : combine(im, VXK_STEP_MIN, y, high);
}

// Those two concern only the 8-bit floats.
static void read_cast_like(onnx_attributes *a, onnx_settings *s) {
    (void)s;
    vxk_onnx_accept(a, "saturate");
    vxk_onnx_accept(a, "round_mode");
}

static void read_cast(onnx_attributes *a, onnx_settings *s) {
    read_cast_like(a, s);
    if (!vxk_onnx_type(a, "to", &s->tensor.dtype) && !*a->refusals)
        vxk_onnx_refuse(a, "attribute to is missing");
}

static vxk_value add_cast(onnx_importer *im, const onnx_settings *s) {
    return vxk_onnx_convert(im, vxk_onnx_input(im, 0), s->tensor.dtype);
}

static vxk_value add_cast_like(onnx_importer *im, const onnx_settings *s) {
    (void)s;
    return vxk_onnx_convert(im, vxk_onnx_input(im, 0), vxk_onnx_describe(im, vxk_onnx_input(im, 1)).dtype);
}

const onnx_operator vxk_onnx_arithmetic[] = {
    {"Add", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_ADD},
    {"Sub", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_SUB},
    {"Mul", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_MUL},
    {"Div", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_DIV},
    {"And", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_MIN},
    {"Or", 2, 2, vxk_onnx_read_broadcast, add_binary, .variant = VXK_STEP_MAX},
    {"Sum", 1, ONNX_ANY, .add = add_many, .variant = VXK_STEP_ADD},
    {"Mean", 1, ONNX_ANY, .add = add_mean, .variant = VXK_STEP_ADD},
    {"Min", 1, ONNX_ANY, .add = add_many, .variant = VXK_STEP_MIN},
    {"Max", 1, ONNX_ANY, .add = add_many, .variant = VXK_STEP_MAX},
    {"Neg", 1, 1, .add = add_neg},
    {"Abs", 1, 1, .add = add_abs},
    {"Reciprocal", 1, 1, .add = add_from_one, .variant = VXK_STEP_DIV},
    {"Not", 1, 1, .add = add_from_one, .variant = VXK_STEP_SUB},
    {"Round", 1, 1, .add = add_activation, .variant = VXK_STEP_ROUND},
    {"Relu", 1, 1, .add = add_activation, .variant = VXK_STEP_RELU},
    {"LeakyRelu", 1, 1, read_leaky_relu, add_activation, .variant = VXK_STEP_LEAKY_RELU},
    {"PRelu", 2, 2, .add = add_prelu},
    {"Elu", 1, 1, read_elu, add_activation, .variant = VXK_STEP_ELU},
    {"Selu", 1, 1, read_selu, add_selu, .variant = VXK_STEP_ELU},
    {"Sigmoid", 1, 1, .add = add_activation, .variant = VXK_STEP_SIGMOID},
    {"Tanh", 1, 1, .add = add_activation, .variant = VXK_STEP_TANH},
    {"Erf", 1, 1, .add = add_activation, .variant = VXK_STEP_ERF},
    {"Gelu", 1, 1, read_gelu, .add = add_gelu},
    {"HardSwish", 1, 1, .add = add_activation, .variant = VXK_STEP_HARD_SWISH},
    {"HardSigmoid", 1, 1, read_hard_sigmoid, add_activation, .variant = VXK_STEP_HARD_SIGMOID},
    {"Clip", 1, 3, read_clip, .add = add_clip},
    {"Cast", 1, 1, read_cast, .add = add_cast},
    {"CastLike", 2, 2, read_cast_like, add_cast_like, .described = ONNX_INPUT(1)},
    {0},
};
