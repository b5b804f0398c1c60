// Chains and products large enough to stream past the caches, to take several launches, or to go to CLBlast.
#include "support/copies.h"
#include "support/harness.h"
#include <math.h>

// The output may be a slice of a tensor with `pitch` channels.
static void check_large_scaling(vxk_device *device, int channels, int pitch) {
    int64_t voxels = 5000000 / channels + 3;
    float scales[54];
    for (int i = 0; i < channels; i++) scales[i] = (float)i + 2;
    test_tensor x = dense_tensor(SHAPE(VXK_F32, voxels, channels)),
                y = dense_tensor(SHAPE(VXK_F32, voxels, pitch));
    y.view.shape[1] = channels, y.view.strides[0] = pitch, y.view.strides[1] = 1;
    float *values = element_at(&x.view, 0), *results = element_at(&y.view, 0);
    for (int64_t i = 0; i < voxels * channels; i++) values[i] = (float)i;
    vxk_tensor xs[] = {x.view, {.rank = 1, .shape = {channels}, .data = scales}};
    vxk_elementwise_params params = {.step_count = 1, .steps = {{.kind = VXK_STEP_MUL}}};
    assert_ok(vxk_elementwise(device, &params, xs, 2, &y.view));
    for (int64_t i = 0; i < voxels; i++, values += channels, results += pitch)
        for (int c = 0; c < pitch; c++)
            if (c < channels ? results[c] != values[c] * scales[c] : !isnan(results[c]))
                fail_test("channel %d of voxel %d is %g", c, (int)i, results[c]);
    free_tensor(&x), free_tensor(&y);
}

static void scales_a_large_tensor(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    check_large_scaling(device, 54, 54);
    check_large_scaling(device, 32, 48);
    vxk_device_destroy(device);
}

// Returns the log. The host's product stands in for the reference, which would take too long.
static const char *check_large_product(const char *family, int64_t size) {
    static test_log log;
    log.text[0] = '\0';
    vxk_device *device = OPEN_DEVICE(.name = "opencl", .family = family, .log = collect_log, .log_user = &log,
                                     .log_level = VXK_LOG_DEBUG);
    test_tensor a = dense_tensor(SHAPE(VXK_F32, size, size + 1)), c = dense_tensor(SHAPE(VXK_F32, size));
    test_tensor y = dense_tensor(SHAPE(VXK_F32, size, size)), expected = dense_tensor(y.view);
    fill_random(&a.view, &(test_random){1}), fill_random(&c.view, &(test_random){2});
    vxk_matmul_params params = {.transposes_b = true, .scales = true, .alpha = 1, .beta = 3};
    assert_ok(vxk_matmul(named_device("host"), &params, &a.view, &a.view, &c.view, &expected.view));
    vxk_tensor factor = upload_tensor(device, &a), product = upload_tensor(device, &y);
    assert_ok(vxk_matmul(device, &params, &factor, &factor, &c.view, &product));
    download_tensor(factor, &a), download_tensor(product, &y);
    assert_close(&y.view, &expected.view);
    assert_true(guards_are_intact(&y));
    free_tensor(&a), free_tensor(&c), free_tensor(&y), free_tensor(&expected);
    vxk_device_destroy(device);
    return log.text;
}

static void multiplies_in_several_launches(void **state) {
    (void)state;
    assert_contains(check_large_product("mali", 1001), "gpu/matmul.cl");
}

static void multiplies_through_clblast(void **state) {
    (void)state;
    assert_contains(check_large_product("desktop", 768), "multiplying through CLBlast");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(scales_a_large_tensor),
        ON_DEVICE(scales_a_large_tensor, "opencl mali"),
        cmocka_unit_test(multiplies_in_several_launches),
        cmocka_unit_test(multiplies_through_clblast),
    };
    return RUN_TESTS(tests);
}
