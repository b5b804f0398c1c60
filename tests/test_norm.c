// The norms and their stages: known answers, refusals, and random cases against the reference.
#include "ops/norm/moments.h"
#include "support/one_input.h"
#include <math.h>

typedef struct norm_case {
    vxk_norm_params params;
    const vxk_tensor *scale, *bias, *mean, *variance;
} norm_case;

static vxk_status run_norm(vxk_device *device, const void *context, const vxk_tensor *x,
                           const vxk_tensor *y) {
    const norm_case *c = context;
    if (c->mean) return vxk_batch_norm(device, &c->params, x, c->scale, c->bias, c->mean, c->variance, y);
    return vxk_norm(device, &c->params, x, c->scale, c->bias, y);
}

static void groups_share_their_statistics(void **state) {
    vxk_device *device = device_of(state);
    test_tensor x = tensor_of(SHAPE(VXK_F32, 1, 4, 2), (double[]){1, 1, 5, 5, 0, 8, 0, 8});
    test_tensor scale = tensor_of(SHAPE(VXK_F16, 4), (double[]){3, 6, 1, -1}), y = dense_tensor(x.view);
    assert_ok(
        vxk_norm(device, &(vxk_norm_params){VXK_NCDHW, 2, 5}, &x.view, &scale.view, &scale.view, &y.view));
    double unit = 4 / sqrt(21);
    assert_values(&y.view, 2e-6, 1, 1, 10, 10, 1 - unit, 1 + unit, unit - 1, -1 - unit);
    free_tensor(&x), free_tensor(&scale), free_tensor(&y);
}

static void batch_norm_takes_the_given_statistics(void **state) {
    vxk_device *device = device_of(state);
    test_tensor x = tensor_of(SHAPE(VXK_F32, 2, 2), (double[]){1, 2, 7, 11});
    test_tensor given = tensor_of(SHAPE(VXK_F32, 2), (double[]){3, 8});
    assert_ok(vxk_batch_norm(device, &(vxk_norm_params){.epsilon = 1}, &x.view, NULL, NULL, &given.view,
                             &given.view, &x.view));
    assert_values(&x.view, 1e-6, -1, -2, 2, 1);
    free_tensor(&x), free_tensor(&given);
}

// Pitfall P11.
static void squares_of_halves_do_not_overflow(void **state) {
    vxk_device *device = device_of(state);
    test_tensor x = dense_tensor(SHAPE(VXK_F16, 1, 4, 4, 4, 1)), expected = dense_tensor(x.view);
    for (int i = 0; i < 64; i++) {
        double sign = (i + i / 4 + i / 16) % 2 ? -1 : 1;
        set_element(&x.view, i, 512 * sign);
        set_element(&expected.view, i, sign);
    }
    assert_ok(vxk_norm(device, NULL, &x.view, NULL, NULL, &x.view));
    assert_same_bits(&x.view, &expected.view);
    free_tensor(&x), free_tensor(&expected);
}

// Pitfall P11.
static void a_large_mean_does_not_drown_the_variance(void **state) {
    vxk_device *device = device_of(state);
    test_random random = {1};
    for (vxk_layout layout = VXK_NDHWC; layout <= VXK_NCDHW; layout++) {
        test_tensor x = dense_tensor(layout == VXK_NCDHW ? SHAPE(VXK_F32, 1, 2, 32, 32, 32)
                                                         : SHAPE(VXK_F32, 1, 32, 32, 32, 2));
        int64_t count = count_elements(&x.view);
        for (int64_t i = 0; i < count; i++) set_element(&x.view, i, 1000 + sqrt(3) * random_real(&random));
        assert_ok(vxk_norm(device, &(vxk_norm_params){.layout = layout}, &x.view, NULL, NULL, &x.view));
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < count; i++)
            sum += get_element(&x.view, i), squares += pow(get_element(&x.view, i), 2);
        // The mean itself is a float, with steps of 6e-5.
        assert_float_equal((sum / (double)count), 0, 2e-4);
        assert_float_equal((squares / (double)count), 1, 1e-4);
        free_tensor(&x);
    }
}

// Pitfall P11.
static void a_constant_channel_gives_the_bias(void **state) {
    vxk_device *device = device_of(state);
    test_tensor x = dense_tensor(SHAPE(VXK_F32, 1, 70001, 1)), expected = dense_tensor(x.view);
    test_tensor bias = tensor_of(SHAPE(VXK_F32, 1), (double[]){0.25});
    fill_constant(&x.view, 12345.678);
    fill_constant(&expected.view, 0.25);
    assert_ok(vxk_norm(device, NULL, &x.view, NULL, &bias.view, &x.view));
    assert_same_bits(&x.view, &expected.view);
    free_tensor(&x), free_tensor(&expected), free_tensor(&bias);
}

// Most of the parts are empty, and hold nothing else of use.
static void the_stages_take_any_number_of_parts(void **state) {
    vxk_device *device = device_of(state);
    enum { PARTS = 1500, CHANNELS = 6 };
    test_tensor x = dense_tensor(SHAPE(VXK_F32, 2, 999, CHANNELS));
    test_tensor moments = dense_tensor(SHAPE(VXK_F32, 2, PARTS, 3, CHANNELS));
    test_tensor terms = dense_tensor(SHAPE(VXK_F32, 2, 3, CHANNELS)), expected = dense_tensor(terms.view);
    fill_random(&x.view, &(test_random){2});
    vxk_norm_params params = {.groups = 2};
    vxk_device *const devices[] = {device, named_device("reference")};
    for (int d = 0; d < 2; d++) {
        assert_ok(vxk_moments(devices[d], VXK_NDHWC, &x.view, &moments.view));
        for (int64_t i = 0; i < count_elements(&moments.view); i++)
            if (i / CHANNELS % 3 == 1 && get_element(&moments.view, i - CHANNELS) == 0)
                set_element(&moments.view, i, NAN);
        assert_ok(
            vxk_norm_terms(devices[d], &params, &moments.view, NULL, NULL, d ? &expected.view : &terms.view));
    }
    assert_true(isfinite(get_element(&expected.view, 0)));
    assert_close(&terms.view, &expected.view);
    assert_true(guards_are_intact(&moments) && guards_are_intact(&terms));
    free_tensor(&x), free_tensor(&moments), free_tensor(&terms), free_tensor(&expected);
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    vxk_device *device = named_device("reference");
    vxk_tensor x = SHAPE(VXK_F32, 1, 4, 6), four = SHAPE(VXK_F32, 4);
    assert_fails(vxk_norm(device, &(vxk_norm_params){.groups = 4}, &x, NULL, NULL, &x), VXK_ERROR_ARGUMENT,
                 "norm: 4 groups do not divide 6 channels");
    assert_fails(vxk_norm(device, &(vxk_norm_params){.epsilon = -1}, &x, NULL, NULL, &x), VXK_ERROR_ARGUMENT,
                 "epsilon is -1");
    assert_fails(vxk_norm(device, NULL, &x, NULL, &four, &x), VXK_ERROR_ARGUMENT,
                 "bias has shape [4], but there are 6 channels");
    assert_fails(vxk_norm(device, NULL, &four, NULL, NULL, &four), VXK_ERROR_ARGUMENT,
                 "expected a batch and channels");
    assert_fails(vxk_batch_norm(device, NULL, &x, NULL, NULL, &four, NULL, &x), VXK_ERROR_ARGUMENT,
                 "batch_norm: variance is NULL");
}

static void check_random_norm(vxk_device *device, test_random *random, int64_t most) {
    const int64_t channel_counts[] = {1, 2, 3, 5, 8, 16, 32, 54, 320}, extents[] = {1, 2, 3, 7, 16, 33, 500};
    norm_case n = {.params.layout = (vxk_layout)random_chance(random, 75)};
    vxk_tensor x = {.dtype = random_chance(random, 25) ? VXK_F16 : VXK_F32};
    x.rank = (int)random_int(random, 2, 5);
    for (int i = 0; i < x.rank; i++) x.shape[i] = i ? RANDOM_PICK(random, extents) : random_int(random, 1, 3);
    int64_t *channels = &x.shape[n.params.layout == VXK_NCDHW ? 1 : x.rank - 1];
    *channels = RANDOM_PICK(random, channel_counts);
    shrink_to(&x, most);
    if (random_chance(random, 50)) n.params.groups = vxk_gcd(*channels, random_int(random, 1, 24));

    test_tensor values[4];
    for (int i = 0; i < 4; i++) {
        values[i] = strided_tensor(SHAPE(random_chance(random, 25) ? VXK_F16 : VXK_F32, *channels), random);
        for (int64_t c = 0; c < *channels; c++) set_element(&values[i].view, c, 1 + random_real(random) / 2);
    }
    if (random_chance(random, 75)) n.scale = &values[0].view;
    if (random_chance(random, 75)) n.bias = &values[1].view;
    if (random_chance(random, 25)) n.mean = &values[2].view, n.variance = &values[3].view;
    check_one_input(device, &(one_input_case){run_norm, &n, x, x, .in_place = true, .shift = 1}, random);
    for (int i = 0; i < 4; i++) free_tensor(&values[i]);
}

static void random_norms_match_the_reference(void **state) { check_seeds(state, check_random_norm, 200); }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(groups_share_their_statistics),
        ON_ALL_DEVICES(batch_norm_takes_the_given_statistics),
        ON_ALL_DEVICES(squares_of_halves_do_not_overflow),
        ON_ALL_DEVICES(a_large_mean_does_not_drown_the_variance),
        ON_ALL_DEVICES(a_constant_channel_gives_the_bias),
        ON_FAST_DEVICES(the_stages_take_any_number_of_parts),
        cmocka_unit_test(bad_arguments_are_named),
        ON_FAST_DEVICES(random_norms_match_the_reference),
    };
    return RUN_TESTS(tests);
}
