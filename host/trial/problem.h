// The problem notation: an operator, and the types and shapes of its tensors.
#ifndef VXK_TRIAL_PROBLEM_H
#define VXK_TRIAL_PROBLEM_H

#include "ops/conv3d/problem.h"
#include <voxkern/trial.h>

// What the text says about the tensors.
typedef struct vxk_problem_sizes {
    vxk_dtype dtype, weights_dtype;
    int64_t batch, cin, cout, in[3], kernel[3]; // of a convolution
    vxk_shape shape, other, addend; // of the first input, the operands, and a product's third input
    int64_t count;                  // of inputs to join
} vxk_problem_sizes;

// `op` points into the struct, so it stays where it was parsed.
typedef struct vxk_problem {
    char name[16]; // as vxk_operator_lookup() takes it
    vxk_operator op;
    vxk_problem_sizes sizes;
    vxk_tensor xs[VXK_MAX_ELEMENTWISE_INPUTS], y; // `y` is each output
    size_t distinct_inputs;                       // those beyond are like the last
    size_t x_count, y_count;
    vxk_tensor weights, bias;
    vxk_conv3d_problem conv3d;
    char algorithm[128];
} vxk_problem;

// `params` may be NULL. An 8-bit convolution gets scales and zero points that suit seeded data, where the
// text has none.
vxk_status vxk_problem_parse(const char *text, const vxk_trial_params *params, vxk_problem *problem);

void vxk_problem_describe(const vxk_problem *problem, vxk_trial_info *info);

// The weights of one output channel of a convolution.
double vxk_problem_terms(const vxk_problem *problem);

static inline bool vxk_joins_inputs(vxk_operator_kind kind) {
    return kind == VXK_OPERATOR_STACK || kind == VXK_OPERATOR_CONCAT;
}

#endif
