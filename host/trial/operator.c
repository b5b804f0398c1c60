#include "trial/operator.h"

#include "base/error.h"
#include "base/numbers.h"
#include <string.h>

static const char *const names[] = {"conv3d", "upsample3d", "tile", "stack", "unstack"};

const char *vxk_operator_name(vxk_operator_kind kind) { return names[kind]; }

vxk_status vxk_operator_init(const char *name, vxk_operator *op) {
    VXK_REQUIRE(name && op, "the operator or its name is NULL");
    for (size_t i = 0; i < VXK_COUNT(names); i++) {
        if (strcmp(name, names[i]) != 0) continue;
        *op = (vxk_operator){.kind = (vxk_operator_kind)i};
        if (i == VXK_OPERATOR_UPSAMPLE3D) op->upsample3d = (vxk_upsample3d_params){.factors = {1, 1, 1}};
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT,
                    "unknown operator '%.40s'; use conv3d, upsample3d, tile, stack or unstack", name);
}

vxk_status vxk_operator_check(const vxk_operator *op) {
    VXK_REQUIRE(op, "the operator is NULL");
    VXK_REQUIRE((size_t)op->kind < VXK_COUNT(names), "unknown operator %d", (int)op->kind);
    return VXK_OK;
}

vxk_conv3d_params vxk_operator_conv3d(const vxk_operator *op) {
    vxk_conv3d_params params = op->conv3d;
    const vxk_quantization *q = &op->quantization;
    if (!params.quantization && (q->x_scale != 0 || q->w_scale != 0 || q->y_scale != 0 || q->w_scales))
        params.quantization = q;
    return params;
}

static vxk_status check_inputs(const vxk_operator *op, size_t x_count) {
    VXK_TRY(vxk_operator_check(op));
    VXK_REQUIRE(x_count == 1 || op->kind == VXK_OPERATOR_STACK, "%s takes one input, not %zu",
                names[op->kind], x_count);
    return VXK_OK;
}

vxk_status vxk_operator_output(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, vxk_tensor *y,
                               size_t *y_count) {
    VXK_TRY(check_inputs(op, x_count));
    VXK_REQUIRE(y_count, "the place for the count of outputs is NULL");
    *y_count = 1;
    vxk_conv3d_params conv3d = vxk_operator_conv3d(op);
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: return vxk_conv3d_output(&conv3d, xs, y);
    case VXK_OPERATOR_UPSAMPLE3D: return vxk_upsample3d_output(&op->upsample3d, xs, y);
    case VXK_OPERATOR_TILE: return vxk_tile_output(&op->tile, xs, y);
    case VXK_OPERATOR_STACK: return vxk_stack_output(op->axis, xs, x_count, y);
    default: return vxk_unstack_output(op->axis, xs, y, y_count);
    }
}

vxk_status vxk_operator_run(vxk_device *device, const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                            const vxk_tensor *ys, size_t y_count) {
    VXK_TRY(check_inputs(op, x_count));
    VXK_REQUIRE(y_count == 1 || op->kind == VXK_OPERATOR_UNSTACK, "%s has one output, not %zu",
                names[op->kind], y_count);
    vxk_conv3d_params conv3d = vxk_operator_conv3d(op);
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D: return vxk_conv3d(device, &conv3d, xs, ys);
    case VXK_OPERATOR_UPSAMPLE3D: return vxk_upsample3d(device, &op->upsample3d, xs, ys);
    case VXK_OPERATOR_TILE: return vxk_tile(device, &op->tile, xs, ys);
    case VXK_OPERATOR_STACK: return vxk_stack(device, op->axis, xs, x_count, ys);
    default: return vxk_unstack(device, op->axis, xs, ys, y_count);
    }
}

vxk_status vxk_operator_run_reference(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                      const vxk_tensor *ys, size_t y_count) {
    vxk_operator plain = *op;
    if (op->kind == VXK_OPERATOR_CONV3D) plain.conv3d.algorithm = NULL;
    vxk_device *reference = NULL;
    VXK_TRY(vxk_device_open(&(vxk_device_params){.name = "reference", .cache_dir = ""}, &reference));
    vxk_status status = vxk_operator_run(reference, &plain, xs, x_count, ys, y_count);
    vxk_device_destroy(reference);
    return status;
}
