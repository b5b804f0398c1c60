// Mean, argmax and softmax: known answers, refusals, and random cases against the reference.
#include "support/one_input.h"
#include <math.h>

static vxk_status run_mean(vxk_device *device, const void *params, const vxk_tensor *x, const vxk_tensor *y) {
    return vxk_mean(device, params, x, y);
}

static vxk_status run_argmax(vxk_device *device, const void *params, const vxk_tensor *x,
                             const vxk_tensor *y) {
    return vxk_argmax(device, params, x, y);
}

static vxk_status run_softmax(vxk_device *device, const void *axis, const vxk_tensor *x,
                              const vxk_tensor *y) {
    return vxk_softmax(device, *(const int *)axis, x, y);
}

static void a_mean_takes_the_named_axes(void **state) {
    vxk_device *device = device_of(state);
    test_tensor x =
        tensor_of(SHAPE(VXK_F32, 2, 2, 3), (double[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, INFINITY});
    test_tensor y = dense_tensor(SHAPE(VXK_F32, 2));
    vxk_mean_params params = {2, .axes = {-1, 0}};
    assert_ok(vxk_mean(device, &params, &x.view, &y.view));
    assert_values(&y.view, 1e-6, 5, INFINITY);
    assert_ok(vxk_mean(device, &params, &SHAPE(VXK_F32, 0, 2, 3), &y.view));
    assert_values(&y.view, 0, NAN, NAN);
    free_tensor(&x), free_tensor(&y);
}

static void a_long_sum_does_not_drift(void **state) {
    float tenth = 0.1F, mean = 0;
    vxk_tensor x = {VXK_F32, 1, {3000017}, .literal_strides = true, .data = &tenth};
    assert_ok(vxk_mean(device_of(state), NULL, &x, &(vxk_tensor){VXK_F32, .data = &mean}));
    assert_float_equal(mean, 0.1F, 1e-6);
}

static void argmax_settles_ties_and_takes_a_nan_for_the_largest(void **state) {
    vxk_device *device = device_of(state);
    const double low = -INFINITY;
    test_tensor x = tensor_of(SHAPE(VXK_F32, 4, 4), (double[]){1, 3, 3, 2, INFINITY, NAN, 0, NAN, low, low,
                                                               low, low, -1, -0.0, 0, -2});
    test_tensor y = dense_tensor(SHAPE(VXK_S64, 4));
    assert_ok(vxk_argmax(device, &(vxk_argmax_params){.axis = -1}, &x.view, &y.view));
    assert_values(&y.view, 0, 1, 1, 0, 1);
    assert_ok(vxk_argmax(device, &(vxk_argmax_params){.axis = 1, .takes_last = true}, &x.view, &y.view));
    assert_values(&y.view, 0, 2, 3, 3, 2);
    assert_ok(vxk_argmax(device, NULL, &x.view, &y.view));
    assert_values(&y.view, 0, 1, 1, 0, 1);
    free_tensor(&x), free_tensor(&y);
}

static void softmax_takes_large_and_infinite_values(void **state) {
    vxk_device *device = device_of(state);
    const double low = -INFINITY, share = 1 / (1 + exp(1));
    test_tensor x = tensor_of(SHAPE(VXK_F32, 5, 2),
                              (double[]){10000, 10001, -3e38, -3e38, low, 5, low, low, INFINITY, 1});
    assert_ok(vxk_softmax(device, -1, &x.view, &x.view));
    assert_values(&x.view, 2e-7, share, 1 - share, 0.5, 0.5, 0, 1, NAN, NAN, NAN, NAN);
    free_tensor(&x);
}

static void a_long_softmax_matches_the_reference(void **state) {
    int axis = 0;
    vxk_tensor shape = SHAPE(VXK_F32, 100003);
    check_one_input(device_of(state), &(one_input_case){run_softmax, &axis, shape, .y = shape},
                    &(test_random){1});
}

static void large_outputs_do_not_depend_on_their_alignment(void **state) {
    vxk_tensor shape = SHAPE(VXK_F32, 3, 1 << 20);
    check_alignments(device_of(state), &(one_input_case){run_softmax, &(int){0}, shape, .y = shape});
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    vxk_tensor x = SHAPE(VXK_F32, 0, 257, 3), y;
    assert_fails(vxk_mean_output(&(vxk_mean_params){2, .axes = {2, -1}}, &x, &y), VXK_ERROR_ARGUMENT,
                 "mean: axis 2 is named twice");
    assert_fails(vxk_mean_output(&(vxk_mean_params){.axis_count = 4}, &x, &y), VXK_ERROR_ARGUMENT,
                 "4 axes are named");
    assert_fails(vxk_mean_output(NULL, &SHAPE(VXK_S32, 3), &y), VXK_ERROR_ARGUMENT, "input has type s32");
    assert_fails(vxk_argmax_output(NULL, &x, &y), VXK_ERROR_ARGUMENT,
                 "argmax: axis 0 of the input [0, 257, 3] is empty");
    assert_fails(vxk_argmax_output(&(vxk_argmax_params){1, .dtype = VXK_U8}, &x, &y), VXK_ERROR_ARGUMENT,
                 "u8 cannot hold the index 256");
    assert_fails(vxk_argmax_output(&(vxk_argmax_params){1, .dtype = VXK_F16}, &x, &y), VXK_ERROR_ARGUMENT,
                 "integer type, not f16");
    assert_fails(vxk_softmax(named_device("reference"), 3, &x, &x), VXK_ERROR_ARGUMENT,
                 "softmax: axis 3 is outside -3 to 2");
}

static vxk_tensor random_input(test_random *random, int64_t most) {
    const int64_t extents[] = {1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 14, 16, 17, 32, 54, 100, 320, 3001, 50000};
    vxk_tensor x = {.dtype = random_chance(random, 25) ? VXK_F16 : VXK_F32};
    x.rank = (int)random_int(random, 1, 5);
    for (int i = 0; i < x.rank; i++) x.shape[i] = vxk_min(RANDOM_PICK(random, extents), i < 3 ? most : 100);
    shrink_to(&x, most);
    return x;
}

static void check_random_mean(vxk_device *device, test_random *random, int64_t most) {
    vxk_mean_params p = {.keeps_axes = random_chance(random, 50)};
    one_input_case c = {run_mean, &p, random_input(random, most), .shift = 0.5};
    for (int i = 0; i < c.x.rank; i++)
        if (random_chance(random, 50)) p.axes[p.axis_count++] = i;
    assert_ok(vxk_mean_output(&p, &c.x, &c.y));
    check_one_input(device, &c, random);
}

static void check_random_argmax(vxk_device *device, test_random *random, int64_t most) {
    const vxk_dtype types[] = {VXK_U8, VXK_U8, VXK_S16, VXK_S32, VXK_S64};
    vxk_argmax_params p = {.keeps_axis = random_chance(random, 50)};
    one_input_case c = {run_argmax, &p, random_input(random, most), .exact = true};
    p.axis = (int)random_int(random, 0, c.x.rank - 1);
    p.takes_last = random_chance(random, 30);
    do p.dtype = RANDOM_PICK(random, types);
    while (vxk_argmax_output(&p, &c.x, &c.y) != VXK_OK);
    check_one_input(device, &c, random);
}

static void check_random_softmax(vxk_device *device, test_random *random, int64_t most) {
    vxk_tensor x = random_input(random, most);
    int axis = (int)random_int(random, 0, x.rank - 1);
    check_one_input(device, &(one_input_case){run_softmax, &axis, x, x, .in_place = true}, random);
}

static void random_means_match_the_reference(void **state) { check_seeds(state, check_random_mean, 150); }
static void random_argmaxes_match_the_reference(void **state) {
    check_seeds(state, check_random_argmax, 150);
}
static void random_softmaxes_match_the_reference(void **state) {
    check_seeds(state, check_random_softmax, 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(a_mean_takes_the_named_axes),
        ON_ALL_DEVICES(a_long_sum_does_not_drift),
        ON_ALL_DEVICES(argmax_settles_ties_and_takes_a_nan_for_the_largest),
        ON_ALL_DEVICES(softmax_takes_large_and_infinite_values),
        ON_FAST_DEVICES(a_long_softmax_matches_the_reference),
        ON_FAST_DEVICES(large_outputs_do_not_depend_on_their_alignment),
        cmocka_unit_test(bad_arguments_are_named),
        ON_FAST_DEVICES(random_means_match_the_reference),
        ON_FAST_DEVICES(random_argmaxes_match_the_reference),
        ON_FAST_DEVICES(random_softmaxes_match_the_reference),
    };
    return RUN_TESTS(tests);
}
