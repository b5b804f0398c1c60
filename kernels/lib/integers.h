// Integer types for the structs that host code and kernels both see. They have one layout everywhere as long
// as 64-bit fields sit at multiples of 8 bytes.
#ifndef VXK_KERNELS_INTEGERS_H
#define VXK_KERNELS_INTEGERS_H

#ifdef __OPENCL_VERSION__
typedef long i64;
typedef ulong u64;
#else
#include <stdint.h>
typedef int64_t i64;
typedef uint64_t u64;
#endif

#endif
