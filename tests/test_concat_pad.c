// Concat, split and pad: known answers, refusals, and random cases against the reference.
#include "support/copies.h"
#include "support/harness.h"

static vxk_tensor text(const char *letters, vxk_tensor like) {
    like.data = (void *)letters;
    return like;
}

static void check_padding(vxk_device *device, vxk_pad_mode mode, int64_t before, int64_t after,
                          const char *expected) {
    char result[32] = "";
    vxk_pad_params params = {{before}, {after}, mode, '.'};
    vxk_tensor x = text("abcd", SHAPE(VXK_U8, 4)), y;
    assert_ok(vxk_pad_output(&params, &x, &y));
    y.data = result;
    assert_ok(vxk_pad(device, &params, &x, &y));
    assert_string_equal(result, expected);
}

static void gives_known_answers(void **state) {
    vxk_device *device = device_of(state);
    check_padding(device, VXK_PAD_CONSTANT, 2, 1, "..abcd.");
    check_padding(device, VXK_PAD_CONSTANT, -5, 3, "..");
    check_padding(device, VXK_PAD_EDGE, -1, 2, "bcddd");
    check_padding(device, VXK_PAD_REFLECT, 8, 7, "cbabcdcbabcdcbabcdc");
    check_padding(device, VXK_PAD_REFLECT, 2, -3, "aaa");
    check_padding(device, VXK_PAD_EDGE, -2, -2, "");

    char joined[9] = "", left[3] = "", right[7] = "";
    vxk_tensor xs[] = {text("abcdef", SHAPE(VXK_U8, 2, 3)), SHAPE(VXK_U8, 2, 0),
                       text("12", SHAPE(VXK_U8, 2, 1))};
    vxk_tensor whole = text(joined, SHAPE(VXK_U8, 2, 4)),
               ys[] = {text(left, SHAPE(VXK_U8, 2, 1)), text(right, SHAPE(VXK_U8, 2, 3))};
    assert_ok(vxk_concat(device, -1, xs, 3, &whole));
    assert_string_equal(joined, "abc1def2");
    assert_ok(vxk_split(device, 1, &whole, ys, 2));
    assert_string_equal(left, "ad");
    assert_string_equal(right, "bc1ef2");
}

static void refuses_bad_arguments(void **state) {
    vxk_tensor xs[] = {SHAPE(VXK_F32, 2, 3), SHAPE(VXK_F32, 4, 5)}, y;
    assert_fails(vxk_concat_output(1, xs, 2, &y), VXK_ERROR_ARGUMENT,
                 "input 1 has shape [4, 5], expected [2, 5]");
    assert_fails(vxk_concat_output(2, xs, 2, &y), VXK_ERROR_ARGUMENT, "axis 2 is outside -2 to 1");
    assert_fails(vxk_concat_output(0, xs, 0, &y), VXK_ERROR_ARGUMENT, "no inputs");
    assert_fails(vxk_split(device_of(state), 0, &SHAPE(VXK_F32, 3, 3), xs, 1), VXK_ERROR_ARGUMENT,
                 "add up to 2 along axis 0");
    assert_fails(vxk_pad_output(&(vxk_pad_params){.before = {-3}}, xs, &y), VXK_ERROR_ARGUMENT,
                 "crops more than axis 0");
    assert_fails(vxk_pad_output(&(vxk_pad_params){{-2}, {1}, .mode = VXK_PAD_EDGE}, xs, &y),
                 VXK_ERROR_ARGUMENT, "nothing to repeat");
    assert_fails(vxk_pad_output(&(vxk_pad_params){.after = {INT64_MAX}}, xs, &y), VXK_ERROR_ARGUMENT,
                 "overflows");
    assert_fails(vxk_pad_output(&(vxk_pad_params){.mode = 3}, xs, &y), VXK_ERROR_ARGUMENT,
                 "mode 3 is unknown");
}

static vxk_tensor random_shape(test_random *random) {
    vxk_tensor like = {.dtype = (vxk_dtype)random_int(random, 0, VXK_BOOL),
                       .rank = (int)random_int(random, 1, 4)};
    for (int i = 0; i < like.rank; i++) like.shape[i] = random_int(random, 1, i == like.rank - 1 ? 40 : 5);
    return like;
}

static test_tensor any_tensor(vxk_tensor like, test_random *random) {
    return random_chance(random, 40) ? strided_tensor(like, random) : dense_tensor(like);
}

static void check_output(test_tensor *y, const test_tensor *expected) {
    assert_same_bits(&y->view, &expected->view);
    assert_true(guards_are_intact(y));
    free_tensor(y);
}

static void check_pad(vxk_device *device, const vxk_pad_params *params, test_tensor x, test_random *random) {
    fill_random(&x.view, random);
    vxk_tensor like;
    assert_ok(vxk_pad_output(params, &x.view, &like));
    test_tensor y = any_tensor(like, random), expected = dense_tensor(like);
    assert_ok(vxk_pad(named_device("reference"), params, &x.view, &expected.view));
    assert_ok(vxk_pad(device, params, &x.view, &y.view));
    check_output(&y, &expected);
    free_tensor(&x), free_tensor(&expected);
}

static void check_random_pad(vxk_device *device, test_random *random) {
    test_tensor x = any_tensor(random_shape(random), random);
    vxk_pad_params params = {.mode = (vxk_pad_mode)random_int(random, 0, VXK_PAD_REFLECT),
                             .value = (double)random_int(random, -1, 1)};
    for (int i = 0; i < x.view.rank; i++) {
        if (random_chance(random, 30)) continue;
        params.before[i] = random_int(random, -(x.view.shape[i] - 1) / 2, 5);
        params.after[i] = random_int(random, -(x.view.shape[i] - 1) / 2, 5);
    }
    check_pad(device, &params, x, random);
}

// Splitting has to bring the inputs back.
static void check_random_concat(vxk_device *device, test_random *random) {
    enum { MOST = 30 };
    vxk_tensor like = random_shape(random), xs[MOST], ys[MOST];
    test_tensor inputs[MOST], outputs[MOST];
    int axis = (int)random_int(random, 0, like.rank - 1);
    size_t count = (size_t)random_int(random, 1, random_chance(random, 20) ? MOST : 4);
    for (size_t i = 0; i < count; i++) {
        if (random_chance(random, 40)) like.shape[axis] = random_int(random, 0, 9);
        inputs[i] = any_tensor(like, random), xs[i] = inputs[i].view;
        outputs[i] = any_tensor(like, random), ys[i] = outputs[i].view;
        fill_random(&xs[i], random);
    }
    assert_ok(vxk_concat_output(axis, xs, count, &like));
    test_tensor y = any_tensor(like, random), expected = dense_tensor(like);
    assert_ok(vxk_concat(named_device("reference"), axis, xs, count, &expected.view));
    assert_ok(vxk_concat(device, axis, xs, count, &y.view));
    assert_ok(vxk_split(device, axis, &y.view, ys, count));
    check_output(&y, &expected);
    for (size_t i = 0; i < count; i++) check_output(&outputs[i], &inputs[i]), free_tensor(&inputs[i]);
    free_tensor(&expected);
}

static void matches_the_reference(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    test_random random = {first_seed_of(state)};
    for (int64_t i = 0; i < setting_or("TEST_CASES", 120); i++) {
        check_random_pad(device, &random);
        check_random_concat(device, &random);
    }
    // Large, and not padded along the fastest axis: only the borders are filled.
    check_pad(device, &(vxk_pad_params){{1, 2}, {3, -1}, .value = 7},
              dense_tensor(SHAPE(VXK_S16, 60, 70, 16)), &random);
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(gives_known_answers),
        ON_DEVICE(refuses_bad_arguments, "reference"),
        ON_FAST_DEVICES(matches_the_reference),
        ON_DEVICE(matches_the_reference, "opencl desktop"),
    };
    return RUN_TESTS(tests);
}
