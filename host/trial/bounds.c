#include "trial/bounds.h"

#include "tensor/element.h"

double vxk_error_bound(vxk_dtype dtype) { return dtype == VXK_F16 ? 2e-3 : vxk_is_float(dtype) ? 2e-5 : 0; }

bool vxk_only_moves(const vxk_operator *op) {
    switch (op->kind) {
    case VXK_OPERATOR_CONV3D:
    case VXK_OPERATOR_POOL3D:
    case VXK_OPERATOR_RESIZE3D:
    case VXK_OPERATOR_NORM:
    case VXK_OPERATOR_BATCH_NORM:
    case VXK_OPERATOR_MEAN:
    case VXK_OPERATOR_ARGMAX:
    case VXK_OPERATOR_SOFTMAX:
    case VXK_OPERATOR_MATMUL:
    case VXK_OPERATOR_ELEMENTWISE: return false;
    default: return true;
    }
}

double vxk_operator_bound(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, vxk_dtype output) {
    if (vxk_only_moves(op)) return 0;
    if (vxk_is_float(output)) return vxk_error_bound(output);
    // A float that lies at a step between two integers may fall to either.
    bool has_steps = op->kind == VXK_OPERATOR_ELEMENTWISE && op->elementwise.step_count > 0;
    for (size_t i = 0; has_steps && output != VXK_BOOL && i < x_count; i++)
        if (vxk_is_float(xs[i].dtype)) return 1;
    return 0;
}
