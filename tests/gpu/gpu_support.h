// What the tests of the GPU rows share.
#ifndef TESTS_GPU_SUPPORT_H
#define TESTS_GPU_SUPPORT_H

#include "support/convolution.h"
#include "support/harness.h"
#include <stdlib.h>
#include <string.h>

// What `row` offers, best first; without a row, what all offer.
static inline const algorithm_list *candidates_of(vxk_device *device, const conv_case *c, const char *row) {
    static algorithm_list list;
    vxk_conv3d_params params = c->params;
    params.algorithm = row;
    size_t count = 0;
    vxk_status status =
        vxk_conv3d_candidates(device, &params, &c->x.view, list.items, VXK_COUNT(list.items), &count);
    if (status != VXK_ERROR_UNSUPPORTED) assert_ok(status);
    list.count = (int)vxk_min((int64_t)count, VXK_COUNT(list.items));
    return &list;
}

static inline void check_forced(vxk_device *device, conv_case *c, const char *algorithm) {
    test_tensor y = run_case(device, c, algorithm);
    const char *difference = compare_results(&y.view, expected_result(c));
    if (difference) fail_test("%s on %s: %s", algorithm, vxk_dtype_name(c->problem.dtype), difference);
    free_tensor(&y);
}

static inline void check_problem(vxk_device *device, conv_problem problem, const char *algorithm) {
    conv_case *c = make_case(problem, 1);
    check_forced(device, c, algorithm);
    free_case(c);
}

// Zero points off the middle, so that 8-bit kernels have to flip inputs and shift weights.
static inline conv_problem with_zero_points(conv_problem problem) {
    if (problem.dtype == VXK_U8)
        problem.quantization = (vxk_quantization){.x_zero = 91, .w_zero = 200, .y_zero = 77};
    if (problem.dtype == VXK_S8) problem.quantization.x_zero = -19;
    problem.bias = true;
    return problem;
}

#endif
