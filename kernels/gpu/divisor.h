// Division by a number that the host knows, as a multiplication. Host code includes this too.
#ifndef VXK_KERNELS_GPU_DIVISOR_H
#define VXK_KERNELS_GPU_DIVISOR_H

#include "lib/dialect.h"

// For n below 2^31, n / value is (n + the high half of n * magic) >> shift.
typedef struct divisor {
    unsigned value, magic, shift;
} divisor;

#ifdef __OPENCL_VERSION__

// Leaves the quotient in `n`.
INLINE uint take_remainder(uint *n, divisor by) {
    uint dividend = *n;
    *n = (dividend + mul_hi(dividend, by.magic)) >> by.shift;
    return dividend - *n * by.value;
}

#else

INLINE divisor divisor_of(i64 value) {
    unsigned shift = 0;
    while ((i64)1 << shift < value) shift++;
    return (divisor){(unsigned)value, (unsigned)(((((i64)1 << shift) - value) << 32) / value + 1), shift};
}

#endif

#endif
