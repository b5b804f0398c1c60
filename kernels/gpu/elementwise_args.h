// The arguments of the GPU elementwise kernels. Host code includes this too.
#ifndef VXK_KERNELS_GPU_ELEMENTWISE_ARGS_H
#define VXK_KERNELS_GPU_ELEMENTWISE_ARGS_H

#include "gpu/divisor.h"
#include "lib/elementwise_args.h"

// A plane is the first one or two axes.
typedef struct gpu_chain_args {
    chain_args chain;
    divisor extents[CHAIN_AXES];
    unsigned plane_rank, plane_size, planes;
    unsigned flat; // a bit for each operand that has no gaps within a plane
} gpu_chain_args;

#endif
