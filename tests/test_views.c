// Reshape, expand, transpose and slice, as views and as operators.
#include "support/harness.h"
#include "support/tensors.h"

static void check_values(const vxk_tensor *view, const float *expected, int64_t count) {
    assert_int_equal(count_elements(view), count);
    for (int64_t i = 0; i < count; i++) assert_true(get_element(view, i) == expected[i]);
}
#define assert_values(view, ...)                                                                             \
    check_values(view, (float[]){__VA_ARGS__}, VXK_COUNT(((float[]){__VA_ARGS__})))

static float numbers[] = {0, 1, 2, 3, 4, 5};
static const vxk_tensor matrix = {VXK_F32, 2, {2, 3}, .data = numbers};

static void slices_follow_python(void **state) {
    (void)state;
    vxk_tensor row = {VXK_F32, 1, {6}, .data = numbers}, view;
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {{0, -5, INT64_MAX, 2}}}, &row, &view));
    assert_values(&view, 1, 3, 5);
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {{0, 100, 0, -2}}}, &row, &view));
    assert_values(&view, 5, 3, 1);
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {{-1, INT64_MAX, INT64_MIN, INT64_MIN}}}, &row, &view));
    assert_values(&view, 5);
    assert_ok(vxk_slice_view(&(vxk_slice_params){1, {{0, 4, 2, 0}}}, &row, &view));
    assert_int_equal(view.shape[0], 0);
    assert_fails(vxk_slice_view(&(vxk_slice_params){2, {{.axis = 1}, {.axis = -1}}}, &matrix, &view),
                 VXK_ERROR_ARGUMENT, "slice: axis 1 is given twice");
}

static void transposes_and_expansions_move_nothing(void **state) {
    (void)state;
    vxk_tensor view;
    assert_ok(vxk_transpose_view(NULL, &matrix, &view));
    assert_values(&view, 0, 3, 1, 4, 2, 5);
    assert_ok(vxk_expand_view(&(vxk_shape){3, {2, 1, 2}}, &view, &view));
    assert_values(&view, 0, 3, 1, 4, 2, 5, 0, 3, 1, 4, 2, 5);
    assert_fails(vxk_expand_view(&(vxk_shape){1, {2}}, &matrix, &view), VXK_ERROR_ARGUMENT,
                 "[2, 3] and [2] do not broadcast");
    assert_fails(vxk_reshape_view(&(vxk_shape){2, {4, -1}}, &matrix, &view), VXK_ERROR_ARGUMENT,
                 "the 6 elements of [2, 3] do not make the shape [4, -1]");
}

static vxk_shape random_factors(test_random *random) {
    static const int primes[] = {2, 2, 2, 3, 3};
    vxk_shape shape = {(int)random_int(random, 1, 5), {1, 1, 1, 1, 1}};
    for (size_t i = 0; i < VXK_COUNT(primes); i++)
        shape.extents[random_int(random, 0, shape.rank - 1)] *= primes[i];
    return shape;
}

static void a_reshape_keeps_the_order_of_elements(void **state) {
    test_random random = {1};
    int views = 0, rounds = 200;
    for (int round = 0; round < rounds; round++) {
        vxk_shape from = random_factors(&random);
        vxk_operator op = {.kind = VXK_OPERATOR_RESHAPE, .shape = random_factors(&random)};
        vxk_tensor like = {.rank = from.rank}, view;
        for (int i = 0; i < from.rank; i++) like.shape[i] = from.extents[i];
        test_tensor x = strided_tensor(like, &random);
        for (int i = 0; i < 72; i++) set_element(&x.view, i, i);
        assert_ok(vxk_operator_output(&op, &x.view, 1, &like, &(size_t){0}));
        test_tensor y = dense_tensor(like);
        assert_ok(vxk_operator_run(device_of(state), &op, &x.view, 1, &y.view, 1));
        bool is_view = vxk_reshape_view(&op.shape, &x.view, &view) == VXK_OK;
        views += is_view;
        for (int i = 0; i < 72; i++)
            assert_true(get_element(&y.view, i) == i && (!is_view || get_element(&view, i) == i));
        free_tensor(&x);
        free_tensor(&y);
    }
    assert_in_range(views, 1, rounds - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(slices_follow_python),
                                       cmocka_unit_test(transposes_and_expansions_move_nothing),
                                       ON_ALL_DEVICES(a_reshape_keeps_the_order_of_elements)};
    return RUN_TESTS(tests);
}
