// Loops and moves for the portable kernels that are bound by memory.
#ifndef VXK_KERNELS_LOOPS_H
#define VXK_KERNELS_LOOPS_H

#include "lib/vector.h"

// ROLLED_FOR is for loops that a compiler would take longer to unroll or vectorise than it could ever gain.
// VECTOR_FOR is for the compiler to vectorise, and promises that no pass needs another. GCC needs
// -fopenmp-simd.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed" // not every instruction set has every vector operation
#define ROLLED_FOR(...) _Pragma("clang loop unroll(disable) vectorize(disable)") for (__VA_ARGS__)
#define VECTOR_FOR(...)                                                                                      \
    _Pragma("clang loop unroll(disable) interleave_count(1) vectorize(assume_safety)") for (__VA_ARGS__)
#else
#define ROLLED_FOR(...) for (__VA_ARGS__)
#define VECTOR_FOR(...) _Pragma("omp simd") for (__VA_ARGS__)
#endif

enum { VECTOR_BYTES = 4 * LANES };

// `size` is a constant and a power of two.
INLINE void move_bytes(GLOBAL void *to, GLOBAL const void *from, int size) {
    if (size < VECTOR_BYTES) __builtin_memcpy(to, from, size);
    UNROLLED_FOR (int i = 0; i + VECTOR_BYTES <= size; i += VECTOR_BYTES)
        store_vec((GLOBAL float *)((GLOBAL char *)to + i),
                  load_vec((GLOBAL const float *)((GLOBAL const char *)from + i)));
}

#endif
