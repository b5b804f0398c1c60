#include "graph/steps.h"

#include "tensor/element.h"
#include "tensor/tensor.h"
#include <math.h>
#include <string.h>

double vxk_read_channel(const vxk_tensor *constant, int64_t channel) {
    vxk_tensor view = vxk_with_strides(constant);
    int64_t stride = 0;
    for (int i = 0; i < view.rank; i++) stride += view.strides[i];
    return vxk_read_element((char *)view.data + view.offset, view.dtype, channel * stride);
}

static double operand_of(const vxk_node *node, int64_t channel) {
    const vxk_step *step = &node->op.elementwise.steps[0];
    return step->constant ? step->alpha : vxk_read_channel(&node->inputs[1]->tensor, channel);
}

static bool varies_only_along(const vxk_tensor *operand, int axis, int rank) {
    for (int i = 0; i < operand->rank; i++)
        if (operand->shape[i] != 1 && i + rank - operand->rank != axis) return false;
    return true;
}

bool vxk_step_is_linear(const vxk_node *node, int axis) {
    const vxk_step *step = &node->op.elementwise.steps[0];
    if (step->kind > VXK_STEP_DIV || (step->kind == VXK_STEP_DIV && step->reversed)) return false;
    if (!step->constant && (node->inputs[1]->kind != VXK_NODE_CONSTANT ||
                            !varies_only_along(&node->inputs[1]->tensor, axis, node->tensor.rank)))
        return false;
    for (int64_t channel = 0; channel < node->tensor.shape[axis]; channel++) {
        double operand = operand_of(node, channel);
        if (!isfinite(operand) || (step->kind == VXK_STEP_DIV && !isnormal((float)operand))) return false;
    }
    return true;
}

void vxk_apply_linear_step(const vxk_node *node, int64_t channel, double *gain, double *offset) {
    const vxk_step *step = &node->op.elementwise.steps[0];
    double operand = operand_of(node, channel), factor = 1, shift = 0;
    switch (step->kind) {
    case VXK_STEP_ADD: shift = operand; break;
    case VXK_STEP_SUB: factor = step->reversed ? -1 : 1, shift = -factor * operand; break;
    case VXK_STEP_MUL: factor = operand; break;
    default: factor = 1 / operand;
    }
    *gain *= factor;
    *offset = *offset * factor + shift;
}

bool vxk_extend_activation(vxk_activation *activation, const vxk_step *step) {
    if (vxk_step_takes_input(step) || activation->kind == VXK_ACTIVATION_LEAKY_RELU) return false;
    if (step->kind == VXK_STEP_LEAKY_RELU || (step->kind == VXK_STEP_PRELU && !step->reversed)) {
        if (activation->kind != VXK_ACTIVATION_NONE || !isfinite(step->alpha)) return false;
        *activation = (vxk_activation){.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = step->alpha};
        return true;
    }
    float low = -INFINITY, high = INFINITY;
    switch (step->kind) {
    case VXK_STEP_RELU: low = 0; break;
    case VXK_STEP_MAX: low = step->alpha; break;
    case VXK_STEP_MIN: high = step->alpha; break;
    case VXK_STEP_CLIP: low = step->alpha, high = step->beta; break;
    default: return false;
    }
    if (isnan(low) || isnan(high)) return false;
    if (activation->kind == VXK_ACTIVATION_RELU) low = fmaxf(low, 0);
    if (activation->kind == VXK_ACTIVATION_CLAMP)
        low = fmaxf(low, activation->min), high = fminf(high, activation->max);
    if (low > high) return false;
    bool is_relu = low == 0 && high == INFINITY;
    *activation = (vxk_activation){is_relu ? VXK_ACTIVATION_RELU : VXK_ACTIVATION_CLAMP, low, high, 0};
    return true;
}

void vxk_drop_input(vxk_node *node, size_t index) {
    node->inputs[index]->uses--;
    memmove(node->inputs + index, node->inputs + index + 1,
            (--node->input_count - index) * sizeof(vxk_node *));
}

void vxk_drop_first_step(vxk_node *node) {
    vxk_elementwise_params *chain = &node->op.elementwise;
    if (vxk_step_takes_input(&chain->steps[0])) vxk_drop_input(node, 1);
    memmove(chain->steps, chain->steps + 1, (size_t)--chain->step_count * sizeof(vxk_step));
    node->terms = NULL;
}
