// A caller's own result against the reference.
#include "base/error.h"
#include "trial/operator.h"
#include "trial/tensors.h"
#include <voxkern/trial.h>

vxk_status vxk_verify(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, const vxk_tensor *ys,
                      size_t y_count, vxk_difference *difference) {
    vxk_tensor y;
    size_t count = 0;
    VXK_TRY(vxk_operator_output(op, xs, x_count, &y, &count));
    VXK_REQUIRE(y_count == count && (ys || count == 0), "there are %zu outputs, expected %zu",
                ys ? y_count : 0, count);
    double bound = op->kind == VXK_OPERATOR_CONV3D ? vxk_error_bound(y.dtype) : 0;
    if (difference) *difference = (vxk_difference){.bound = bound};
    vxk_tensors expected;
    vxk_status status = vxk_tensors_create(NULL, &y, count, &expected);
    if (status == VXK_OK) status = vxk_operator_run_reference(op, xs, x_count, expected.items, count);
    for (size_t i = 0; status == VXK_OK && i < count; i++)
        status = vxk_compare(&ys[i], &expected.items[i], bound, difference);
    vxk_tensors_free(&expected);
    return status;
}
