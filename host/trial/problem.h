// The problem notation: an operator, and the types and shapes of its tensors.
#ifndef VXK_TRIAL_PROBLEM_H
#define VXK_TRIAL_PROBLEM_H

#include "ops/conv3d/problem.h"
#include <voxkern/trial.h>

// `op` points into the struct, so it stays where it was parsed.
typedef struct vxk_problem {
    vxk_operator op;
    vxk_tensor x, y; // each input and each output
    size_t x_count, y_count;
    vxk_tensor weights, bias;
    vxk_conv3d_problem conv3d;
    char algorithm[128];
} vxk_problem;

// `params` may be NULL. An 8-bit convolution gets scales and zero points that suit seeded data, where the
// text has none.
vxk_status vxk_problem_parse(const char *text, const vxk_trial_params *params, vxk_problem *problem);

void vxk_problem_describe(const vxk_problem *problem, vxk_trial_info *info);

#endif
