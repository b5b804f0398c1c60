// Reading and writing single elements of every type.
#ifndef VXK_TENSOR_ELEMENT_H
#define VXK_TENSOR_ELEMENT_H

#include "base/half.h"
#include <voxkern/tensor.h>

static inline bool vxk_is_float(vxk_dtype dtype) {
    return dtype == VXK_F32 || dtype == VXK_F16 || dtype == VXK_F64;
}

// For integers and bool. A u64 keeps its bits.
static inline int64_t vxk_read_integer(const void *elements, vxk_dtype dtype, int64_t index) {
    switch (dtype) {
    case VXK_BOOL: return ((const uint8_t *)elements)[index] != 0;
    case VXK_U8: return ((const uint8_t *)elements)[index];
    case VXK_S8: return ((const int8_t *)elements)[index];
    case VXK_U16: return ((const uint16_t *)elements)[index];
    case VXK_S16: return ((const int16_t *)elements)[index];
    case VXK_U32: return ((const uint32_t *)elements)[index];
    case VXK_S32: return ((const int32_t *)elements)[index];
    default: return ((const int64_t *)elements)[index];
    }
}

// For integers, which wrap, and bool.
static inline void vxk_write_integer(void *elements, vxk_dtype dtype, int64_t index, int64_t value) {
    switch (dtype) {
    case VXK_BOOL: ((uint8_t *)elements)[index] = value != 0; break;
    case VXK_U8:
    case VXK_S8: ((uint8_t *)elements)[index] = (uint8_t)value; break;
    case VXK_U16:
    case VXK_S16: ((uint16_t *)elements)[index] = (uint16_t)value; break;
    case VXK_U32:
    case VXK_S32: ((uint32_t *)elements)[index] = (uint32_t)value; break;
    default: ((int64_t *)elements)[index] = value;
    }
}

static inline double vxk_read_element(const void *elements, vxk_dtype dtype, int64_t index) {
    switch (dtype) {
    case VXK_F32: return ((const float *)elements)[index];
    case VXK_F16: return vxk_half_to_float(((const uint16_t *)elements)[index]);
    case VXK_F64: return ((const double *)elements)[index];
    case VXK_U64: return (double)((const uint64_t *)elements)[index];
    default: return (double)vxk_read_integer(elements, dtype, index);
    }
}

// Cuts towards zero, into the range of an integer type. NaN gives 0, but as a bool it is true.
static inline int64_t vxk_saturate(double value, vxk_dtype dtype) {
    if (dtype == VXK_BOOL) return value != 0;
    if (isnan(value)) return 0;
    int64_t low = 0, high = 0;
    switch (dtype) {
    case VXK_U8: high = UINT8_MAX; break;
    case VXK_U16: high = UINT16_MAX; break;
    case VXK_U32: high = UINT32_MAX; break;
    case VXK_U64: return value >= 0x1p64 ? -1 : value > 0 ? (int64_t)(uint64_t)value : 0;
    case VXK_S8: low = ~(high = INT8_MAX); break;
    case VXK_S16: low = ~(high = INT16_MAX); break;
    case VXK_S32: low = ~(high = INT32_MAX); break;
    default: low = ~(high = INT64_MAX);
    }
    return value <= (double)low ? low : value >= (double)high ? high : (int64_t)value;
}

// Floats round to the nearest, and integers saturate.
static inline void vxk_write_element(void *elements, vxk_dtype dtype, int64_t index, double value) {
    switch (dtype) {
    case VXK_F32: ((float *)elements)[index] = (float)value; break;
    case VXK_F16: ((uint16_t *)elements)[index] = vxk_half_from_double(value); break;
    case VXK_F64: ((double *)elements)[index] = value; break;
    default: vxk_write_integer(elements, dtype, index, vxk_saturate(value, dtype));
    }
}

#endif
