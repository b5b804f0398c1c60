// The few names that let one kernel text compile as OpenCL C and as host C.
#ifndef VXK_KERNELS_DIALECT_H
#define VXK_KERNELS_DIALECT_H

#include "lib/integers.h"

#ifdef __OPENCL_VERSION__
#define GLOBAL global
#else
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
#define GLOBAL
#endif

// For a loop whose count is constant once inlined. Clang's plain `unroll` would unroll it partly before that.
#if defined(__clang__) && __clang_major__ >= 7
#define UNROLLED_FOR(...) _Pragma("clang loop unroll(full)") for (__VA_ARGS__)
#elif defined(__OPENCL_VERSION__)
#define UNROLLED_FOR(...) _Pragma("unroll") for (__VA_ARGS__)
#else
#define UNROLLED_FOR(...) _Pragma("GCC unroll 64") for (__VA_ARGS__)
#endif

#define INLINE static inline __attribute__((always_inline))
#define OUTLINED static __attribute__((noinline, unused))

#define PASTE_EXPANDED(a, b) a##b
#define PASTE(a, b) PASTE_EXPANDED(a, b)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))

#endif
