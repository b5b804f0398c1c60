#ifndef VXK_TRIAL_BOUNDS_H
#define VXK_TRIAL_BOUNDS_H

#include <voxkern/trial.h>

// Whether each output element has the bits of an input element, or is a constant.
bool vxk_only_moves(const vxk_operator *op);

// The bound of vxk_compare() that the operator keeps on well conditioned data.
double vxk_operator_bound(const vxk_operator *op, const vxk_tensor *xs, size_t x_count, vxk_dtype output);

#endif
