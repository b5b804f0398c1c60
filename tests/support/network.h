// Building graphs in tests, and running their plans on seeded inputs.
#ifndef TESTS_SUPPORT_NETWORK_H
#define TESTS_SUPPORT_NETWORK_H

#include "support/harness.h"
#include "support/tensors.h"

enum { MAX_NETWORK_PORTS = 4 };

// Volumes are NCDHW, and weights OIDHW.
typedef struct test_network {
    vxk_graph *graph;
    test_random random;
    size_t input_count, output_count;
    test_tensor inputs[MAX_NETWORK_PORTS]; // with random strides
    vxk_value outputs[MAX_NETWORK_PORTS];
} test_network;

test_network new_network(uint64_t seed);
void free_network(test_network *n);

vxk_value network_input(test_network *n, vxk_tensor like);
void network_output(test_network *n, vxk_value value);
vxk_tensor shape_of_value(const test_network *n, vxk_value value);

// Random values within `spread` of `centre`.
vxk_value network_constant(test_network *n, vxk_tensor like, double centre, double spread);

// ADD_NODE(n, (x, y), .kind = VXK_OPERATOR_CONCAT, .axis = 1)
#define VALUE_LIST(...) (vxk_value[]){__VA_ARGS__}, sizeof((vxk_value[]){__VA_ARGS__}) / sizeof(vxk_value)
#define ADD_NODE(n, inputs, ...) network_add(n, (vxk_operator){__VA_ARGS__}, VALUE_LIST inputs)
vxk_value network_add(test_network *n, vxk_operator op, const vxk_value *inputs, size_t count);

// ADD_STEP(n, (x, y), .kind = VXK_STEP_MUL)
#define ADD_STEP(n, inputs, ...)                                                                             \
    ADD_NODE(n, inputs, .kind = VXK_OPERATOR_ELEMENTWISE,                                                    \
             .elementwise = {.step_count = 1, .steps = {{__VA_ARGS__}}})

// With random weights and a bias. The kernel is a cube, as far as `x` has axes.
vxk_value network_convolve(test_network *n, vxk_value x, int64_t channels, int64_t kernel,
                           vxk_conv3d_params params);

// With random weights. A `groups` of -1 makes it a batch norm.
vxk_value network_normalize(test_network *n, vxk_value x, int64_t groups);

vxk_plan *plan_network(const test_network *n, vxk_device *device, vxk_plan_params params);

// The operators of each layer, with a space between layers. It lasts until the next call.
const char *layers_of(const vxk_plan *plan);

// The plan's outputs agree with those of the unfused graph on the reference, to a relative L2 error.
#define assert_plan_is_right(n, plan, bound) check_match(compare_plan(n, plan, bound), __FILE__, __LINE__)
const char *compare_plan(test_network *n, vxk_plan *plan, double bound);

#endif
