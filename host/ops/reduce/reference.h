// What the references of the operators that combine elements share: values in double, and parts of views.
#ifndef VXK_OPS_REDUCE_REFERENCE_H
#define VXK_OPS_REDUCE_REFERENCE_H

#include "ops/copy/reference.h"
#include "tensor/element.h"

static inline double vxk_value_at(const vxk_tensor *view, const vxk_index *index) {
    return vxk_read_element(vxk_element_at(view, index), view->dtype, 0);
}

static inline void vxk_set_value_at(const vxk_tensor *view, const vxk_index *index, double value) {
    vxk_write_element(vxk_element_at(view, index), view->dtype, 0, value);
}

// Keeps `count` positions of an axis, from `first` on.
static inline void vxk_narrow(vxk_tensor *view, int axis, int64_t first, int64_t count) {
    view->offset += first * view->strides[axis] * (int64_t)vxk_dtype_size(view->dtype);
    view->shape[axis] = count;
}

// NaN if the view is empty.
double vxk_reference_mean(const vxk_tensor *view);

// In these, `y` has the rank of `x`, and an extent of 1 along the axes that are reduced.
void vxk_mean_reference(const vxk_tensor *x, const vxk_tensor *y);
void vxk_argmax_reference(int axis, bool takes_last, const vxk_tensor *x, const vxk_tensor *y);

void vxk_softmax_reference(int axis, const vxk_tensor *x, const vxk_tensor *y);

#endif
