// The GPU rows against the reference, on a GPU or under VOXKERN_FAMILY: every shape of kernel, split sums,
// slabs.
//
// TEST_TRIALS lists, between commas, the trials that have to pass on this driver.
#include "device/device.h"
#include "gpu/gpu_support.h"
#include <math.h>
#include <stdio.h>

static const vxk_dtype types[] = {VXK_F32, VXK_U8, VXK_F16, VXK_S8};

// Returns the next wanted row, from `*index` on.
static const char *next_row(vxk_device *device, size_t *index) {
    const char *row = NULL;
    while ((row = vxk_conv3d_algorithm_name((*index)++)) && !row_is_wanted(device, row)) {
    }
    return row;
}

static void check_trials(const test_log *log) {
    const char *trials = getenv("TEST_TRIALS");
    for (size_t length = 0; trials && *trials; trials += length + (trials[length] != '\0')) {
        char passed[128];
        length = strcspn(trials, ",");
        snprintf(passed, sizeof passed, "%.*s: trial passed", (int)length, trials);
        assert_contains(log->text, passed);
    }
}

static void check_small_cases(vxk_device *device, vxk_dtype type) {
    conv_problem aligned = with_zero_points(padded_cube(type, 16, 12, 2, 2, 5)), planar = aligned,
                 depthwise = aligned;
    aligned.in_buffers = true;
    planar.cin = 5;
    planar.cout = 3;
    planar.strided = true;
    planar.params.layout = VXK_NCDHW;
    planar.params.activation = (vxk_activation){.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = 0.25F};
    depthwise.cin = depthwise.params.groups = 6;
    const conv_problem problems[] = {aligned, planar, depthwise};
    for (size_t i = 0; i < VXK_COUNT(problems); i++) {
        conv_case *c = make_case(problems[i], i);
        if (i == 1 && !c->params.quantization) set_element(&c->volume, 0, NAN);
        const char *row = NULL;
        for (size_t index = 0; (row = next_row(device, &index));) {
            bool suits = (strcmp(row, "gpu_depthwise") == 0) == (problems[i].params.groups > 1);
            if (suits && candidates_of(device, c, row)->count) check_forced(device, c, row);
        }
        free_case(c);
    }
}

// Few enough multiplications for a simulator.
static void small_cases(void **state) {
    static test_log log;
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state), .log = collect_log, .log_user = &log,
                                     .log_level = VXK_LOG_INFO);
    // Oclgrind loses track of what is initialised in a buffer that takes the place of a smaller one.
    assert_ok(vxk_device_reserve(device, 1 << 20));
    for (size_t i = 0; i < VXK_COUNT(types); i++) check_small_cases(device, types[i]);
    vxk_device_destroy(device);
    check_trials(&log);
}

// Whole tiles and remainders in voxels and channels, for the largest tile too.
static conv_problem ragged(vxk_dtype type) {
    conv_problem problem = with_zero_points(padded_cube(type, 80, 268, 3, 5, 9));
    problem.params.groups = 2;
    problem.params.dilation[1] = problem.params.pad_before[1] = problem.params.pad_after[1] = 2;
    problem.in_buffers = true;
    return problem;
}

static bool is_split(const char *algorithm) {
    const char *parts = strstr(algorithm, "parts=");
    return parts && strcmp(parts, "parts=1") != 0;
}

// A shape and a type make a program, so the shapes take turns among the types.
static void every_shape(void **state) {
    vxk_device *device = device_of(state);
    conv_case *cases[VXK_COUNT(types)];
    for (size_t i = 0; i < VXK_COUNT(types); i++) cases[i] = make_case(ragged(types[i]), i);
    int turn = 0;
    const char *row = NULL;
    for (size_t index = 0; (row = next_row(device, &index));) {
        algorithm_list offered = *candidates_of(device, cases[1], row);
        for (int i = 0; i < offered.count; i++) {
            const char *algorithm = offered.items[i].algorithm;
            if (is_split(algorithm)) continue;
            while (!candidates_of(device, cases[++turn % VXK_COUNT(types)], algorithm)->count) {
            }
            check_forced(device, cases[turn % VXK_COUNT(types)], algorithm);
        }
    }
    for (size_t i = 0; i < VXK_COUNT(types); i++) free_case(cases[i]);
    assert_true(turn > 0);
}

static void every_winograd_product(void **state) {
    vxk_device *device = device_of(state);
    conv_case *c = make_case(padded_cube(VXK_F32, 21, 37, 5, 9, 14), 1);
    algorithm_list offered = *candidates_of(device, c, "gpu_winograd");
    assert_true(offered.count >= 4);
    for (int i = 0; i < offered.count; i++) check_forced(device, c, offered.items[i].algorithm);
    free_case(c);
}

static void split_sums_repeat_their_bits(void **state) {
    vxk_device *device = device_of(state);
    conv_problem problem = padded_cube(VXK_F32, 70, 22, 2, 3, 3);
    problem.params.groups = 2;
    conv_case *c = make_case(problem, 1);
    algorithm_list offered = *candidates_of(device, c, NULL);
    int splits = 0;
    for (int i = 0; i < offered.count; i++) {
        const char *algorithm = offered.items[i].algorithm;
        if (!is_split(algorithm)) continue;
        test_tensor first = run_case(device, c, algorithm), second = run_case(device, c, algorithm);
        assert_close(&first.view, expected_result(c));
        assert_same_bits(&second.view, &first.view);
        free_tensor(&first);
        free_tensor(&second);
        splits++;
    }
    free_case(c);
    assert_true(splits > 0);
}

// Slabs then start in the middle of rows, planes and batches.
static void short_launches_give_the_same_result(void **state) {
    setenv("VOXKERN_LAUNCH_MS", "0.001", 1);
    vxk_device *device = OPEN_DEVICE(.name = device_name_of(state));
    unsetenv("VOXKERN_LAUNCH_MS");
    conv_problem dense = padded_cube(VXK_F32, 12, 9, 5, 7, 11),
                 depthwise = padded_cube(VXK_F16, 5, 5, 5, 7, 11);
    dense.batch = depthwise.batch = 3;
    depthwise.params.groups = 5;
    verify_every_row(device, dense, NULL, verify_like_reference);
    verify_every_row(device, depthwise, NULL, verify_like_reference);
    vxk_device_destroy(device);
}

// Transformed without a scale, these weights would lose most of their bits.
static void f16_winograd_keeps_tiny_weights(void **state) {
    conv_case *c = make_case(padded_cube(VXK_F16, 16, 8, 4, 5, 6), 1);
    for (int64_t i = 0; i < count_elements(&c->filter); i++)
        set_element(&c->filter, i, get_element(&c->filter, i) * 1e-5);
    for (int64_t i = 0; i < count_elements(&c->volume); i++)
        set_element(&c->volume, i, get_element(&c->volume, i) * 1e3);
    check_forced(device_of(state), c, "gpu_winograd");
    free_case(c);
}

// The true sum is 0, but that of the stored bytes is beyond 32 bits.
static void the_case_of_a_sum_that_wraps(void **state) {
    conv_case *c = make_case(
        CONV_PROBLEM(VXK_S8, .cin = 140000, .cout = 2, .in = {1, 1, 2}, .kernel = {1, 1, 1},
                     .quantization = {.x_scale = 1, .w_scale = 1, .y_scale = 1, .w_zero = INT8_MIN}),
        1);
    fill_constant(&c->volume, INT8_MIN);
    fill_constant(&c->filter, INT8_MIN);
    check_forced(device_of(state), c, "gpu_direct,channels=4,parts=1");
    free_case(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_DEVICE(small_cases, "opencl"),
        ON_DEVICE(every_shape, "opencl"),
        ON_DEVICE(every_winograd_product, "opencl"),
        ON_DEVICE(split_sums_repeat_their_bits, "opencl"),
        ON_DEVICE(short_launches_give_the_same_result, "opencl"),
        ON_DEVICE(f16_winograd_keeps_tiny_weights, "opencl"),
        ON_DEVICE(the_case_of_a_sum_that_wraps, "opencl"),
    };
    return RUN_TESTS(tests);
}
