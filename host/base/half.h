// IEEE binary16, for compilers and CPUs without the type.
#ifndef VXK_BASE_HALF_H
#define VXK_BASE_HALF_H

#include <math.h>
#include <stdint.h>

static inline float vxk_half_to_float(uint16_t half) {
    union {
        uint32_t bits;
        float value;
    } wide = {.bits = (half & 0x7fffU) << 13};
    if ((half & 0x7c00) == 0x7c00)
        wide.bits |= 0x7f800000;
    else if (half & 0x7c00)
        wide.bits += (127 - 15) << 23;
    else
        wide.value = (float)(half & 0x3ff) * 0x1p-24F;
    return half & 0x8000 ? -wide.value : wide.value;
}

// Rounds once, ties to even.
static inline uint16_t vxk_half_from_double(double value) {
    uint16_t sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (isnan(value)) return sign | 0x7e00;
    if (magnitude >= 65520) return sign | 0x7c00;
    // Adding 2^28 shifts a subnormal's bits into place, and rounds them.
    union {
        double value;
        uint64_t bits;
    } wide = {magnitude < 0x1p-14 ? magnitude + 0x1p28 : magnitude};
    if (magnitude < 0x1p-14) return sign | (uint16_t)wide.bits;
    // A carry out of the fraction adds to the exponent field.
    uint64_t rounded = (wide.bits + (1ULL << 41) - 1 + (wide.bits >> 42 & 1)) >> 42;
    return sign | (uint16_t)(rounded - ((1023 - 15) << 10));
}

#endif
