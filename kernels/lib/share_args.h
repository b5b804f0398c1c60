// How the items of pooling, resizing and the reductions are shared out. Host code includes this too.
#ifndef VXK_KERNELS_SHARE_ARGS_H
#define VXK_KERNELS_SHARE_ARGS_H

#include "lib/integers.h"

// Work-items in a group on GPUs.
enum { MOST_GROUP = 256 };

typedef struct share_args {
    i64 items;
    i64 first;    // on GPUs, the item of a launch's first group
    i64 per_task; // on CPUs, like the fields below
    i64 scratch;  // floats of the workspace for each worker
    int tasks, workers;
} share_args;

#endif
