// Elementwise steps with known answers: the functions' accuracy, quantizing, integers, conversions, refusals.
#include "support/copies.h"
#include "support/harness.h"
#include <float.h>
#include <math.h>

#define LIST(type, ...)                                                                                      \
    ((vxk_tensor){.dtype = type##_DTYPE,                                                                     \
                  .rank = 1,                                                                                 \
                  .shape = {sizeof((type[]){__VA_ARGS__}) / sizeof(type)},                                   \
                  .data = (type[]){__VA_ARGS__}})
#define float_DTYPE VXK_F32
#define double_DTYPE VXK_F64
#define uint8_t_DTYPE VXK_U8
#define int8_t_DTYPE VXK_S8
#define int16_t_DTYPE VXK_S16
#define int32_t_DTYPE VXK_S32
#define int64_t_DTYPE VXK_S64
#define uint64_t_DTYPE VXK_U64

#define STEPS(...)                                                                                           \
    ((vxk_elementwise_params){.step_count = sizeof((vxk_step[]){__VA_ARGS__}) / sizeof(vxk_step),            \
                              .steps = {__VA_ARGS__}})

// The expected tensor comes first, and sets the output's type.
#define assert_gives(device, params, ...)                                                                    \
    check_gives(device, params, (vxk_tensor[]){__VA_ARGS__},                                                 \
                sizeof((vxk_tensor[]){__VA_ARGS__}) / sizeof(vxk_tensor), __LINE__)
static void check_gives(vxk_device *device, vxk_elementwise_params params, const vxk_tensor *tensors,
                        size_t count, int line) {
    params.converts = true;
    params.dtype = tensors->dtype;
    test_tensor y = dense_tensor(*tensors);
    assert_ok(vxk_elementwise(device, &params, tensors + 1, count - 1, &y.view));
    check_match(compare_bits(&y.view, tensors), __FILE__, line);
    assert_true(guards_are_intact(&y));
    free_tensor(&y);
}

static void gives_known_answers(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    // At -1.5 and 0.75, from PyTorch.
    static const struct {
        vxk_step step;
        double results[2];
    } cases[] = {
        {{.kind = VXK_STEP_MIN, .alpha = 0.25F, .constant = true}, {-1.5, 0.25}},
        {{.kind = VXK_STEP_MAX, .alpha = 0.25F, .constant = true}, {0.25, 0.75}},
        {{.kind = VXK_STEP_RELU}, {0, 0.75}},
        {{.kind = VXK_STEP_LEAKY_RELU, .alpha = 0.25F}, {-0.375, 0.75}},
        {{.kind = VXK_STEP_ELU, .alpha = 2}, {-1.5537397, 0.75}},
        {{.kind = VXK_STEP_SIGMOID}, {0.18242552, 0.6791787}},
        {{.kind = VXK_STEP_TANH}, {-0.90514825, 0.63514895}},
        {{.kind = VXK_STEP_ERF}, {-0.96610515, 0.71115563}},
        {{.kind = VXK_STEP_GELU}, {-0.1002108, 0.58002949}},
        {{.kind = VXK_STEP_GELU_TANH}, {-0.10042842, 0.57996056}},
        {{.kind = VXK_STEP_SWISH}, {-0.27363829, 0.50938402}},
        {{.kind = VXK_STEP_HARD_SWISH}, {-0.375, 0.46875}},
        {{.kind = VXK_STEP_HARD_SIGMOID, .alpha = 1.0F / 6, .beta = 0.5F}, {0.25, 0.625}},
        {{.kind = VXK_STEP_CLIP, .alpha = -1, .beta = 0.5F}, {-1, 0.5}},
    };
    for (size_t i = 0; i < VXK_COUNT(cases); i++) {
        vxk_tensor y = LIST(float, 0, 0, 0);
        assert_ok(vxk_elementwise(device, &STEPS(cases[i].step), &LIST(float, -1.5F, 0.75F, NAN), 1, &y));
        for (int j = 0; j < 2; j++)
            if (!(fabs(get_element(&y, j) - cases[i].results[j]) < 3e-7))
                fail_test("case %zu gives %.8g", i, get_element(&y, j));
        assert_true(isnan(get_element(&y, 2)));
    }
    assert_gives(device, STEPS({.kind = VXK_STEP_ROUND}), LIST(float, 0, 2, 2, -0.0F, 8388609, -INFINITY),
                 LIST(float, 0.5F, 1.5F, 2.5F, -0.3F, 8388609, -INFINITY));
    assert_gives(device,
                 STEPS({.kind = VXK_STEP_SUB, .reversed = true},
                       {VXK_STEP_DIV, 12, .constant = true, .reversed = true}),
                 LIST(float, 3, 4), LIST(float, 1, 2), LIST(uint8_t, 5));
    vxk_device_destroy(device);
}

// The tails of GELU magnify the rounding of a power of v, as they would that of v itself.
static double allowed_ulps(vxk_step_kind kind, double v) {
    if (kind == VXK_STEP_GELU && v < 0) return 6 + v * v / 2;
    return kind == VXK_STEP_GELU_TANH && v < 0 ? 6 - 3 * (1.6 * v + 0.072 * v * v * v) : 4;
}

static void functions_are_accurate(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    static const double ends[] = {0,      INFINITY, -INFINITY, FLT_MAX, -FLT_MAX, 1e-30,
                                  -1e-30, 88.5,     -88.5,     1e10,    -1e10};
    int64_t count = 100 * setting_or("TEST_CASES", 120);
    test_tensor x = dense_tensor(SHAPE(VXK_F32, count)), y = dense_tensor(x.view),
                exact = dense_tensor(SHAPE(VXK_F64, count));
    test_random random = {1};
    for (int64_t i = 0; i < count; i++)
        set_element(&x.view, i,
                    i < (int64_t)VXK_COUNT(ends)
                        ? ends[i]
                        : ldexp(random_real(&random), (int)random_int(&random, i % 2 ? -24 : 0, 7)));
    for (vxk_step_kind kind = VXK_STEP_ELU; kind <= VXK_STEP_HARD_SWISH; kind++) {
        vxk_elementwise_params params = STEPS({kind, .alpha = 1.5F});
        assert_ok(vxk_elementwise(device, &params, &x.view, 1, &y.view));
        params.converts = true, params.dtype = VXK_F64;
        assert_ok(vxk_elementwise(named_device("reference"), &params, &x.view, 1, &exact.view));
        for (int64_t i = 0; i < count; i++) {
            double v = get_element(&x.view, i), got = get_element(&y.view, i),
                   wanted = get_element(&exact.view, i);
            bool close = isfinite(wanted) ? fabs(got - wanted) <=
                                                allowed_ulps(kind, v) * FLT_EPSILON * fabs(wanted) + 2e-36
                                          : got == wanted || (isnan(got) && isnan(wanted));
            if (!close) fail_test("step %d of %.9g is %.9g, not %.9g", kind, v, got, wanted);
        }
    }
    free_tensor(&x), free_tensor(&y), free_tensor(&exact);
    vxk_device_destroy(device);
}

static void quantizes_as_onnx_does(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    assert_gives(device, vxk_quantize_steps(VXK_U8), LIST(uint8_t, 128, 129, 130, 130, 255, 1, 0, 255, 0),
                 LIST(float, 1, 2, 3, 5, 1000, -254, -1000, INFINITY, NAN), LIST(float, 2),
                 LIST(uint8_t, 128));
    // Times the reciprocal, these would round the other way.
    assert_gives(device, vxk_quantize_steps(VXK_S8), LIST(int8_t, -91, 97), LIST(float, -66.15F, 66.15F),
                 LIST(float, 0.7F), LIST(int8_t, 3));
    assert_gives(device, vxk_dequantize_steps(VXK_F32), LIST(float, -256, -250, 0, 254),
                 LIST(uint8_t, 0, 3, 128, 255), LIST(uint8_t, 128), LIST(float, 2));
    vxk_device_destroy(device);
}

static void integers_are_exact(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    assert_gives(device, STEPS({.kind = VXK_STEP_DIV}), LIST(int64_t, -3, 0, INT64_MIN, INT64_MAX / 3),
                 LIST(int64_t, -7, 5, INT64_MIN, INT64_MAX), LIST(int8_t, 2, 0, -1, 3));
    assert_gives(device, STEPS({.kind = VXK_STEP_MAX}, {VXK_STEP_DIV, 2, .constant = true}),
                 LIST(uint64_t, INT64_MAX, 4), LIST(uint64_t, UINT64_MAX, 1), LIST(uint8_t, 9));
    assert_gives(device, STEPS({.kind = VXK_STEP_ADD}), LIST(uint8_t, 44, 255), LIST(uint8_t, 200, 155),
                 LIST(uint8_t, 100));
    assert_gives(device, STEPS({VXK_STEP_CLIP, .alpha = -INFINITY, .beta = 3}),
                 LIST(int64_t, INT64_MIN + 1, 3), LIST(int64_t, INT64_MIN + 1, 4));
    // A fraction takes the chain to f32, which saturates.
    assert_gives(device, STEPS({VXK_STEP_MUL, 1.5F, .constant = true}), LIST(uint8_t, 4, 255),
                 LIST(uint8_t, 3, 200));
    vxk_device_destroy(device);
}

static void converts_exactly(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    const vxk_elementwise_params none = {0};
    assert_gives(device, none, LIST(int32_t, 16777217, -2, INT32_MAX, INT32_MIN, 0),
                 LIST(double, 16777217.9, -2.9, 1e300, -3e9, NAN));
    assert_gives(device, none, LIST(double, 0x1p53, 0x1p53 + 4, -0x1p63),
                 LIST(int64_t, (1LL << 53) + 1, (1LL << 53) + 3, INT64_MIN));
    assert_gives(device, none, LIST(float, 0x1.000002p60F), LIST(int64_t, (1LL << 60) + (1LL << 36) + 1));
    assert_gives(device, none, LIST(float, 0.1F, INFINITY, -0.0F), LIST(double, 0.1, 1e300, -1e-300));
    assert_gives(device, none, LIST(int16_t, -32768, 7, 32767), LIST(float, -1e9F, 7.9F, 32767.5F));
    assert_gives(device, none, LIST(uint8_t, 3, 1), LIST(int64_t, 3, 257));
    vxk_tensor truths = LIST(uint8_t, 0, 1, 1, 1);
    truths.dtype = VXK_BOOL;
    assert_gives(device, none, truths, LIST(double, -0.0, 1e-300, -0.5, NAN));
    assert_gives(device, none, truths, LIST(int32_t, 0, 256, -1, 1));
    vxk_device_destroy(device);
}

static void refuses_what_it_cannot_do(void **state) {
    vxk_device *device = device_of(state);
    vxk_elementwise_params add = STEPS({.kind = VXK_STEP_ADD});
    vxk_tensor xs[] = {LIST(float, 1, 2, 3), LIST(float, 1, 2)}, y;
    assert_fails(vxk_elementwise_output(&add, xs, 2, &y), VXK_ERROR_ARGUMENT,
                 "input 1 has shape [2], which does not broadcast against the [3]");
    assert_fails(vxk_elementwise_output(&add, xs, 1, &y), VXK_ERROR_ARGUMENT,
                 "there are 1 inputs, but the steps take 2");
    assert_fails(vxk_elementwise_output(&STEPS({.kind = 99}), xs, 1, &y), VXK_ERROR_ARGUMENT,
                 "unknown kind 99");
    assert_fails(vxk_elementwise_output(&(vxk_elementwise_params){.step_count = 13}, xs, 1, &y),
                 VXK_ERROR_ARGUMENT, "13 steps");
    assert_fails(vxk_elementwise_output(NULL, xs, 1, &y), VXK_ERROR_ARGUMENT, "parameters are NULL");
    xs[0].shape[0] = 2;
    assert_fails(vxk_elementwise(device, &add, xs, 2, &LIST(int32_t, 0, 0)), VXK_ERROR_ARGUMENT,
                 "output has type s32, expected f32");
    y = xs[0];
    y.offset = sizeof(float);
    assert_fails(vxk_elementwise(device, &add, xs, 2, &y), VXK_ERROR_ARGUMENT, "output overlaps input 0");
    y = LIST(double, 1);
    assert_fails(vxk_elementwise(device, &STEPS({.kind = VXK_STEP_TANH}), &y, 1, &y), VXK_ERROR_UNSUPPORTED,
                 "computes in f32");
    assert_ok(vxk_elementwise(device, &STEPS({.kind = VXK_STEP_TANH}), &SHAPE(VXK_F32, 4, 0), 1,
                              &SHAPE(VXK_F32, 4, 0)));
}

#define EVERYWHERE(test)                                                                                     \
    ON_ALL_DEVICES(test), ON_DEVICE(test, "host baseline"), ON_DEVICE(test, "opencl desktop")

int main(void) {
    const struct CMUnitTest tests[] = {
        EVERYWHERE(gives_known_answers),    EVERYWHERE(functions_are_accurate),
        EVERYWHERE(quantizes_as_onnx_does), EVERYWHERE(integers_are_exact),
        EVERYWHERE(converts_exactly),       ON_FAST_DEVICES(refuses_what_it_cannot_do),
    };
    return RUN_TESTS(tests);
}
