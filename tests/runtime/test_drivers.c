// Drivers that fail (P19), have tight limits (P18) or keep their own memory.
#include "runtime/mock_opencl.h"
#include "support/convolution.h"
#include "support/harness.h"
#include <string.h>

static void destroy_without_leaks(vxk_device *device) {
    vxk_device_destroy(device);
    assert_int_equal(mock.alive, 0);
}

static vxk_status convolve_once(vxk_device *device) {
    conv_case *c = make_case(SMALL_PROBLEM, 1);
    vxk_status status = vxk_conv3d(device, &c->params, &c->x.view, expected_result(c));
    free_case(c);
    return status;
}

static void a_failed_build_gives_way_and_is_logged(void **state) {
    (void)state;
    static test_log log;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = "", .log = collect_log, .log_user = &log);
    mock.failing_builds = 1;
    check_default(device, SMALL_PROBLEM);
    assert_contains(log.text, " gives way to ");
    assert_contains(log.text, "7:3: error: out of registers\n");
    destroy_without_leaks(device);
}

static void when_nothing_builds_the_compiler_is_quoted(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .cache_dir = "");
    mock.failing_builds = INT32_MAX;
    conv_case *c = make_case(padded_cube(VXK_S8, 8, 16, 3, 4, 7), 1);
    test_tensor y = dense_tensor(*expected_result(c)), untouched = dense_tensor(y.view);
    assert_fails(vxk_conv3d(device, &c->params, &c->x.view, &y.view), VXK_ERROR_BUILD,
                 "did not build on opencl:0 (OpenCL error -11): 7:3: error: out of registers");
    assert_same_bits(&y.view, &untouched.view);
    free_tensor(&y);
    free_tensor(&untouched);
    free_case(c);
    destroy_without_leaks(device);
}

static void a_device_recovers_from_failed_calls(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl");
    mock.allocation_error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    assert_fails(convolve_once(device), VXK_ERROR_MEMORY, "clCreateBuffer ran out of memory");
    assert_does_not_open(VXK_ERROR_MEMORY, "clCreateBuffer", .name = "opencl");
    mock.allocation_error = 0;
    mock.launch_error = CL_OUT_OF_RESOURCES;
    assert_fails(convolve_once(device), VXK_ERROR_DEVICE,
                 "clEnqueueNDRangeKernel ran out of device resources");
    mock.launch_error = 0;
    check_default(device, THREADED_PROBLEM);
    destroy_without_leaks(device);
}

static void check_transposing_copy(vxk_device *device) {
    test_random random = {1};
    test_tensor x = dense_tensor(SHAPE(VXK_F32, 15, 757)), y = dense_tensor(x.view);
    y.view.strides[0] = 1;
    y.view.strides[1] = 15;
    fill_random(&x.view, &random);
    assert_ok(vxk_copy(device, &x.view, &y.view));
    assert_same_bits(&y.view, &x.view);
    assert_true(guards_are_intact(&y));
    free_tensor(&x);
    free_tensor(&y);
}

// The width is prime, so no group divides it.
static void check_all_families(void) {
    static const char *const families[] = {NULL, "mali", "adreno", "desktop"};
    for (size_t i = 0; i < VXK_COUNT(families); i++) {
        vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = families[i]);
        check_default(device, padded_cube(VXK_F32, 1, 4, 3, 5, 757));
        check_transposing_copy(device);
        destroy_without_leaks(device);
    }
}

static void groups_may_have_only_one_axis(void **state) {
    (void)state;
    mock.real = (mock_device){.max_items = {1024, 1, 1}};
    check_all_families();
}

static void a_kernel_may_take_smaller_groups_than_its_device(void **state) {
    (void)state;
    mock.kernel_group = 12;
    check_all_families();
}

static void no_buffer_exceeds_the_largest_allocation(void **state) {
    (void)state;
    mock.real.max_allocation = 1 << 20;
    vxk_device *device = OPEN_DEVICE(.name = "opencl");
    check_default(device, THREADED_PROBLEM);
    assert_fails(vxk_buffer_create(device, 2000000, &(vxk_buffer *){NULL}), VXK_ERROR_MEMORY,
                 "2000000 bytes exceed the largest buffer of opencl:0, 1048576 bytes");
    destroy_without_leaks(device);
}

static void separate_memory_is_copied_both_ways(void **state) {
    (void)state;
    mock.real = (mock_device){.type = CL_DEVICE_TYPE_GPU, .separate_memory = true};
    vxk_device *device = OPEN_DEVICE(.name = "opencl");
    conv_problem problem = padded_cube(VXK_F32, 1, 4, 3, 5, 757);
    for (int variant = 0; variant < 4; variant++) {
        problem.strided = variant & 1;
        problem.in_buffers = variant & 2;
        check_default(device, problem);
    }
    check_transposing_copy(device);
    assert_int_equal(mock.host_pointer_uses, 0);
    destroy_without_leaks(device);
}

static float interleaved[8];
static void write_between(void) { interleaved[3] = 30; }

static void the_gaps_of_an_output_are_left_to_other_writers(void **state) {
    (void)state;
    for (int separate = 0; separate < 2; separate++) {
        mock = (mock_opencl){.real = {.type = CL_DEVICE_TYPE_GPU, .separate_memory = separate},
                             .on_launch = write_between};
        memset(interleaved, 0, sizeof interleaved);
        vxk_device *device = OPEN_DEVICE(.name = "opencl");
        assert_ok(vxk_copy(device, &(vxk_tensor){.rank = 1, .shape = {4}, .data = (float[]){1, 2, 3, 4}},
                           &(vxk_tensor){.rank = 1, .shape = {4}, .strides = {-2}, .data = interleaved + 6}));
        assert_memory_equal(interleaved, ((float[]){4, 0, 3, 30, 2, 0, 1, 0}), sizeof interleaved);
        // Only for the input.
        assert_int_equal(mock.host_pointer_uses, !separate);
        destroy_without_leaks(device);
    }
}

static void fields_of_a_record_may_differ_in_size(void **state) {
    (void)state;
    for (int separate = 0; separate < 2; separate++) {
        if (separate) mock.real = (mock_device){.type = CL_DEVICE_TYPE_GPU, .separate_memory = true};
        struct {
            uint8_t other, label;
            float value;
        } records[] = {{9, 1, 0}, {9, 2, 0}, {9, 3, 0}};
        vxk_tensor labels = {VXK_U8, 1, {3}, {sizeof *records}, .data = &records->label};
        vxk_tensor values = {VXK_F32, 1, {3}, {sizeof *records / sizeof(float)}, .data = &records->value};
        vxk_device *device = OPEN_DEVICE(.name = "opencl");
        assert_ok(vxk_elementwise(device, &(vxk_elementwise_params){.converts = true}, &labels, 1, &values));
        for (int i = 0; i < 3; i++) assert_true(records[i].value == i + 1 && records[i].other == 9);
        destroy_without_leaks(device);
    }
}

static void a_kernel_that_the_driver_ends_is_an_error(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = "mali");
    assert_ok(convolve_once(device));
    mock.event_error = CL_OUT_OF_RESOURCES;
    assert_fails(convolve_once(device), VXK_ERROR_DEVICE, "the driver ended a kernel with OpenCL error -5");
    mock.event_error = 0;
    assert_fails(vxk_device_finish(device), VXK_ERROR_DEVICE, "open the device again");
    destroy_without_leaks(device);
}

static void an_embedded_profile_may_lack_what_kernels_need(void **state) {
    (void)state;
    mock.real = (mock_device){.profile = "EMBEDDED_PROFILE", .argument_bytes = 256};
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "it has no 64-bit integers", .name = "opencl");
    mock.real.extensions = "cl_khr_fp16 cles_khr_int64";
    assert_does_not_open(VXK_ERROR_NO_DEVICE, "its kernels take only 256 bytes", .name = "opencl");
    mock.real.argument_bytes = 1024;
    destroy_without_leaks(OPEN_DEVICE(.name = "opencl"));
}

static void a_prepared_operator_only_launches(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl");
    conv_case *c = make_case(THREADED_PROBLEM, 1);
    test_tensor y = dense_tensor(*expected_result(c));
    vxk_tensor input = upload_tensor(device, &c->x), output = upload_tensor(device, &y);
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create(device, &c->params, &input, &op));
    mock.allocation_error = CL_OUT_OF_HOST_MEMORY;
    mock.failing_builds = INT32_MAX;
    assert_ok(vxk_conv3d_run(op, &input, &output));
    download_tensor(output, &y);
    assert_close(&y.view, expected_result(c));
    vxk_buffer_destroy(input.buffer);
    vxk_conv3d_destroy(op);
    free_tensor(&y);
    free_case(c);
    destroy_without_leaks(device);
}

static void a_thousand_operators_build_once_and_leave_nothing(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl");
    assert_ok(convolve_once(device));
    mock_opencl after_first = mock;
    for (int i = 0; i < 1000; i++) assert_ok(convolve_once(device));
    assert_int_equal(mock.launches, 1001 * after_first.launches);
    assert_int_equal(mock.alive, after_first.alive);
    assert_int_equal(mock.compilations + mock.binary_loads,
                     after_first.compilations + after_first.binary_loads);
    destroy_without_leaks(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        MOCKED(a_failed_build_gives_way_and_is_logged),
        MOCKED(when_nothing_builds_the_compiler_is_quoted),
        MOCKED(a_device_recovers_from_failed_calls),
        MOCKED(groups_may_have_only_one_axis),
        MOCKED(a_kernel_may_take_smaller_groups_than_its_device),
        MOCKED(no_buffer_exceeds_the_largest_allocation),
        MOCKED(separate_memory_is_copied_both_ways),
        MOCKED(the_gaps_of_an_output_are_left_to_other_writers),
        MOCKED(fields_of_a_record_may_differ_in_size),
        MOCKED(a_kernel_that_the_driver_ends_is_an_error),
        MOCKED(an_embedded_profile_may_lack_what_kernels_need),
        MOCKED(a_prepared_operator_only_launches),
        MOCKED(a_thousand_operators_build_once_and_leave_nothing),
    };
    return RUN_TESTS(tests);
}
