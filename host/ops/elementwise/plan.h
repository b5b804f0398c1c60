// A chain in its simplest form, as the CPU and GPU kernels take it.
#ifndef VXK_OPS_ELEMENTWISE_PLAN_H
#define VXK_OPS_ELEMENTWISE_PLAN_H

#include "device/device.h"
#include "lib/elementwise_args.h"

// The output's strides are positive and rise. There are at least two axes; only those can have extent 1.
typedef struct vxk_chain_plan {
    chain_args chain;
    int64_t extents[CHAIN_AXES];
    vxk_buffer *buffers[CHAIN_OPERANDS]; // all set
    bool exact, in_place;
} vxk_chain_plan;

static inline int64_t vxk_chain_element_size(const vxk_chain_plan *plan, int operand) {
    return (int64_t)vxk_dtype_size((vxk_dtype)plan->chain.types[operand]);
}

static inline int64_t vxk_chain_element_count(const vxk_chain_plan *plan) {
    int64_t count = 1;
    for (int i = 0; i < plan->chain.rank; i++) count *= plan->extents[i];
    return count;
}

// An axis along which an input is dense, though it jumps along the output's fastest. 0 if there is none.
int vxk_chain_transposed_axis(const vxk_chain_plan *plan);

vxk_status vxk_chain_on_cpu(vxk_device *device, const vxk_chain_plan *plan);
vxk_status vxk_chain_on_gpu(vxk_device *device, const vxk_chain_plan *plan);

#endif
