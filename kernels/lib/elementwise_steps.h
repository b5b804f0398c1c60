// What each step of a chain computes: on vectors of floats, and exactly on single integers.
#ifndef VXK_KERNELS_ELEMENTWISE_STEPS_H
#define VXK_KERNELS_ELEMENTWISE_STEPS_H

#include "lib/conversions.h"
#include "lib/functions.h"

// A kernel's buffers: the output, then the inputs.
#define OPERAND_PARAMS                                                                                       \
    GLOBAL char *p0, GLOBAL char *p1, GLOBAL char *p2, GLOBAL char *p3, GLOBAL char *p4, GLOBAL char *p5,    \
        GLOBAL char *p6, GLOBAL char *p7, GLOBAL char *p8
#define OPERANDS                                                                                             \
    { p0, p1, p2, p3, p4, p5, p6, p7, p8 }

INLINE vint is_nan(vec v) { return (AS_VINT(SPLAT(INFINITY)) - AS_VINT(abs_vec(v))) >> 31; }

// In a step without a second operand, `b` is alpha.
INLINE vec float_step(int kind, vec v, vec b, float beta) {
    vec zero = SPLAT(0);
    switch (kind) {
    case STEP_ADD: return v + b;
    case STEP_SUB: return v - b;
    case STEP_MUL: return v * b;
    case STEP_DIV: return v / b;
    case STEP_MIN: return choose(is_nan(b), b, choose(b < v, b, v));
    case STEP_MAX: return choose(is_nan(b), b, choose(b > v, b, v));
    case STEP_PRELU:
    case STEP_LEAKY_RELU: return choose(v < zero, v * b, v);
    case STEP_RELU: return choose(v < zero, zero, v);
    case STEP_ELU: return choose(v < zero, expm1_vec(v) * b, v);
    case STEP_SIGMOID: return times_sigmoid(SPLAT(1), v);
    case STEP_TANH: return tanh_vec(v);
    case STEP_ERF: return erf_vec(v);
    case STEP_GELU: return v * normal_share(v);
    case STEP_GELU_TANH:
        return times_sigmoid(v, v * add_product(SPLAT(1.59576912F), v * v, SPLAT(0.0713548163F)));
    case STEP_SWISH: return times_sigmoid(v, v);
    case STEP_HARD_SWISH: return v * (clamp_vec(v + 3.0F, zero, SPLAT(6)) * (1.0F / 6));
    case STEP_HARD_SIGMOID: return clamp_vec(add_product(SPLAT(beta), v, b), zero, SPLAT(1));
    case STEP_CLIP: return clamp_vec(v, b, SPLAT(beta));
    default: return round_vec(v);
    }
}

// What an output of type u8 or s8 holds for `v`, once that is cut towards zero.
INLINE vec saturate_to_bytes(vec v, int type) {
    vec low = SPLAT(type == TYPE_S8 ? -128 : 0);
    return clamp_vec(choose(is_nan(v), SPLAT(0), v), low, low + 255.0F);
}

INLINE bool is_below(i64 a, i64 b, bool is_unsigned) { return is_unsigned ? (u64)a < (u64)b : a < b; }

INLINE i64 divide_integers(i64 v, i64 b, bool is_unsigned) {
    if (b == 0) return 0;
    if (is_unsigned) return (i64)((u64)v / (u64)b);
    return b == -1 ? (i64)(0 - (u64)v) : v / b;
}

// The alpha or beta of a step.
INLINE i64 exact_constant(int kind, float value, bool is_unsigned) {
    return saturate_number(number_of_float(value), is_unsigned && kind == STEP_CLIP ? TYPE_U64 : TYPE_S64);
}

// The host makes a ReLU a maximum.
INLINE i64 exact_step(int kind, i64 v, i64 b, i64 beta, bool is_unsigned) {
    switch (kind) {
    case STEP_ADD: return (i64)((u64)v + (u64)b);
    case STEP_SUB: return (i64)((u64)v - (u64)b);
    case STEP_MUL: return (i64)((u64)v * (u64)b);
    case STEP_DIV: return divide_integers(v, b, is_unsigned);
    case STEP_MIN: return is_below(b, v, is_unsigned) ? b : v;
    case STEP_MAX: return is_below(v, b, is_unsigned) ? b : v;
    case STEP_PRELU: return is_below(v, 0, is_unsigned) ? (i64)((u64)v * (u64)b) : v;
    case STEP_CLIP:
        if (is_below(v, b, is_unsigned)) v = b;
        return is_below(beta, v, is_unsigned) ? beta : v;
    default: return v;
    }
}

#endif
