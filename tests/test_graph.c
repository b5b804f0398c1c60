// Building graphs, and what plans make of them.
#include "support/network.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

static const vxk_conv3d_params same = {.padding = VXK_PAD_SAME};

static vxk_value volume_input(test_network *n, int64_t channels) {
    return network_input(n, SHAPE(VXK_F32, 1, channels, 4, 6, 8));
}

static vxk_value relu(test_network *n, vxk_value x) { return ADD_STEP(n, (x), .kind = VXK_STEP_RELU); }

// Frees the network. Returns the bytes of its activations.
static uint64_t check_layers(test_network *n, vxk_device *device, vxk_value y, const char *layers) {
    network_output(n, y);
    vxk_plan *plan = plan_network(n, device, (vxk_plan_params){0});
    assert_string_equal(layers_of(plan), layers);
    assert_plan_is_right(n, plan, 2e-5);
    uint64_t activations = vxk_plan_get_info(plan)->memory.activations;
    vxk_plan_destroy(plan);
    free_network(n);
    return activations;
}

static void a_convolution_takes_padding_batch_norm_residual_and_activation(void **state) {
    test_network n = new_network(1);
    vxk_value x = volume_input(&n, 12);
    vxk_value y = ADD_NODE(&n, (x), .kind = VXK_OPERATOR_PAD,
                           .pad = {.before = {0, 0, 1, 1, 1}, .after = {0, 0, 1, 1, 1}});
    y = network_normalize(&n, network_convolve(&n, y, 12, 3, (vxk_conv3d_params){0}), -1);
    y = relu(&n, ADD_STEP(&n, (x, y), .kind = VXK_STEP_ADD));
    assert_int_equal(check_layers(&n, device_of(state), y, "conv3d+add+relu"), 0);
}

static void a_convolution_waits_for_a_later_residual(void **state) {
    test_network n = new_network(2);
    vxk_value x = volume_input(&n, 12), y = network_convolve(&n, x, 12, 3, same);
    vxk_value residual = ADD_NODE(&n, (x), .kind = VXK_OPERATOR_SOFTMAX, .axis = 1);
    check_layers(&n, device_of(state), ADD_STEP(&n, (y, residual), .kind = VXK_STEP_ADD),
                 "softmax conv3d+add");
}

static void a_norm_between_convolutions_takes_no_pass(void **state) {
    test_network n = new_network(3);
    vxk_value y = network_normalize(&n, network_convolve(&n, volume_input(&n, 3), 16, 3, same), 4);
    vxk_value gain = network_constant(&n, SHAPE(VXK_F32, 16, 1, 1, 1), 1, 0.5);
    y = ADD_STEP(&n, (y, gain), .kind = VXK_STEP_MUL);
    vxk_value slope = network_constant(&n, SHAPE(VXK_F32, 1), 0.25, 0);
    y = network_convolve(&n, ADD_STEP(&n, (y, slope), .kind = VXK_STEP_PRELU), 16, 3, same);
    check_layers(&n, device_of(state), y, "conv3d+moments norm_terms norm+leaky_relu+conv3d");
}

static void nearest_upsampling_moves_into_the_convolution(void **state) {
    test_network n = new_network(4);
    vxk_value y = volume_input(&n, 12);
    y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_RESIZE3D,
                 .resize3d = {.scale = {2, 2, 2}, .layout = VXK_NCDHW});
    check_layers(&n, device_of(state), network_convolve(&n, y, 10, 3, same), "upsample3d+conv3d");
}

static void producers_write_into_a_concat(void **state) {
    test_network n = new_network(5);
    vxk_value y = network_convolve(&n, volume_input(&n, 3), 10, 3, same);
    for (int i = 0; i < 2; i++) {
        vxk_value more = network_convolve(&n, y, 5, 1, same);
        y = ADD_NODE(&n, (y, more), .kind = VXK_OPERATOR_CONCAT, .axis = 1);
    }
    y = network_convolve(&n, y, 2, 1, same);
    assert_int_equal(check_layers(&n, device_of(state), y, "conv3d conv3d conv3d conv3d"), 20 * 192 * 4);
}

static void steps_join_into_one_pass(void **state) {
    test_network n = new_network(6);
    vxk_value x = volume_input(&n, 3), gate = network_input(&n, SHAPE(VXK_F32, 3, 1, 1, 1));
    vxk_value y = ADD_STEP(&n, (x, gate), .kind = VXK_STEP_MUL),
              s = ADD_STEP(&n, (y), .kind = VXK_STEP_SIGMOID);
    check_layers(&n, device_of(state), ADD_STEP(&n, (y, s), .kind = VXK_STEP_MUL), "mul+swish");
}

static void a_cast_keeps_its_rounding(void **state) {
    static const vxk_dtype types[] = {VXK_F16, VXK_S8};
    for (size_t i = 0; i < VXK_COUNT(types); i++) {
        test_network n = new_network(7);
        vxk_value y = volume_input(&n, 3);
        y = ADD_STEP(&n, (y), .kind = VXK_STEP_MUL, .constant = true, .alpha = 64);
        y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_ELEMENTWISE,
                     .elementwise = {.converts = true, .dtype = types[i]});
        y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_ELEMENTWISE, .elementwise = {.converts = true});
        check_layers(&n, device_of(state), y, "mul+cast cast");
    }
}

// Only the reference has steps into f64.
static void a_cast_to_f64_takes_no_steps(void **state) {
    test_network n = new_network(14);
    vxk_value y = ADD_NODE(&n, (relu(&n, volume_input(&n, 3))), .kind = VXK_OPERATOR_ELEMENTWISE,
                           .elementwise = {.converts = true, .dtype = VXK_F64});
    check_layers(&n, device_of(state), y, "relu cast");
}

static void a_chain_reuses_two_blocks_and_inflates_no_channels(void **state) {
    test_network n = new_network(8);
    vxk_value y = volume_input(&n, 1);
    for (int i = 0; i < 5; i++) y = network_convolve(&n, y, 5, 3, same);
    assert_int_equal(check_layers(&n, device_of(state), y, "conv3d conv3d conv3d conv3d conv3d"),
                     2 * 5 * 192 * 4);
}

static void channels_may_come_last(void **state) {
    test_network n = new_network(9);
    vxk_value y = network_input(&n, SHAPE(VXK_F32, 2, 5, 7, 3));
    vxk_value w = network_constant(&n, SHAPE(VXK_F32, 3, 3, 3, 12), 0, 0.3);
    y = ADD_NODE(&n, (y, w), .kind = VXK_OPERATOR_CONV3D, .conv3d = same);
    vxk_value gain = network_constant(&n, SHAPE(VXK_F32, 12), 1, 0.5);
    y = ADD_STEP(&n, (y, gain), .kind = VXK_STEP_MUL);
    y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_NORM);
    check_layers(&n, device_of(state), y, "conv3d+moments norm_terms norm");
}

static void empty_tensors_pass_through(void **state) {
    test_network n = new_network(10);
    vxk_value x = network_input(&n, SHAPE(VXK_F32, 0, 3, 4, 4, 4)),
              other = network_input(&n, SHAPE(VXK_F32, 1, 4, 4, 4, 4));
    vxk_value y = network_normalize(&n, network_convolve(&n, network_normalize(&n, x, -1), 4, 3, same), 0);
    network_output(&n, relu(&n, ADD_NODE(&n, (y, other), .kind = VXK_OPERATOR_CONCAT)));
    vxk_plan *plan = plan_network(&n, device_of(state), (vxk_plan_params){0});
    assert_plan_is_right(&n, plan, 0);
    vxk_plan_destroy(plan);
    free_network(&n);
}

static test_network small_network(void) {
    test_network n = new_network(11);
    vxk_value y = volume_input(&n, 3);
    for (int i = 0; i < 3; i++) y = relu(&n, network_normalize(&n, network_convolve(&n, y, 16, 3, same), 0));
    network_output(&n, y);
    return n;
}

static void memory_is_known_beforehand_and_limited(void **state) {
    test_network n = small_network();
    vxk_plan *estimate = NULL, *plan = NULL;
    assert_ok(vxk_plan_estimate(device_of(state), n.graph, n.outputs, 1, NULL, &estimate));
    vxk_plan_memory memory = vxk_plan_get_info(estimate)->memory;
    assert_int_equal(memory.arguments, (3 + 16) * 192 * 4);
    assert_true(vxk_plan_get_info(estimate)->flops == 2.0 * 27 * 192 * (3 + 16 + 16) * 16);
    assert_fails(vxk_plan_run(estimate, NULL, NULL, NULL), VXK_ERROR_ARGUMENT, "only an estimate");

    char needed[32];
    snprintf(needed, sizeof needed, "(%d bytes), but", (int)memory.peak);
    vxk_plan_params params = {.memory_limit = memory.peak - 1};
    assert_fails(vxk_plan_create(device_of(state), n.graph, n.outputs, 1, &params, &plan), VXK_ERROR_MEMORY,
                 needed);
    assert_null(plan);
    plan = plan_network(&n, device_of(state), (vxk_plan_params){.memory_limit = memory.peak});
    assert_memory_equal(&vxk_plan_get_info(plan)->memory, &memory, sizeof memory);
    vxk_plan_destroy(plan);
    vxk_plan_destroy(estimate);
    free_network(&n);
}

typedef struct progress {
    int calls, last_call;
    double done;
} progress;

static bool follow(void *user, double done) {
    progress *p = user;
    assert_true(done >= p->done && done <= 1);
    p->done = done;
    return ++p->calls != p->last_call;
}

static void a_run_reports_can_be_cancelled_and_is_timed(void **state) {
    test_network n = small_network();
    vxk_plan *plan = plan_network(&n, device_of(state), (vxk_plan_params){0});
    const vxk_plan_info *info = vxk_plan_get_info(plan);
    test_tensor y = dense_tensor(info->outputs[0]);
    progress p = {.last_call = 3};
    double seconds[32] = {0};
    vxk_run_params params = {.progress = follow, .user = &p};
    assert_fails(vxk_plan_run(plan, &n.inputs[0].view, &y.view, &params), VXK_ERROR_CANCELLED, "cancelled");
    assert_true(p.calls == 3 && p.done < 1);

    p = (progress){0};
    params.layer_seconds = seconds;
    assert_ok(vxk_plan_run(plan, &n.inputs[0].view, &y.view, &params));
    assert_true(p.calls == (int)info->layer_count + 1 && p.done == 1);
    for (size_t i = 0; i < VXK_COUNT(seconds); i++) assert_int_equal(seconds[i] > 0, i < info->layer_count);
    assert_plan_is_right(&n, plan, 2e-5);
    free_tensor(&y);
    vxk_plan_destroy(plan);
    free_network(&n);
}

static void a_plan_outlives_its_graph_and_runs_on_buffers(void **state) {
    test_network n = small_network(), twin = small_network();
    vxk_plan *plan = plan_network(&twin, device_of(state), (vxk_plan_params){0});
    free_network(&twin);
    test_tensor expected = dense_tensor(vxk_plan_get_info(plan)->outputs[0]), y = dense_tensor(expected.view);
    assert_ok(vxk_plan_run(plan, &n.inputs[0].view, &expected.view, NULL));
    vxk_tensor from = upload_tensor(device_of(state), &n.inputs[0]), to = upload_tensor(device_of(state), &y);
    assert_ok(vxk_plan_run(plan, &from, &to, NULL));
    assert_fails(vxk_plan_run(plan, &to, &to, NULL), VXK_ERROR_ARGUMENT, "input has shape [1, 16, 4, 6, 8]");
    download_tensor(from, &n.inputs[0]);
    download_tensor(to, &y);
    assert_same_bits(&y.view, &expected.view);
    assert_plan_is_right(&n, plan, 2e-5);
    free_tensor(&y);
    free_tensor(&expected);
    vxk_plan_destroy(plan);
    free_network(&n);
}

static void constants_fold_at_once(void **state) {
    (void)state;
    test_network n = new_network(12);
    int64_t numbers[] = {1, INT64_C(1) << 40, 3, 4, 5, 6};
    vxk_value x = 0;
    assert_ok(vxk_graph_borrow(n.graph, &(vxk_tensor){VXK_S64, 2, {2, 3}, .data = numbers}, &x));
    vxk_value reversed =
        ADD_NODE(&n, (x), .kind = VXK_OPERATOR_SLICE, .slice = {1, {{0, -1, INT64_MIN, -1}}});
    vxk_value y = ADD_STEP(&n, (x, reversed), .kind = VXK_STEP_ADD);
    y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_TRANSPOSE);
    y = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_RESHAPE, .shape = {1, {-1}});
    int64_t expected[] = {5, 5, numbers[1] + 5, numbers[1] + 5, 9, 9};
    assert_memory_equal(shape_of_value(&n, y).data, expected, sizeof expected);

    vxk_value huge = ADD_NODE(&n, (y), .kind = VXK_OPERATOR_EXPAND, .shape = {2, {1 << 25, 1}});
    assert_fails(
        vxk_graph_add(n.graph, "copy", &(vxk_operator){.kind = VXK_OPERATOR_ELEMENTWISE}, &huge, 1, &y),
        VXK_ERROR_UNSUPPORTED, "copy: with the constant [33554432, 6]");
    free_network(&n);
}

static void a_folded_convolution_needs_no_algorithm(void **state) {
    (void)state;
    test_network n = new_network(15);
    vxk_value x = network_constant(&n, SHAPE(VXK_F32, 1, 2, 4, 4, 4), 0, 1);
    vxk_value y = network_convolve(&n, x, 2, 3, (vxk_conv3d_params){.algorithm = "winograd"});
    assert_non_null(shape_of_value(&n, y).data);
    free_network(&n);
}

static void mistakes_are_named(void **state) {
    (void)state;
    test_network n = new_network(13);
    vxk_value x = network_input(&n, SHAPE(VXK_F32, 1, 3, 5, 5)), y = 0;
    vxk_value w = network_constant(&n, SHAPE(VXK_F32, 2, 3, 1, 1), 0, 1);
    vxk_operator conv = {.conv3d = {.layout = VXK_NCDHW, .weights_layout = VXK_OIDHW}};
    assert_fails(vxk_graph_add(n.graph, "head", &conv, VALUE_LIST(x, w, w), &y), VXK_ERROR_ARGUMENT,
                 "head: conv3d: bias has shape [2, 3, 1, 1]");
    assert_fails(vxk_graph_add(n.graph, NULL, &conv, VALUE_LIST(x, x), &y), VXK_ERROR_UNSUPPORTED,
                 "input 1 must be a constant");
    assert_fails(vxk_graph_add(n.graph, NULL, &conv, VALUE_LIST(x, 7), &y), VXK_ERROR_ARGUMENT,
                 "7 is none of the graph's 2 values");
    conv.conv3d.pad_after[0] = 1;
    assert_fails(vxk_graph_add(n.graph, NULL, &conv, VALUE_LIST(x, w), &y), VXK_ERROR_ARGUMENT,
                 "an input of rank 4 has no depth");
    assert_fails(
        vxk_plan_create(named_device("reference"), n.graph, &(vxk_value){-1}, 1, NULL, &(vxk_plan *){NULL}),
        VXK_ERROR_ARGUMENT, "-1 is none");
    free_network(&n);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(a_convolution_takes_padding_batch_norm_residual_and_activation),
        ON_FAST_DEVICES(a_convolution_waits_for_a_later_residual),
        ON_DEVICE(a_norm_between_convolutions_takes_no_pass, "host"),
        ON_FAST_DEVICES(nearest_upsampling_moves_into_the_convolution),
        ON_FAST_DEVICES(producers_write_into_a_concat),
        ON_FAST_DEVICES(steps_join_into_one_pass),
        ON_FAST_DEVICES(a_cast_keeps_its_rounding),
        ON_FAST_DEVICES(a_cast_to_f64_takes_no_steps),
        ON_FAST_DEVICES(a_chain_reuses_two_blocks_and_inflates_no_channels),
        ON_DEVICE(channels_may_come_last, "host"),
        ON_ALL_DEVICES(empty_tensors_pass_through),
        ON_ALL_DEVICES(memory_is_known_beforehand_and_limited),
        ON_ALL_DEVICES(a_run_reports_can_be_cancelled_and_is_timed),
        ON_FAST_DEVICES(a_plan_outlives_its_graph_and_runs_on_buffers),
        cmocka_unit_test(constants_fold_at_once),
        cmocka_unit_test(a_folded_convolution_needs_no_algorithm),
        cmocka_unit_test(mistakes_are_named),
    };
    return RUN_TESTS(tests);
}
