// The arguments of the copy kernel. Host code includes this too.
#ifndef VXK_KERNELS_COPY_ARGS_H
#define VXK_KERNELS_COPY_ARGS_H

#include "lib/integers.h"

// All in bytes.
typedef struct copy_args {
    i64 from, to, run, runs, rank;
    struct {
        i64 extent, from, to;
    } axes[17];
} copy_args;

#endif
