// The calls of model.h: info, planning again, threads and lifetimes.
#include "onnx/running.h"
#include "support/process.h"
#include <pthread.h>

// The sum of two neighbours.
#define PAIRS                                                                                                \
    "input x f32[1,1,width=4]; const w f32[1,1,2]{1}; c = Conv x w; r = Relu c; y = Relu r; output y "       \
    "f32[1,1,width-1=3];"

static float ramp[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};

static vxk_tensor line_of(int64_t width, void *data) {
    return (vxk_tensor){VXK_F32, 3, {1, 1, width}, .data = data};
}

static bool sums_pairs(vxk_model *model, int64_t width) {
    float sums[VXK_COUNT(ramp)] = {0};
    vxk_tensor x = line_of(width, ramp), y = line_of(width - 1, sums);
    bool right = vxk_model_run(model, &x, &y, NULL) == VXK_OK;
    for (int i = 0; i < width - 1; i++) right &= sums[i] == (float)(2 * i + 1);
    return right;
}

static void info_tells_what_the_file_declares(void **state) {
    (void)state;
    vxk_model *model = model_of(named_device("host"), "opset 17; producer maker; input w f32[1,1,2];" PAIRS);
    const vxk_model_info *info = vxk_model_get_info(model);
    assert_string_equal(info->producer, "maker");
    assert_int_equal(info->opset, 17);
    assert_int_equal(info->input_count, 1);
    assert_string_equal(info->inputs[0].name, "x");
    assert_memory_equal(info->inputs[0].shape, ((int64_t[]){1, 1, -1}), sizeof(int64_t[3]));
    assert_string_equal(info->outputs[0].axis_names[2], "width-1");
    assert_int_equal(info->operator_count, 2);
    assert_string_equal(info->operators[0].name, "Relu");
    assert_int_equal(info->operators[0].count, 2);
    assert_int_equal(info->weight_bytes, 8);
    assert_ptr_equal(vxk_model_get_device(model), named_device("host"));
    vxk_model_destroy(model);
}

static void a_new_shape_gets_a_new_plan(void **state) {
    vxk_model *model = model_of(device_of(state), PAIRS);
    const vxk_plan_info *first = NULL, *second = NULL;
    vxk_tensor x = line_of(4, NULL), wider = line_of(9, NULL), y;
    assert_ok(vxk_model_prepare(model, &x, &first));
    assert_ok(vxk_model_outputs(model, &wider, &y));
    assert_int_equal(y.shape[2], 8);
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F32, 1, 1, 1), NULL), VXK_ERROR_ARGUMENT, "Conv 'c': ");
    assert_ok(vxk_model_prepare(model, &x, &second));
    assert_ptr_equal(first, second);
    assert_true(sums_pairs(model, 4) && sums_pairs(model, 9) && sums_pairs(model, 2));
    vxk_model_destroy(model);
}

static void inputs_must_be_as_declared(void **state) {
    (void)state;
    vxk_model *model = model_of(named_device("host"), PAIRS);
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F32, 2, 1, 5), NULL), VXK_ERROR_ARGUMENT,
                 "input 'x' is f32 [2, 1, 5], and the model takes f32 [1, 1, width]");
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F64, 1, 1, 5), NULL), VXK_ERROR_ARGUMENT,
                 "is f64 [1, 1, 5]");
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F32, 1, 1), NULL), VXK_ERROR_ARGUMENT, "is f32 [1, 1],");
    assert_fails(vxk_model_prepare(model, &(vxk_tensor){.rank = 99}, NULL), VXK_ERROR_ARGUMENT, "input 'x'");
    assert_fails(vxk_model_prepare(model, NULL, NULL), VXK_ERROR_ARGUMENT, "inputs is NULL");
    vxk_model_destroy(model);
}

static void new_weights_get_a_new_plan(void **state) {
    vxk_model *model =
        model_of(device_of(state), "input x f32[1,1,2]; input w f32[1,1,2]; y = Conv x w; output y;");
    float weights[] = {10, 100}, sum = 0;
    vxk_tensor inputs[] = {line_of(2, ramp + 1), line_of(2, weights)}, y = line_of(1, &sum);
    assert_ok(vxk_model_run(model, inputs, &y, NULL));
    assert_true(sum == 210);
    weights[1] = 1000;
    assert_ok(vxk_model_run(model, inputs, &y, NULL));
    assert_true(sum == 2010);
    inputs[1].strides[2] = -1;
    inputs[1].offset = sizeof(float);
    assert_ok(vxk_model_run(model, inputs, &y, NULL));
    assert_true(sum == 1020);
    inputs[1].data = NULL;
    assert_fails(vxk_model_prepare(model, inputs, NULL), VXK_ERROR_ARGUMENT,
                 "'w' decides shapes or serves as weights");
    vxk_model_destroy(model);
}

static void a_graph_may_give_other_extents(void **state) {
    (void)state;
    vxk_model *model =
        model_of(named_device("host"), "input x f32[1,1,4]; y = Conv x f32[1,1,2]{1}; output y;");
    vxk_graph *graph = NULL;
    vxk_value x = 0, y = 0;
    vxk_tensor described;
    assert_ok(vxk_graph_create(&graph));
    assert_ok(vxk_graph_input(graph, &SHAPE(VXK_F32, 2, 1, 7), &x));
    assert_ok(vxk_model_import(model, graph, &x, &y));
    assert_ok(vxk_graph_describe(graph, y, &described));
    assert_memory_equal(described.shape, ((int64_t[]){2, 1, 6}), sizeof(int64_t[3]));
    vxk_graph_destroy(graph);
    vxk_model_destroy(model);
}

static void the_memory_limit_holds(void **state) {
    (void)state;
    vxk_model *model = NULL;
    assert_ok(
        parse_text(named_device("host"), PAIRS, &(vxk_model_params){.plan.memory_limit = 1 << 24}, &model));
    assert_fails(vxk_model_prepare(model, &SHAPE(VXK_F32, 1, 1, 1 << 24), NULL), VXK_ERROR_MEMORY, "limit");
    assert_true(sums_pairs(model, 5));
    vxk_model_destroy(model);
}

static void the_device_may_go_first(void **state) {
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state));
    vxk_model *model = model_of(device, PAIRS);
    vxk_device_destroy(device);
    assert_true(sums_pairs(model, 4) && sums_pairs(model, 5));
    vxk_model_destroy(model);
}

static void *run_changing_widths(void *model) {
    bool right = true;
    for (int i = 0; i < 40; i++) right &= sums_pairs(model, 2 + i % 7);
    return right ? model : NULL;
}

static void threads_share_a_model(void **state) {
    vxk_model *model = model_of(device_of(state), PAIRS);
    pthread_t threads[4];
    for (size_t i = 0; i < VXK_COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_changing_widths, model), 0);
    for (size_t i = 0; i < VXK_COUNT(threads); i++) {
        void *result = NULL;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    vxk_model_destroy(model);
}

static void run_once(void *model) { assert_true(sums_pairs(model, 6)); }

static void a_child_runs_what_a_thread_was_running(void **state) {
    vxk_model *model = model_of(device_of(state), PAIRS);
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, run_changing_widths, model), 0);
        assert_true(sums_pairs(model, 3));
        run_in_child(run_once, model);
        pthread_join(thread, NULL);
    }
    vxk_model_destroy(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(info_tells_what_the_file_declares),
        ON_FAST_DEVICES(a_new_shape_gets_a_new_plan),
        cmocka_unit_test(inputs_must_be_as_declared),
        ON_FAST_DEVICES(new_weights_get_a_new_plan),
        cmocka_unit_test(a_graph_may_give_other_extents),
        cmocka_unit_test(the_memory_limit_holds),
        ON_FAST_DEVICES(the_device_may_go_first),
        ON_FAST_DEVICES(threads_share_a_model),
        ON_DEVICE(a_child_runs_what_a_thread_was_running, "host"),
    };
    return RUN_TESTS(tests);
}
