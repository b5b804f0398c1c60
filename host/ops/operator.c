// The table from an operator's kind to its functions.
#include "ops/operator.h"

#include "base/text.h"
#include "ops/norm/moments.h"
#include "ops/reduce/checks.h"
#include <string.h>

static const struct {
    const char *name;
    size_t fewest_inputs, most_inputs;
} kinds[] = {
    [VXK_OPERATOR_CONV3D] = {"conv3d", 1, 3},
    [VXK_OPERATOR_UPSAMPLE3D] = {"upsample3d", 1, 1},
    [VXK_OPERATOR_TILE] = {"tile", 1, 1},
    [VXK_OPERATOR_STACK] = {"stack", 0, SIZE_MAX},
    [VXK_OPERATOR_UNSTACK] = {"unstack", 1, 1},
    [VXK_OPERATOR_POOL3D] = {"pool3d", 1, 1},
    [VXK_OPERATOR_RESIZE3D] = {"resize3d", 1, 1},
    [VXK_OPERATOR_NORM] = {"norm", 1, 3},
    [VXK_OPERATOR_BATCH_NORM] = {"batch_norm", 5, 5},
    [VXK_OPERATOR_MEAN] = {"mean", 1, 1},
    [VXK_OPERATOR_ARGMAX] = {"argmax", 1, 1},
    [VXK_OPERATOR_SOFTMAX] = {"softmax", 1, 1},
    [VXK_OPERATOR_MATMUL] = {"matmul", 2, 3},
    [VXK_OPERATOR_ELEMENTWISE] = {"elementwise", 1, VXK_MAX_ELEMENTWISE_INPUTS},
    [VXK_OPERATOR_CONCAT] = {"concat", 0, SIZE_MAX},
    [VXK_OPERATOR_PAD] = {"pad", 1, 1},
    [VXK_OPERATOR_RESHAPE] = {"reshape", 1, 1},
    [VXK_OPERATOR_EXPAND] = {"expand", 1, 1},
    [VXK_OPERATOR_TRANSPOSE] = {"transpose", 1, 1},
    [VXK_OPERATOR_SLICE] = {"slice", 1, 1},
};

const char *vxk_operator_name(vxk_operator_kind kind) {
    return (size_t)kind < VXK_COUNT(kinds) ? kinds[kind].name : NULL;
}

const char *vxk_step_name(vxk_step_kind kind) {
    static const char *const names[] = {"add",     "sub",        "mul",          "div",        "min",
                                        "max",     "prelu",      "relu",         "leaky_relu", "elu",
                                        "sigmoid", "tanh",       "erf",          "gelu",       "gelu_tanh",
                                        "swish",   "hard_swish", "hard_sigmoid", "clip",       "round"};
    return (size_t)kind < VXK_COUNT(names) ? names[kind] : NULL;
}

vxk_status vxk_operator_init(const char *name, vxk_operator *op) {
    VXK_REQUIRE(name && op, "the operator or its name is NULL");
    char known[256] = "";
    for (size_t i = 0; i < VXK_COUNT(kinds); i++) {
        vxk_append(known, sizeof known, "%s%s", i ? ", " : "", kinds[i].name);
        if (strcmp(name, kinds[i].name) != 0) continue;
        memset(op, 0, sizeof *op);
        op->kind = (vxk_operator_kind)i;
        if (i == VXK_OPERATOR_UPSAMPLE3D) op->upsample3d = (vxk_upsample3d_params){.factors = {1, 1, 1}};
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown operator '%.40s'; use %s", name, known);
}

vxk_status vxk_operator_check(const vxk_operator *op) {
    VXK_REQUIRE(op, "the operator is NULL");
    VXK_REQUIRE(vxk_operator_name(op->kind), "unknown operator %d", (int)op->kind);
    return VXK_OK;
}

static vxk_status check_inputs(const vxk_operator *op, const vxk_tensor *xs, size_t count) {
    VXK_TRY(vxk_operator_check(op));
    const char *name = kinds[op->kind].name;
    size_t fewest = kinds[op->kind].fewest_inputs, most = kinds[op->kind].most_inputs;
    if (op->kind == VXK_OPERATOR_CONV3D && op->conv3d.weights) most = 1;
    VXK_REQUIRE(xs || count == 0, "%s: the inputs are NULL", name);
    VXK_REQUIRE(count == 1 || most > 1, "%s takes one input, not %zu", name, count);
    VXK_REQUIRE(count == most || fewest < most, "%s takes %zu inputs, not %zu", name, most, count);
    VXK_REQUIRE(count >= fewest && count <= most, "%s takes %zu to %zu inputs, not %zu", name, fewest, most,
                count);
    return VXK_OK;
}

static const vxk_tensor *optional(const vxk_tensor *xs, size_t count, size_t index) {
    return index < count ? &xs[index] : NULL;
}

vxk_conv3d_params vxk_operator_conv3d(const vxk_operator *op, const vxk_tensor *xs, size_t x_count) {
    vxk_conv3d_params params = op->conv3d;
    const vxk_quantization *q = &op->quantization;
    if (!params.quantization && (q->x_scale != 0 || q->w_scale != 0 || q->y_scale != 0 || q->w_scales))
        params.quantization = q;
    if (x_count > 1) {
        params.weights = &xs[1];
        params.bias = optional(xs, x_count, 2);
    }
    return params;
}

vxk_status vxk_operator_view(const vxk_operator *op, const vxk_tensor *x, vxk_tensor *view) {
    switch (op->kind) {
    case VXK_OPERATOR_RESHAPE: return vxk_reshape_view(&op->shape, x, view);
    case VXK_OPERATOR_EXPAND: return vxk_expand_view(&op->shape, x, view);
    case VXK_OPERATOR_TRANSPOSE: return vxk_transpose_view(&op->transpose, x, view);
    default: return vxk_slice_view(&op->slice, x, view);
    }
}

// For operators whose output has the type and shape of their input, or of a view of it.
static vxk_status describe_like(const vxk_operator *op, const vxk_tensor *xs, size_t count, vxk_tensor *y) {
    VXK_TRY(vxk_check_shape(xs, "input"));
    vxk_tensor like = vxk_dense_like(xs);
    if (vxk_operator_is_view(op)) {
        VXK_TRY(vxk_operator_view(op, &like, &like));
    } else if (op->kind == VXK_OPERATOR_SOFTMAX) {
        VXK_TRY(vxk_blame("softmax", vxk_check_floats(xs, "input")));
        VXK_TRY(vxk_blame("softmax", vxk_resolve_axis(&(int){op->axis}, xs->rank, "input")));
    } else {
        VXK_TRY(vxk_norm_check(&op->norm, xs, optional(xs, count, 1), optional(xs, count, 2),
                               optional(xs, count, 3), optional(xs, count, 4)));
    }
    like = vxk_dense_like(&like);
    return vxk_describe_output(&like, y);
}

vxk_status vxk_operator_output(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, vxk_tensor *y,
                               size_t *y_count) {
    VXK_TRY(check_inputs(op, xs, x_count));
    VXK_REQUIRE(y_count, "the place for the count of outputs is NULL");
    *y_count = 1;
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: {
        vxk_conv3d_params params = vxk_operator_conv3d(op, xs, x_count);
        return vxk_conv3d_output(&params, xs, y);
    }
    case VXK_OPERATOR_UPSAMPLE3D: return vxk_upsample3d_output(&op->upsample3d, xs, y);
    case VXK_OPERATOR_TILE: return vxk_tile_output(&op->tile, xs, y);
    case VXK_OPERATOR_STACK: return vxk_stack_output(op->axis, xs, x_count, y);
    case VXK_OPERATOR_UNSTACK: return vxk_unstack_output(op->axis, xs, y, y_count);
    case VXK_OPERATOR_POOL3D: return vxk_pool3d_output(&op->pool3d, xs, y);
    case VXK_OPERATOR_RESIZE3D: return vxk_resize3d_output(&op->resize3d, xs, y);
    case VXK_OPERATOR_MEAN: return vxk_mean_output(&op->mean, xs, y);
    case VXK_OPERATOR_ARGMAX: return vxk_argmax_output(&op->argmax, xs, y);
    case VXK_OPERATOR_MATMUL: return vxk_matmul_output(&op->matmul, xs, xs + 1, optional(xs, x_count, 2), y);
    case VXK_OPERATOR_ELEMENTWISE: return vxk_elementwise_output(&op->elementwise, xs, x_count, y);
    case VXK_OPERATOR_CONCAT: return vxk_concat_output(op->axis, xs, x_count, y);
    case VXK_OPERATOR_PAD: return vxk_pad_output(&op->pad, xs, y);
    default: return describe_like(op, xs, x_count, y);
    }
}

static vxk_status copy_view(vxk_device *device, const vxk_operator *op, const vxk_tensor *x,
                            const vxk_tensor *y) {
    vxk_tensor view;
    vxk_status status = vxk_operator_view(op, x, &view);
    if (status == VXK_OK) return vxk_copy(device, &view, y);
    if (status != VXK_ERROR_UNSUPPORTED) return status;
    // Where `x` cannot take the output's shape, the output takes that of `x`.
    VXK_TRY(describe_like(op, x, 1, &view));
    VXK_TRY(vxk_blame("reshape", vxk_check_matches(y, &view, "output")));
    vxk_shape shape = {.rank = x->rank};
    memcpy(shape.extents, x->shape, sizeof shape.extents);
    VXK_TRY(vxk_reshape_view(&shape, y, &view));
    return vxk_copy(device, x, &view);
}

vxk_status vxk_operator_run(vxk_device *device, const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                            const vxk_tensor *ys, size_t y_count) {
    VXK_TRY(check_inputs(op, xs, x_count));
    VXK_REQUIRE(y_count == 1 || op->kind == VXK_OPERATOR_UNSTACK, "%s has one output, not %zu",
                kinds[op->kind].name, y_count);
    const vxk_tensor *second = optional(xs, x_count, 1), *third = optional(xs, x_count, 2);
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: {
        vxk_conv3d_params params = vxk_operator_conv3d(op, xs, x_count);
        return vxk_conv3d(device, &params, xs, ys);
    }
    case VXK_OPERATOR_UPSAMPLE3D: return vxk_upsample3d(device, &op->upsample3d, xs, ys);
    case VXK_OPERATOR_TILE: return vxk_tile(device, &op->tile, xs, ys);
    case VXK_OPERATOR_STACK: return vxk_stack(device, op->axis, xs, x_count, ys);
    case VXK_OPERATOR_UNSTACK: return vxk_unstack(device, op->axis, xs, ys, y_count);
    case VXK_OPERATOR_POOL3D: return vxk_pool3d(device, &op->pool3d, xs, ys);
    case VXK_OPERATOR_RESIZE3D: return vxk_resize3d(device, &op->resize3d, xs, ys);
    case VXK_OPERATOR_NORM: return vxk_norm(device, &op->norm, xs, second, third, ys);
    case VXK_OPERATOR_BATCH_NORM:
        return vxk_batch_norm(device, &op->norm, xs, second, third, xs + 3, xs + 4, ys);
    case VXK_OPERATOR_MEAN: return vxk_mean(device, &op->mean, xs, ys);
    case VXK_OPERATOR_ARGMAX: return vxk_argmax(device, &op->argmax, xs, ys);
    case VXK_OPERATOR_SOFTMAX: return vxk_softmax(device, op->axis, xs, ys);
    case VXK_OPERATOR_MATMUL: return vxk_matmul(device, &op->matmul, xs, second, third, ys);
    case VXK_OPERATOR_ELEMENTWISE: return vxk_elementwise(device, &op->elementwise, xs, x_count, ys);
    case VXK_OPERATOR_CONCAT: return vxk_concat(device, op->axis, xs, x_count, ys);
    case VXK_OPERATOR_PAD: return vxk_pad(device, &op->pad, xs, ys);
    default: return copy_view(device, op, xs, ys);
    }
}

vxk_operator vxk_operator_for_reference(const vxk_operator *op) {
    vxk_operator plain = *op;
    if (op->kind == VXK_OPERATOR_CONV3D) plain.conv3d.algorithm = NULL;
    return plain;
}

vxk_status vxk_operator_run_reference(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                      const vxk_tensor *ys, size_t y_count) {
    vxk_operator plain = vxk_operator_for_reference(op);
    vxk_device *reference = NULL;
    VXK_TRY(vxk_device_open(&(vxk_device_params){.name = "reference", .cache_dir = ""}, &reference));
    vxk_status status = vxk_operator_run(reference, &plain, xs, x_count, ys, y_count);
    vxk_device_destroy(reference);
    return status;
}
