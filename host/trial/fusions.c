#include "trial/fusions.h"

#include "base/error.h"
#include "base/numbers.h"
#include "tensor/tensor.h"
#include <string.h>
#include <voxkern/plan.h>

// Five layers in a row may err by this many times as much as one.
enum { BOUND_FACTOR = 5 };

static vxk_operator step_of(vxk_step_kind kind) {
    return (vxk_operator){VXK_OPERATOR_ELEMENTWISE,
                          .elementwise = {.step_count = 1, .steps = {{kind, .alpha = 0.25F}}}};
}

// The graph's inputs are the trial's input and a residual.
static vxk_status build(vxk_graph *graph, const vxk_problem *p, const char *algorithm, vxk_value *result) {
    vxk_value residual = 0, weights = 0, bias = 0;
    VXK_TRY(vxk_graph_input(graph, p->xs, result));
    VXK_TRY(vxk_graph_input(graph, &p->y, &residual));
    VXK_TRY(vxk_graph_borrow(graph, &p->weights, &weights));
    VXK_TRY(vxk_graph_borrow(graph, &p->bias, &bias));
    vxk_operator conv = {.conv3d = p->op.conv3d},
                 norm = {VXK_OPERATOR_NORM, .norm.layout = conv.conv3d.layout};
    conv.conv3d.weights = conv.conv3d.bias = NULL;
    conv.conv3d.activation = (vxk_activation){0};
    conv.conv3d.algorithm = algorithm;
    const struct {
        vxk_operator op;
        size_t input_count;
        vxk_value second, third;
    } layers[] = {
        {norm, .input_count = 1},
        {step_of(VXK_STEP_LEAKY_RELU), .input_count = 1},
        {conv, .input_count = 3, .second = weights, .third = bias},
        {step_of(VXK_STEP_ADD), .input_count = 2, .second = residual},
        {step_of(VXK_STEP_RELU), .input_count = 1},
        {norm, .input_count = 1},
    };
    for (size_t i = 0; i < VXK_COUNT(layers); i++) {
        vxk_value inputs[] = {*result, layers[i].second, layers[i].third};
        VXK_TRY(vxk_graph_add(graph, NULL, &layers[i].op, inputs, layers[i].input_count, result));
    }
    return VXK_OK;
}

// Without an algorithm the layers stay apart. The plain convolution's result serves as the residual.
static vxk_status run_layers(vxk_device *device, const vxk_trial *trial, const char *algorithm,
                             vxk_tensors *y) {
    VXK_TRY(vxk_tensors_create(NULL, &trial->problem.y, 1, y));
    memset(y->items->data, 0xff, vxk_dense_bytes(y->items)); // NaNs, which no bound forgives
    vxk_graph *graph = NULL;
    VXK_TRY(vxk_graph_create(&graph));
    vxk_plan *plan = NULL;
    vxk_value result = 0;
    vxk_status status = build(graph, &trial->problem, algorithm, &result);
    if (status == VXK_OK)
        status = vxk_plan_create(device, graph, &result, 1, &(vxk_plan_params){.unfused = !algorithm}, &plan);
    vxk_tensor inputs[] = {*trial->data.xs.items, *trial->data.expected.items};
    if (status == VXK_OK) status = vxk_plan_run(plan, inputs, y->items, NULL);
    vxk_plan_destroy(plan);
    vxk_graph_destroy(graph);
    return status;
}

static vxk_status run_reference(const vxk_trial *trial, vxk_tensors *expected) {
    vxk_device *reference = NULL;
    VXK_TRY(vxk_device_open(&(vxk_device_params){.name = "reference", .cache_dir = ""}, &reference));
    vxk_status status = run_layers(reference, trial, NULL, expected);
    vxk_device_destroy(reference);
    if (status != VXK_OK) vxk_tensors_free(expected);
    return status;
}

vxk_status vxk_check_fusions(vxk_trial *trial, const char *algorithm, vxk_tensors *expected,
                             vxk_difference *difference) {
    VXK_TRY(vxk_data_expect(&trial->problem, &trial->data));
    if (!expected->items) VXK_TRY(run_reference(trial, expected));
    vxk_tensors y;
    vxk_status status = run_layers(trial->device, trial, algorithm, &y);
    double bound = BOUND_FACTOR * vxk_error_bound(trial->problem.y.dtype);
    if (status == VXK_OK) status = vxk_compare(y.items, expected->items, bound, difference);
    vxk_tensors_free(&y);
    return status;
}
