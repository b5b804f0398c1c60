// Sorts and merges the axes of a chain's tensors, and hands it to a kernel.
#include "ops/elementwise/plan.h"

#include "base/numbers.h"
#include "ops/copy/strided.h"
#include "ops/elementwise/chain.h"
#include "tensor/element.h"
#include <assert.h>
#include <inttypes.h>

static_assert(CHAIN_AXES == VXK_MAX_RANK && CHAIN_STEPS == VXK_MAX_STEPS &&
                  CHAIN_OPERANDS == VXK_MAX_ELEMENTWISE_INPUTS + 1 &&
                  (int)STEP_ROUND == (int)VXK_STEP_ROUND && (int)TYPE_BOOL == (int)VXK_BOOL,
              "the kernels mirror the public header");

static void list_steps(const vxk_elementwise_params *params, vxk_chain_plan *plan) {
    unsigned short operand = 1;
    for (const vxk_step *step = params->steps; step < params->steps + params->step_count; step++) {
        chain_step listed = {step->alpha, step->beta, (unsigned char)step->kind,
                             step->reversed && vxk_step_is_binary(step),
                             vxk_step_takes_input(step) ? ++operand : 0};
        if (plan->exact && step->kind == VXK_STEP_RELU) listed = (chain_step){.kind = STEP_MAX};
        plan->chain.steps[plan->chain.step_count++] = listed;
    }
}

// Appends an axis of the views, or makes the last one longer.
static void add_axis(vxk_chain_plan *plan, const vxk_tensor *const *views, int axis) {
    chain_args *args = &plan->chain;
    int64_t extent = views[0]->shape[axis], direction = views[0]->strides[axis] < 0 ? -1 : 1;
    int last = args->rank - 1;
    bool merges = last >= 0;
    for (int i = 0; i < args->operand_count; i++) {
        chain_operand *operand = &args->operands[i];
        int64_t stride = direction * views[i]->strides[axis] * vxk_chain_element_size(plan, i);
        if (direction < 0) operand->offset -= (extent - 1) * stride;
        operand->strides[last + 1] = stride;
        merges = merges && stride == plan->extents[last] * operand->strides[last];
    }
    if (merges)
        plan->extents[last] *= extent;
    else
        plan->extents[args->rank++] = extent;
}

static void list_axes(vxk_chain_plan *plan, const vxk_tensor *const *views) {
    const vxk_tensor *y = views[0];
    int order[VXK_MAX_RANK], count = 0;
    for (int axis = 0; axis < y->rank; axis++) {
        if (y->shape[axis] == 1) continue;
        int at = count++;
        for (; at > 0 && imaxabs(y->strides[order[at - 1]]) > imaxabs(y->strides[axis]); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
    for (int i = 0; i < count; i++) add_axis(plan, views, order[i]);
    for (chain_args *args = &plan->chain; args->rank < 2; plan->extents[args->rank++] = 1)
        for (int i = 0; i < args->operand_count; i++) args->operands[i].strides[args->rank] = 0;
}

int vxk_chain_transposed_axis(const vxk_chain_plan *plan) {
    for (int i = 1; i < plan->chain.operand_count; i++) {
        const i64 *strides = plan->chain.operands[i].strides;
        int64_t size = vxk_chain_element_size(plan, i);
        for (int axis = 1; axis < plan->chain.rank; axis++)
            if (strides[axis] == size && imaxabs(strides[0]) > size) return axis;
    }
    return 0;
}

static bool fits_f32(vxk_dtype dtype) { return dtype == VXK_F32 || vxk_dtype_size(dtype) <= 2; }

vxk_status vxk_chain_run(vxk_device *device, const vxk_chain *chain, const vxk_tensor *xs,
                         const vxk_tensor *y) {
    bool only_converts = chain->params->step_count == 0, in_f64 = chain->arithmetic == VXK_IN_F64;
    if (in_f64 && y->dtype == VXK_F64 && !only_converts)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED,
                        "the output has type f64, but %s computes in f32; ask for an f32 output",
                        device->info.name);
    vxk_chain_plan plan = {.chain = {.operand_count = (unsigned char)(1 + chain->input_count),
                                     .is_unsigned = chain->arithmetic == VXK_IN_U64},
                           .exact = vxk_chain_is_exact(chain) ||
                                    (in_f64 && only_converts && y->dtype != VXK_F32 && !fits_f32(xs->dtype))};
    const vxk_tensor *views[CHAIN_OPERANDS];
    for (int i = 0; i < CHAIN_OPERANDS; i++) {
        const vxk_tensor *view = views[i] = i > 0 && i <= chain->input_count ? &xs[i - 1] : y;
        plan.buffers[i] = view->buffer;
        plan.chain.operands[i].offset = view->offset;
        plan.chain.types[i] = (unsigned char)view->dtype;
        plan.in_place |= view != y && view->buffer == y->buffer && view->offset == y->offset;
    }
    if (only_converts && xs->dtype == y->dtype && y->dtype != VXK_BOOL && !plan.in_place)
        return vxk_copy_view(device, xs, y);
    list_steps(chain->params, &plan);
    list_axes(&plan, views);
    return device->family == VXK_FAMILY_CPU ? vxk_chain_on_cpu(device, &plan)
                                            : vxk_chain_on_gpu(device, &plan);
}
