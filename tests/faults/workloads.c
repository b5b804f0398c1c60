#include "faults/workloads.h"

#include "support/harness.h"
#include "support/onnx_builder.h"
#include "support/problems.h"
#include "support/tensors.h"
#include <stdio.h>
#include <voxkern/trial.h>

enum { CHANNELS = 4, SIDE = 4 };

static struct {
    test_tensor x, w, joined_w, scale, plan_y, model_y;
    test_path file;
} net;

vxk_status perform_problem(vxk_device *device, const char *problem) {
    vxk_trial *trial = NULL;
    VXK_TRY(vxk_trial_create(device, problem, NULL, &trial));
    vxk_status status = vxk_trial_run(trial, &(vxk_trial_run_params){.verify = true}, &(vxk_trial_result){0});
    vxk_trial_destroy(trial);
    return status;
}

#define ADD(output, inputs, ...)                                                                             \
    VXK_TRY(vxk_graph_add(graph, #output, &(vxk_operator){__VA_ARGS__}, inputs, VXK_COUNT(inputs), &(output)))
#define OF(...) ((vxk_value[]){__VA_ARGS__})

static vxk_status build_graph(vxk_graph *graph, vxk_value *y) {
    const vxk_conv3d_params same = {
        .layout = VXK_NCDHW, .weights_layout = VXK_OIDHW, .padding = VXK_PAD_SAME};
    const vxk_elementwise_params relu = {.step_count = 1, .steps = {{.kind = VXK_STEP_RELU}}};
    vxk_value x = 0, w = 0, joined_w = 0, scale = 0, skip = 0, low = 0, top = 0;
    VXK_TRY(vxk_graph_input(graph, &net.x.view, &x));
    VXK_TRY(vxk_graph_constant(graph, &net.w.view, &w));
    VXK_TRY(vxk_graph_borrow(graph, &net.joined_w.view, &joined_w));
    VXK_TRY(vxk_graph_constant(graph, &net.scale.view, &scale));
    ADD(w, OF(w), VXK_OPERATOR_ELEMENTWISE, .elementwise = relu);
    ADD(skip, OF(x, w), VXK_OPERATOR_CONV3D, .conv3d = same);
    ADD(skip, OF(skip, scale), VXK_OPERATOR_NORM, .norm = {.layout = VXK_NCDHW});
    ADD(skip, OF(skip), VXK_OPERATOR_ELEMENTWISE, .elementwise = relu);
    ADD(low, OF(skip), VXK_OPERATOR_POOL3D, .pool3d = {.layout = VXK_NCDHW, .kernel = {2, 2, 2}});
    ADD(low, OF(low), VXK_OPERATOR_UPSAMPLE3D, .upsample3d = {{2, 2, 2}, VXK_NCDHW});
    ADD(top, OF(skip, low), VXK_OPERATOR_CONCAT, .axis = 1);
    ADD(top, OF(top, joined_w), VXK_OPERATOR_CONV3D, .conv3d = same);
    ADD(top, OF(top), VXK_OPERATOR_SOFTMAX, .axis = 1);
    *y = top;
    return VXK_OK;
}

static vxk_status run_plan(vxk_device *device, const vxk_tensor *y) {
    vxk_graph *graph = NULL;
    vxk_plan *plan = NULL;
    vxk_value output = 0;
    VXK_TRY(vxk_graph_create(&graph));
    vxk_status status = build_graph(graph, &output);
    if (status == VXK_OK) status = vxk_plan_create(device, graph, &output, 1, NULL, &plan);
    vxk_graph_destroy(graph);
    if (status == VXK_OK) status = vxk_plan_run(plan, &net.x.view, y, NULL);
    vxk_plan_destroy(plan);
    return status;
}

static const char model_text[] =
    "input x f32[n=1,4,d=4,4,4]; const w f32[4,4,3,3,3]; const v f32[8,4,1,1,1]; const s f32[4];"
    "c = Conv x w pads=[1,1,1,1,1,1]; i = InstanceNormalization c s s; skip = LeakyRelu i;"
    "low = MaxPool skip kernel_shape=[2,2,2] strides=[2,2,2]; size = Shape x; up = Resize low - - size;"
    "top = Concat skip up axis=1; t = ConvTranspose top v; y = Sigmoid t; output y f32[n=1,4,d=4,4,4];";

static vxk_status run_model(vxk_device *device, const vxk_tensor *y) {
    vxk_model *model = NULL;
    VXK_TRY(vxk_model_load(device, net.file.text, NULL, &model));
    vxk_status status = vxk_model_run(model, &net.x.view, y, NULL);
    vxk_model_destroy(model);
    return status;
}

// The output has gaps, which on a GPU takes one more allocation.
static vxk_status run_and_compare(vxk_device *device,
                                  vxk_status (*run)(vxk_device *device, const vxk_tensor *y),
                                  const test_tensor *expected) {
    float elements[CHANNELS][SIDE * SIDE * SIDE + 1] = {{0}};
    vxk_tensor y = {.rank = 5,
                    .shape = {1, CHANNELS, SIDE, SIDE, SIDE},
                    .strides = {0, VXK_COUNT(*elements), (int64_t)SIDE * SIDE, SIDE, 1},
                    .data = elements};
    VXK_TRY(run(device, &y));
    return vxk_compare(&y, &expected->view, 1e-4, NULL);
}

vxk_status perform_plan(vxk_device *device, const char *name) {
    (void)name;
    return run_and_compare(device, run_plan, &net.plan_y);
}

vxk_status perform_model(vxk_device *device, const char *name) {
    (void)name;
    return run_and_compare(device, run_model, &net.model_y);
}

workload workload_at(size_t index) {
    const workload networks[] = {PLAN_WORKLOAD, MODEL_WORKLOAD, {0}};
    return index < VXK_COUNT(small_problems) ? PROBLEM_WORKLOAD(small_problems[index])
                                             : networks[index - VXK_COUNT(small_problems)];
}

static test_tensor random_tensor(vxk_tensor like, uint64_t seed) {
    test_tensor tensor = dense_tensor(like);
    fill_random(&tensor.view, &(test_random){seed});
    return tensor;
}

void set_up_workloads(void) {
    net.x = random_tensor(SHAPE(VXK_F32, 1, CHANNELS, SIDE, SIDE, SIDE), 1);
    net.w = random_tensor(SHAPE(VXK_F32, CHANNELS, CHANNELS, 3, 3, 3), 2);
    net.joined_w = random_tensor(SHAPE(VXK_F32, CHANNELS, 2L * CHANNELS, 1, 1, 1), 3);
    net.scale = random_tensor(SHAPE(VXK_F32, CHANNELS), 4);
    net.plan_y = dense_tensor(net.x.view);
    assert_ok(run_plan(named_device("reference"), &net.plan_y.view));
    net.model_y = dense_tensor(net.x.view);
    snprintf(net.file.text, sizeof net.file.text, "%.1000s/model.onnx", scratch_folder().text);
    write_onnx(net.file.text, model_text);
    assert_ok(run_model(named_device("reference"), &net.model_y.view));
}
