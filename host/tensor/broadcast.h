// NumPy's broadcasting: shapes are aligned at the last axis, and an extent of 1 repeats.
#ifndef VXK_TENSOR_BROADCAST_H
#define VXK_TENSOR_BROADCAST_H

#include <voxkern/tensor.h>

// Widens the shape of `both` to take in that of `x`. Returns false, and changes nothing, if they clash.
static inline bool vxk_broadcast_shape(vxk_tensor *both, const vxk_tensor *x) {
    vxk_tensor wide = *both;
    if (x->rank > wide.rank) wide.rank = x->rank;
    for (int back = 1; back <= wide.rank; back++) {
        int64_t first = back <= both->rank ? both->shape[both->rank - back] : 1;
        int64_t second = back <= x->rank ? x->shape[x->rank - back] : 1;
        if (first != second && first != 1 && second != 1) return false;
        wide.shape[wide.rank - back] = first == 1 ? second : first;
    }
    *both = wide;
    return true;
}

// A view from vxk_make_view(), repeated to a shape that it broadcasts to.
static inline vxk_tensor vxk_broadcast_view(const vxk_tensor *view, const vxk_tensor *like) {
    vxk_tensor wide = *view;
    wide.rank = like->rank;
    for (int i = 0, own = view->rank - like->rank; i < like->rank; i++, own++) {
        wide.shape[i] = like->shape[i];
        wide.strides[i] = own < 0 ? 0 : view->strides[own];
    }
    return wide;
}

#endif
