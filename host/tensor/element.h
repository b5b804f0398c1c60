// Reading single elements of the types that convolution takes.
#ifndef VXK_TENSOR_ELEMENT_H
#define VXK_TENSOR_ELEMENT_H

#include "base/half.h"
#include <voxkern/tensor.h>

static inline double vxk_read_element(const void *elements, vxk_dtype dtype, int64_t index) {
    switch (dtype) {
    case VXK_F16: return vxk_half_to_float(((const uint16_t *)elements)[index]);
    case VXK_U8: return ((const uint8_t *)elements)[index];
    case VXK_S8: return ((const int8_t *)elements)[index];
    case VXK_S32: return ((const int32_t *)elements)[index];
    default: return ((const float *)elements)[index];
    }
}

#endif
