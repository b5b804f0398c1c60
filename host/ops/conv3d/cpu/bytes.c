#include "ops/conv3d/cpu/bytes.h"

int vxk_byte_flip(const vxk_conv3d_op *op) {
    return op->problem.quantized && (op->problem.dtype == VXK_S8) != op->device->cpu.signed_dot ? 0x80 : 0;
}

int vxk_staged_zero(const vxk_conv3d_op *op) {
    return op->problem.quantization.x_zero +
           (op->problem.dtype == VXK_S8 ? vxk_byte_flip(op) : -vxk_byte_flip(op));
}

int vxk_weight_offset(const vxk_conv3d_op *op) {
    const vxk_conv3d_problem *p = &op->problem;
    int offset = p->quantized ? p->quantization.w_zero + (p->weights_dtype == VXK_U8 ? INT8_MIN : 0) : 0,
        fit = 1;
    for (int64_t i = 0; offset && fit && i < vxk_conv3d_weight_count(p); i++)
        fit = op->filter.weights[i] >= INT8_MIN && op->filter.weights[i] <= INT8_MAX;
    return fit ? 0 : offset;
}
