// The arguments that the elementwise kernels have in common. Host code includes this too.
#ifndef VXK_KERNELS_ELEMENTWISE_ARGS_H
#define VXK_KERNELS_ELEMENTWISE_ARGS_H

#include "lib/conv3d_args.h"

// The rest of vxk_dtype.
enum { TYPE_S32 = TYPE_S8 + 1, TYPE_U16, TYPE_S16, TYPE_U32, TYPE_U64, TYPE_S64, TYPE_F64, TYPE_BOOL };

// As in vxk_step_kind.
enum {
    STEP_ADD,
    STEP_SUB,
    STEP_MUL,
    STEP_DIV,
    STEP_MIN,
    STEP_MAX,
    STEP_PRELU,
    STEP_RELU,
    STEP_LEAKY_RELU,
    STEP_ELU,
    STEP_SIGMOID,
    STEP_TANH,
    STEP_ERF,
    STEP_GELU,
    STEP_GELU_TANH,
    STEP_SWISH,
    STEP_HARD_SWISH,
    STEP_HARD_SIGMOID,
    STEP_CLIP,
    STEP_ROUND,
};

// Operand 0 is the output, and the inputs follow.
enum { CHAIN_AXES = 8, CHAIN_OPERANDS = 9, CHAIN_STEPS = 12 };

typedef struct chain_step {
    float alpha, beta;
    unsigned char kind, reversed;
    unsigned short operand; // 0 stands for `alpha`
} chain_step;

// All in bytes. The axes go from the output's fastest to its slowest.
typedef struct chain_operand {
    i64 offset, strides[CHAIN_AXES];
} chain_operand;

typedef struct chain_args {
    chain_operand operands[CHAIN_OPERANDS];
    chain_step steps[CHAIN_STEPS];
    unsigned char types[CHAIN_OPERANDS];
    unsigned char rank, operand_count, step_count;
    int is_unsigned; // of exact arithmetic
} chain_args;

#endif
