#ifndef VXK_BASE_NUMBERS_H
#define VXK_BASE_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

#define VXK_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t vxk_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t vxk_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t vxk_ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t vxk_round_up(int64_t a, int64_t b) { return vxk_ceil_div(a, b) * b; }

static inline int64_t vxk_gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Returns false on overflow.
static inline bool vxk_multiply(int64_t a, int64_t b, int64_t *product) {
    return !__builtin_mul_overflow(a, b, product);
}

#endif
