// What each family chooses without a tuner, and the limits that it imposes. Nothing runs.
#include "device/device.h"
#include "gpu/gpu_support.h"
#include "ops/conv3d/gpu/launch.h"

static const char *best_for(const char *family, conv_problem problem) {
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = family);
    conv_case *c = make_case(problem, 1);
    const char *best = candidates_of(device, c, NULL)->items[0].algorithm;
    free_case(c);
    vxk_device_destroy(device);
    return best;
}

static void families_take_their_own_kernels(void **state) {
    (void)state;
    conv_problem strided = padded_cube(VXK_F32, 32, 64, 32, 32, 64);
    strided.params.stride[0] = 2;
    assert_contains(best_for("mali", strided), "gpu_direct,voxels=4,channels=8");
    assert_contains(best_for("adreno", strided), "gpu_image,voxels=4,channels=8");
    assert_contains(best_for("desktop", strided), "gpu_tiled");
}

static void special_cases_take_theirs(void **state) {
    (void)state;
    static const char *const families[] = {"mali", "adreno", "desktop"};
    conv_problem depthwise = padded_cube(VXK_F32, 54, 54, 8, 28, 28);
    depthwise.params.groups = 54;
    for (size_t i = 0; i < VXK_COUNT(families); i++) {
        assert_contains(best_for(families[i], padded_cube(VXK_F32, 64, 64, 16, 16, 32)),
                        "gpu_winograd,tile=4");
        assert_contains(best_for(families[i], depthwise), "gpu_depthwise");
        const char *small_volume = best_for(families[i], padded_cube(VXK_S8, 256, 64, 2, 4, 4));
        assert_true(strtol(strstr(small_volume, "parts=") + strlen("parts="), NULL, 10) > 1);
    }
}

static void cpus_keep_their_own_rows(void **state) {
    (void)state;
    if (named_device("opencl")->family != VXK_FAMILY_CPU) skip_test("the OpenCL device is a GPU");
    const conv_problem problems[] = {
        padded_cube(VXK_F32, 64, 64, 8, 8, 16), padded_cube(VXK_F32, 1, 2, 1, 1, 3),
        CONV_PROBLEM(VXK_F32, .cin = 256, .cout = 256, .in = {8, 16, 16}, .kernel = {1, 1, 1})};
    for (size_t i = 0; i < VXK_COUNT(problems); i++) {
        const char *best = best_for(NULL, problems[i]);
        if (strstr(best, "gpu_") || strstr(best, "clblast")) fail_test("problem %zu takes %s", i, best);
        conv_case *c = make_case(problems[i], 1);
        assert_int_equal(candidates_of(named_device("opencl"), c, "gpu_direct")->count, 1);
        assert_int_equal(candidates_of(named_device("opencl"), c, "gpu_tiled")->count, 0);
        assert_int_equal(candidates_of(named_device("host"), c, "gpu_direct")->count, 0);
        free_case(c);
    }
}

static void a_family_imposes_its_limits(void **state) {
    (void)state;
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = "adreno");
    assert_true(device->max_group <= 256 && device->local_memory <= 32 << 10);
    vxk_buffer *buffer = NULL;
    assert_fails(vxk_buffer_create(device, ((size_t)1 << 30) + 1, &buffer), VXK_ERROR_MEMORY,
                 "largest buffer");
    // The least that OpenCL allows: 1 MiB, for 1.8 MB of weights.
    vxk_gpu_of(device)->image_texels = 1 << 16;
    conv_case *c = make_case(padded_cube(VXK_F32, 128, 128, 2, 2, 2), 1);
    assert_int_equal(candidates_of(device, c, "gpu_image")->count, 0);
    assert_contains(vxk_last_error(), "exceeds the device's limits");
    free_case(c);
    vxk_device_destroy(device);
}

static void a_bad_launch_limit_is_refused(void **state) {
    (void)state;
    setenv("VOXKERN_LAUNCH_MS", "soon", 1);
    assert_does_not_open(VXK_ERROR_ARGUMENT, "VOXKERN_LAUNCH_MS is 'soon'", .name = "opencl");
    unsetenv("VOXKERN_LAUNCH_MS");
}

static void reciprocals_divide_exactly(void **state) {
    (void)state;
    test_random random = {1};
    for (int i = 0; i < 100000; i++) {
        int64_t size = i < 100 ? i + 1 : random_int(&random, 1, (INT64_C(1) << (i % 30 + 1)) + 8);
        radix r = vxk_gpu_radix(size);
        int64_t multiple = INT32_MAX / size * size;
        const int64_t numbers[] = {0, size - 1, size, multiple - 1, multiple, INT32_MAX};
        for (size_t n = 0; n < VXK_COUNT(numbers); n++)
            assert_int_equal((uint64_t)numbers[n] * 2 * r.reciprocal >> 32 >> r.shift, numbers[n] / size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(families_take_their_own_kernels), cmocka_unit_test(special_cases_take_theirs),
        cmocka_unit_test(cpus_keep_their_own_rows),        cmocka_unit_test(a_family_imposes_its_limits),
        cmocka_unit_test(a_bad_launch_limit_is_refused),   cmocka_unit_test(reciprocals_divide_exactly),
    };
    return RUN_TESTS(tests);
}
