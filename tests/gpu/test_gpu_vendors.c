// Vendors' extensions, played by vendor_opencl.h: their trials, and what happens when one fails. Also
// flushing.
#include "gpu/gpu_support.h"
#include "gpu/vendor_opencl.h"

#define DOT "int products(int4 a, int4 b) { a *= b; return a.x + a.y + a.z + a.w; }\n"

static test_log device_log;

static vxk_device *open_vendor(const char *family, const char *extensions, const char *prelude) {
    vendor = (vendor_opencl){.extensions = extensions, .prelude = prelude};
    device_log.text[0] = '\0';
    // The cache's key knows nothing of the prelude.
    return OPEN_DEVICE(.name = "opencl", .family = family, .cache_dir = "", .log = collect_log,
                       .log_user = &device_log, .log_level = VXK_LOG_DEBUG);
}

// u8 and s8 share a program if both have weights off the middle.
static void check_8_bit_and_close(vxk_device *device) {
    conv_problem problem = with_zero_points(padded_cube(VXK_U8, 19, 8, 2, 3, 6));
    check_problem(device, problem, "gpu_direct,channels=4,parts=1");
    problem.dtype = VXK_S8;
    problem.quantization = (vxk_quantization){.x_zero = -100, .w_zero = 9};
    check_problem(device, problem, "gpu_direct,channels=4,parts=1");
    vxk_device_destroy(device);
}

static void arm_dot_products(void **state) {
    (void)state;
    check_8_bit_and_close(open_vendor("mali", "cl_arm_integer_dot_product_accumulate_int8",
                                      DOT "int arm_dot_acc(char4 a, char4 b, int c) { return c + "
                                          "products(convert_int4(a), convert_int4(b)); }\n"));
    assert_contains(device_log.text, "arm_dot_acc: trial passed");
    assert_contains(device_log.text, "-DSHIFTED=1 -DDOT_ARM_ACCUMULATE");
}

static void qualcomm_dot_products_and_waves(void **state) {
    (void)state;
    vxk_device *device = open_vendor(
        "adreno", "cl_qcom_reqd_sub_group_size cl_qcom_dot_product8",
        DOT "int qcom_dot8_acc(uint a, uint b, int c) {\n"
            "    return add_sat(c, products(convert_int4(as_char4(a)), convert_int4(as_uchar4(b))));\n"
            "}\n");
    // A sum of so many terms could saturate.
    check_problem(device, with_zero_points(padded_cube(VXK_U8, 2500, 4, 1, 1, 2)),
                  "gpu_direct,channels=4,parts=1");
    assert_null(strstr(device_log.text, "-DSHIFTED=1 -DDOT_QCOM"));
    check_8_bit_and_close(device);
    assert_contains(device_log.text, "-DSHIFTED=1 -DDOT_QCOM  -DWAVE=64");
}

static void a_wrong_answer_leaves_the_next_instruction(void **state) {
    (void)state;
    check_8_bit_and_close(open_vendor(
        "mali", "cl_arm_integer_dot_product_int8 cl_arm_integer_dot_product_accumulate_int8",
        DOT "int arm_dot(char4 a, char4 b) { return products(convert_int4(a), convert_int4(b)); }\n"
            "int arm_dot_acc(char4 a, char4 b, int c) { return arm_dot(a, b); }\n"));
    assert_contains(device_log.text, "warning: doing without arm_dot_acc: its trial gave");
    assert_contains(device_log.text, "-DSHIFTED=1 -DDOT_ARM ");
}

static void a_failed_build_leaves_plain_arithmetic(void **state) {
    (void)state;
    vxk_device *device = open_vendor("desktop", "cl_nv_device_attribute_query",
                                     "#if defined(DOT_DP4A) || defined(MMA)\n#error no PTX here\n#endif\n");
    conv_case *c = make_case(padded_cube(VXK_F16, 64, 64, 4, 8, 8), 1);
    assert_null(strstr(candidates_of(device, c, NULL)->items[0].algorithm, "gpu_tensor"));
    free_case(c);
    check_8_bit_and_close(device);
    assert_contains(device_log.text, "warning: doing without f16 tensor cores: gpu/trial.cl did not build");
    assert_contains(device_log.text, "warning: doing without dp4a: gpu/trial.cl did not build");
}

static void long_work_is_split_and_flushed(void **state) {
    (void)state;
    setenv("VOXKERN_LAUNCH_MS", "0.02", 1);
    vxk_device *device = open_vendor("mali", "", "");
    unsetenv("VOXKERN_LAUNCH_MS");
    check_problem(device, THREADED_PROBLEM, "gpu_direct,channels=4,parts=1");
    assert_true(vendor.launches >= 5);
    assert_int_equal(vendor.most_between_flushes, 1);
    vxk_device_destroy(device);

    device = open_vendor("mali", "", "");
    for (int i = 0; i < 12; i++) check_problem(device, SMALL_PROBLEM, "gpu_direct,channels=4,parts=1");
    assert_int_equal(vendor.launches, 12);
    assert_int_equal(vendor.flushes, 3);
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arm_dot_products),
        cmocka_unit_test(qualcomm_dot_products_and_waves),
        cmocka_unit_test(a_wrong_answer_leaves_the_next_instruction),
        cmocka_unit_test(a_failed_build_leaves_plain_arithmetic),
        cmocka_unit_test(long_work_is_split_and_flushed),
    };
    return RUN_TESTS(tests);
}
