// Operators that sum or compare along axes: norms, means, softmax, argmax and matrix products.
#include "onnx/importer.h"

#include <float.h>

// To the norms, zero would mean their default.
static void read_epsilon(onnx_attributes *a, onnx_settings *s) {
    float epsilon = vxk_onnx_float(a, "epsilon", 1e-5F);
    s->op =
        (vxk_operator){VXK_OPERATOR_NORM, .norm = {VXK_NCDHW, .epsilon = epsilon == 0 ? FLT_MIN : epsilon}};
}

static void read_batch_norm(onnx_attributes *a, onnx_settings *s) {
    read_epsilon(a, s);
    s->op.kind = VXK_OPERATOR_BATCH_NORM;
    vxk_onnx_accept(a, "momentum");
    vxk_onnx_only(a, "spatial", 1);
    bool trains = vxk_onnx_flag(a, "training_mode", false);
    if (a->opset < 7) trains |= !vxk_onnx_flag(a, "is_test", false);
    for (size_t i = 1; i < a->node->n_output; i++) trains |= *a->node->output[i] != '\0';
    if (trains) vxk_onnx_refuse(a, "training_mode=1 is not supported; export the network in evaluation mode");
}

static vxk_value add_as_read(onnx_importer *im, const onnx_settings *s) {
    return vxk_onnx_add(im, &s->op, vxk_onnx_inputs(im), im->node->proto->n_input);
}

// One value for each group becomes one for each channel.
static vxk_value spread(onnx_importer *im, vxk_value values, int64_t groups, int64_t channels) {
    vxk_tensor tensor = vxk_onnx_describe(im, values);
    ONNX_REQUIRE(im, tensor.rank == 1 && tensor.shape[0] == groups,
                 "its input %s must have %" PRId64 " values", TENSOR_TEXT(&tensor), groups);
    values =
        vxk_onnx_expand(im, vxk_onnx_align(im, values, 0, 2), (vxk_shape){2, {groups, channels / groups}});
    return vxk_onnx_reshape(im, values, (vxk_shape){1, {channels}});
}

static vxk_value norm_groups(onnx_importer *im, const onnx_settings *s, vxk_value x, int64_t groups,
                             bool per_group) {
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    ONNX_REQUIRE(im, tensor.rank >= 2 && tensor.shape[1] % groups == 0, "%s does not make %" PRId64 " groups",
                 TENSOR_TEXT(&tensor), groups);
    vxk_value inputs[] = {x, vxk_onnx_input(im, 1), vxk_onnx_input(im, 2)};
    for (int i = 1; i < 3 && per_group; i++) inputs[i] = spread(im, inputs[i], groups, tensor.shape[1]);
    vxk_operator op = s->op;
    op.norm.groups = groups;
    return vxk_onnx_add(im, &op, inputs, 3);
}

// PyTorch writes a group norm as an instance norm between two reshapes, the first to [N, groups, -1].
static vxk_value add_instance_norm(onnx_importer *im, const onnx_settings *s) {
    vxk_value unshaped = vxk_onnx_binding(im, im->node->inputs[0])->unshaped;
    if (unshaped == ONNX_NONE) return add_as_read(im, s);
    vxk_tensor whole = vxk_onnx_describe(im, unshaped),
               grouped = vxk_onnx_describe(im, vxk_onnx_input(im, 0));
    if (whole.rank < 2 || grouped.rank < 2 || !vxk_element_count(&whole) ||
        whole.shape[0] != grouped.shape[0] || whole.shape[1] % grouped.shape[1])
        return add_as_read(im, s);
    vxk_value y = norm_groups(im, s, unshaped, grouped.shape[1], true);
    vxk_onnx_output(im, 0)->unshaped = y;
    return vxk_onnx_reshape(im, y, vxk_onnx_shape_of(&grouped));
}

// The statistics are in f32, which is stash_type 1.
static void read_group_norm(onnx_attributes *a, onnx_settings *s) {
    read_epsilon(a, s);
    vxk_onnx_only(a, "stash_type", 1);
    vxk_onnx_require(a, "num_groups");
    s->scalar.integer = vxk_onnx_int(a, "num_groups", 1, 1, INT32_MAX);
}

static vxk_value add_group_norm(onnx_importer *im, const onnx_settings *s) {
    return norm_groups(im, s, vxk_onnx_input(im, 0), s->scalar.integer, im->network->opset < 21);
}

static void read_layer_norm(onnx_attributes *a, onnx_settings *s) {
    read_epsilon(a, s);
    vxk_onnx_only(a, "stash_type", 1);
    s->axis = vxk_onnx_axis_attribute(a, -1);
}

static vxk_value add_layer_norm(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0), bias = vxk_onnx_input(im, 2);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    int axis = vxk_onnx_axis(im, s->axis, tensor.rank);
    vxk_shape rows = {3,
                      {vxk_onnx_product(&tensor, 0, axis), 1, vxk_onnx_product(&tensor, axis, tensor.rank)}};
    vxk_value y =
        vxk_onnx_reshape(im, ONNX_ADD(im, &s->op, vxk_onnx_reshape(im, x, rows)), vxk_onnx_shape_of(&tensor));
    vxk_operator affine = {VXK_OPERATOR_ELEMENTWISE,
                           .elementwise = {bias == ONNX_NONE ? 1 : 2,
                                           .steps = {{.kind = VXK_STEP_MUL}, {.kind = VXK_STEP_ADD}}}};
    y = ONNX_ADD(im, &affine, y, vxk_onnx_input(im, 1), bias);
    vxk_tensor result = vxk_onnx_describe(im, y);
    ONNX_REQUIRE(im, vxk_same_shape(&tensor, &result), "its scale or bias does not broadcast to %s",
                 TENSOR_TEXT(&tensor));
    return y;
}

static void read_reduce(onnx_attributes *a, onnx_settings *s) {
    s->op = (vxk_operator){VXK_OPERATOR_MEAN, .mean = {.keeps_axes = vxk_onnx_flag(a, "keepdims", true)}};
    s->axes = vxk_onnx_any_ints(a, "axes");
    s->option = vxk_onnx_flag(a, "noop_with_empty_axes", false);
}

static vxk_value add_reduce_mean(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    int rank = vxk_onnx_describe(im, x).rank;
    unsigned axes = vxk_onnx_axis_set(im, vxk_onnx_list(im, s->axes, 1), rank);
    if (!axes && s->option) return x;
    vxk_operator op = s->op;
    for (int i = 0; i < rank; i++)
        if (axes >> i & 1) op.mean.axes[op.mean.axis_count++] = i;
    return ONNX_ADD(im, &op, x);
}

// Exporters count elements with it.
static vxk_value add_reduce_prod(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    ONNX_SUPPORT(im, tensor.rank == 1 && !vxk_is_float(tensor.dtype),
                 "it takes only a list of integers, not %s", TENSOR_TEXT(&tensor));
    if (!vxk_onnx_axis_set(im, vxk_onnx_list(im, s->axes, 1), 1) && s->option) return x;
    onnx_integers factors = vxk_onnx_integers(im, x);
    uint64_t product = 1;
    for (size_t i = 0; i < factors.count; i++) product *= (uint64_t)factors.values[i];
    return vxk_onnx_align(im, vxk_onnx_number(im, tensor.dtype, (int64_t)product), 0, s->op.mean.keeps_axes);
}

static void read_argmax(onnx_attributes *a, onnx_settings *s) {
    s->op.kind = VXK_OPERATOR_ARGMAX;
    s->op.argmax.axis = vxk_onnx_axis_attribute(a, 0);
    s->op.argmax.keeps_axis = vxk_onnx_flag(a, "keepdims", true);
    s->op.argmax.takes_last = vxk_onnx_flag(a, "select_last_index", false);
    s->op.argmax.dtype = VXK_S64;
}

// Before opset 13 it runs over all axes from `axis` on.
static void read_softmax(onnx_attributes *a, onnx_settings *s) {
    s->option = a->opset < 13;
    s->axis = vxk_onnx_axis_attribute(a, s->option ? 1 : -1);
}

static vxk_value add_softmax(onnx_importer *im, const onnx_settings *s) {
    vxk_value x = vxk_onnx_input(im, 0);
    vxk_tensor tensor = vxk_onnx_describe(im, x);
    vxk_operator op = {VXK_OPERATOR_SOFTMAX, .axis = vxk_onnx_axis(im, s->axis, tensor.rank)};
    if (!s->option || op.axis == tensor.rank - 1) return ONNX_ADD(im, &op, x);
    x = vxk_onnx_flatten(im, x, op.axis);
    op.axis = 1;
    return vxk_onnx_reshape(im, ONNX_ADD(im, &op, x), vxk_onnx_shape_of(&tensor));
}

static void read_matmul(onnx_attributes *a, onnx_settings *s) {
    (void)a;
    s->op.kind = VXK_OPERATOR_MATMUL;
}

static void read_gemm(onnx_attributes *a, onnx_settings *s) {
    read_matmul(a, s);
    vxk_matmul_params *p = &s->op.matmul;
    if (a->opset < 7) vxk_onnx_accept(a, "broadcast");
    p->transposes_a = vxk_onnx_flag(a, "transA", false);
    p->transposes_b = vxk_onnx_flag(a, "transB", false);
    p->alpha = vxk_onnx_float(a, "alpha", 1);
    p->beta = vxk_onnx_float(a, "beta", 1);
    p->scales = p->alpha != 1 || p->beta != 1;
}

static vxk_value add_gemm(onnx_importer *im, const onnx_settings *s) {
    vxk_value a = vxk_onnx_input(im, 0), b = vxk_onnx_input(im, 1);
    vxk_tensor left = vxk_onnx_describe(im, a), right = vxk_onnx_describe(im, b);
    ONNX_REQUIRE(im, left.rank == 2 && right.rank == 2, "%s and %s are not both matrices", TENSOR_TEXT(&left),
                 TENSOR_TEXT(&right));
    return ONNX_ADD(im, &s->op, a, b, vxk_onnx_input(im, 2));
}

const onnx_operator vxk_onnx_reductions[] = {
    {"BatchNormalization", 5, 5, read_batch_norm, add_as_read, .parameters = ONNX_INPUTS_FROM(1),
     .flags = ONNX_LAYER},
    {"InstanceNormalization", 3, 3, read_epsilon, add_instance_norm, .parameters = ONNX_INPUTS_FROM(1),
     .flags = ONNX_LAYER},
    {"GroupNormalization", 3, 3, read_group_norm, add_group_norm, .parameters = ONNX_INPUTS_FROM(1),
     .flags = ONNX_LAYER},
    {"LayerNormalization", 2, 3, read_layer_norm, add_layer_norm, .flags = ONNX_LAYER},
    {"ReduceMean", 1, 2, read_reduce, add_reduce_mean, .parameters = ONNX_INPUT(1), .flags = ONNX_LAYER},
    {"ReduceProd", 1, 2, read_reduce, add_reduce_prod, .flags = ONNX_FOLDS_ONLY},
    {"ArgMax", 1, 1, read_argmax, add_as_read, .flags = ONNX_LAYER},
    {"Softmax", 1, 1, read_softmax, add_softmax, .flags = ONNX_LAYER},
    {"MatMul", 2, 2, read_matmul, add_as_read, .flags = ONNX_LAYER},
    {"Gemm", 2, 3, read_gemm, add_gemm, .flags = ONNX_LAYER},
    {0},
};
