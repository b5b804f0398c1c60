// What the references of the copying operators share: visiting a view element by element.
#ifndef VXK_OPS_COPY_REFERENCE_H
#define VXK_OPS_COPY_REFERENCE_H

#include "device/call.h"
#include <string.h>

typedef struct vxk_index {
    int64_t at[VXK_MAX_RANK];
} vxk_index;

// Steps to the next element, last axis fastest. Returns false after the last one.
static inline bool vxk_next_index(const vxk_tensor *view, vxk_index *index) {
    for (int i = view->rank - 1; i >= 0; i--) {
        if (++index->at[i] < view->shape[i]) return true;
        index->at[i] = 0;
    }
    return false;
}

static inline char *vxk_element_at(const vxk_tensor *view, const vxk_index *index) {
    int64_t position = 0;
    for (int i = 0; i < view->rank; i++) position += index->at[i] * view->strides[i];
    return (char *)view->buffer->handle + view->offset + position * (int64_t)vxk_dtype_size(view->dtype);
}

static inline void vxk_copy_element(const vxk_tensor *x, const vxk_index *from, const vxk_tensor *y,
                                    const vxk_index *to) {
    memcpy(vxk_element_at(y, to), vxk_element_at(x, from), vxk_dtype_size(x->dtype));
}

#endif
