#ifndef VXK_OPS_OPERATOR_H
#define VXK_OPS_OPERATOR_H

#include <voxkern/operator.h>

vxk_status vxk_operator_check(const vxk_operator *op);

// A convolution's parameters with their quantization attached, and with the weights and the bias that follow
// the first of `xs`, if any do. They point into both.
vxk_conv3d_params vxk_operator_conv3d(const vxk_operator *op, const vxk_tensor *xs, size_t x_count);

static inline bool vxk_operator_is_view(const vxk_operator *op) { return op->kind >= VXK_OPERATOR_RESHAPE; }

vxk_status vxk_operator_view(const vxk_operator *op, const vxk_tensor *x, vxk_tensor *view);

// Without a forced algorithm, which the reference would decline.
vxk_operator vxk_operator_for_reference(const vxk_operator *op);

vxk_status vxk_operator_run_reference(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                      const vxk_tensor *ys, size_t y_count);

#endif
