// A checked chain of steps, as the reference and the kernels take it.
#ifndef VXK_OPS_ELEMENTWISE_CHAIN_H
#define VXK_OPS_ELEMENTWISE_CHAIN_H

#include "device/device.h"
#include <voxkern/elementwise.h>

typedef enum vxk_arithmetic { VXK_IN_F32, VXK_IN_F64, VXK_IN_S64, VXK_IN_U64 } vxk_arithmetic;

typedef struct vxk_chain {
    const vxk_elementwise_params *params;
    int input_count;
    vxk_arithmetic arithmetic;
} vxk_chain;

static inline bool vxk_step_is_binary(const vxk_step *step) { return step->kind <= VXK_STEP_PRELU; }
static inline bool vxk_step_takes_input(const vxk_step *step) {
    return vxk_step_is_binary(step) && !step->constant;
}
static inline bool vxk_chain_is_exact(const vxk_chain *chain) { return chain->arithmetic >= VXK_IN_S64; }

// For both, the inputs are views of the output's shape. Call them from the body of a vxk_call().
vxk_status vxk_chain_run(vxk_device *device, const vxk_chain *chain, const vxk_tensor *xs,
                         const vxk_tensor *y);
void vxk_chain_reference(const vxk_chain *chain, const vxk_tensor *xs, const vxk_tensor *y);

#endif
