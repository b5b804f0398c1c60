#ifndef VXK_TRIAL_OPERATOR_H
#define VXK_TRIAL_OPERATOR_H

#include <voxkern/operator.h>

vxk_status vxk_operator_check(const vxk_operator *op);

// The parameters with their quantization attached. They point into `op`.
vxk_conv3d_params vxk_operator_conv3d(const vxk_operator *op);

vxk_status vxk_operator_run_reference(const vxk_operator *op, const vxk_tensor *xs, size_t x_count,
                                      const vxk_tensor *ys, size_t y_count);

#endif
