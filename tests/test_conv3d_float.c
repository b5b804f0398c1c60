// The floating-point contract: the width of sums, range, conditioning, and how far a NaN spreads.
#include "support/convolution.h"
#include "support/harness.h"
#include <math.h>

static void fill_ones(conv_case *c) {
    fill_constant(&c->volume, 1);
    fill_constant(&c->filter, 1);
}

static void all_are_3456(conv_case *c, const vxk_tensor *y) {
    for (int64_t i = 0; i < count_elements(y); i++) verify_element(c, y, i, 3456);
}

// Pitfall P12.
// A sum kept in f16 would stick at 2048.
static void f16_is_summed_in_f32(void **state) {
    conv_problem problem =
        CONV_PROBLEM(VXK_F16, .cin = 128, .cout = 16, .in = {4, 5, 6}, .kernel = {3, 3, 3});
    verify_every_row(device_of(state), problem, fill_ones, all_are_3456);
}

static void fill_large_f16(conv_case *c) {
    fill_constant(&c->volume, 10000);
    fill_constant(&c->filter, 0x1p-10);
}

static void centre_is_2110(conv_case *c, const vxk_tensor *y) {
    verify_element(c, y, index_of(y, 3, 1, 2, 1), 2110);
    verify_like_reference(c, y);
}

// Pitfall P13.
// Transforms enlarge values, and must not make an Inf where the direct sum has none.
static void large_f16_values_stay_finite(void **state) {
    verify_every_row(device_of(state), padded_cube(VXK_F16, 8, 16, 4, 4, 4), fill_large_f16, centre_is_2110);
}

static void fill_large_f32(conv_case *c) {
    fill_constant(&c->volume, 1e38);
    fill_constant(&c->filter, 0x1p-10);
}

static void large_f32_values_stay_finite(void **state) {
    verify_every_row(device_of(state), padded_cube(VXK_F32, 8, 16, 6, 7, 9), fill_large_f32,
                     verify_like_reference);
}

static void plant_in_middle(conv_case *c, double value) {
    set_element(&c->volume, index_of(&c->volume, 3, 5, 6, 6), value);
}
static void plant_fill_value(conv_case *c) { plant_in_middle(c, -1e20); }
static void plant_outlier(conv_case *c) { plant_in_middle(c, 1e5); }

// The overall error would hide these beside the outputs that are huge.
static void ordinary_outputs_are_accurate(conv_case *c, const vxk_tensor *y) {
    vxk_tensor expected = as_ncdhw(c, expected_result(c));
    double error = 0, norm = 0;
    for (int64_t i = 0; i < count_elements(y); i++) {
        double value = get_element(&expected, i);
        if (fabs(value) > 1e6) continue;
        error += pow(get_element(y, i) - value, 2);
        norm += value * value;
    }
    assert_true(norm > 0 && sqrt(error / norm) <= 2e-5);
}

static void a_fill_value_reaches_only_its_windows(void **state) {
    verify_every_row(device_of(state), padded_cube(VXK_F32, 8, 16, 12, 12, 12), plant_fill_value,
                     ordinary_outputs_are_accurate);
}

static void an_outlier_under_a_clamp_keeps_the_bound(void **state) {
    conv_problem problem = padded_cube(VXK_F32, 8, 16, 12, 12, 12);
    problem.params.activation = (vxk_activation){VXK_ACTIVATION_CLAMP, .min = 0, .max = 6};
    verify_every_row(device_of(state), problem, plant_outlier, ordinary_outputs_are_accurate);
}

static void fill_badly_conditioned(conv_case *c) {
    for (int64_t i = 0; i < count_elements(&c->volume); i++)
        set_element(&c->volume, i, 1000 + get_element(&c->volume, i));
    int64_t terms = count_elements(&c->filter) / c->problem.cout;
    for (int64_t first = 0; first < count_elements(&c->filter); first += terms) {
        double mean = 0;
        for (int64_t k = first; k < first + terms; k++) mean += get_element(&c->filter, k) / (double)terms;
        for (int64_t k = first; k < first + terms; k++)
            set_element(&c->filter, k, get_element(&c->filter, k) - mean);
    }
}

// One output of an unpadded 3x3x3 filter, summed in f32 over taps and then channels.
static float direct_sum(const conv_case *c, const vxk_tensor *y, int64_t index) {
    int64_t w = index % y->shape[4], h = index / y->shape[4] % y->shape[3];
    int64_t d = index / index_of(y, 0, 1, 0, 0) % y->shape[2], o = index / index_of(y, 1, 0, 0, 0);
    float sum = 0;
    for (int64_t tap = 0; tap < 27; tap++) {
        for (int64_t i = 0; i < c->problem.cin; i++) {
            double x =
                get_element(&c->volume, index_of(&c->volume, i, d + tap / 9, h + tap / 3 % 3, w + tap % 3));
            sum += (float)x * (float)get_element(&c->filter, (o * c->problem.cin + i) * 27 + tap);
        }
    }
    return sum;
}

static void error_is_within_20_direct_sums(conv_case *c, const vxk_tensor *y) {
    vxk_tensor exact = as_ncdhw(c, expected_result(c));
    // Both layouts have the same data.
    static double direct_error;
    if (direct_error == 0) {
        test_tensor direct = dense_tensor(*y);
        for (int64_t i = 0; i < count_elements(y); i++) set_element(&direct.view, i, direct_sum(c, y, i));
        direct_error = relative_error(&direct.view, &exact);
        free_tensor(&direct);
    }
    double error = relative_error(y, &exact);
    if (!(error <= 20 * direct_error))
        fail_test("%s: error %g, the direct sum's %g", c->name, error, direct_error);
}

// Pitfall P13.
static void a_large_mean_under_zero_sum_weights(void **state) {
    conv_problem problem =
        CONV_PROBLEM(VXK_F32, .cin = 16, .cout = 16, .in = {10, 10, 14}, .kernel = {3, 3, 3});
    verify_every_row(device_of(state), problem, fill_badly_conditioned, error_is_within_20_direct_sums);
}

static void plant_nan(conv_case *c) { set_element(&c->volume, index_of(&c->volume, 2, 3, 3, 3), NAN); }

static void plant_nan_under_zero_weights(conv_case *c) {
    plant_nan(c);
    fill_constant(&c->filter, 0);
}

static void nan_spoils_27_voxels(conv_case *c, const vxk_tensor *y) {
    int64_t spoiled = 0;
    for (int64_t i = 0; i < count_elements(y); i++) spoiled += isnan(get_element(y, i)) != 0;
    if (spoiled != 27 * c->problem.cout) fail_test("%s: %d outputs are NaN", c->name, (int)spoiled);
    verify_like_reference(c, y);
}

// Pitfall P14.
static void a_nan_reaches_only_its_windows(void **state) {
    conv_problem problem = padded_cube(VXK_F32, 8, 16, 8, 8, 8);
    verify_every_row(device_of(state), problem, plant_nan_under_zero_weights, nan_spoils_27_voxels);
    problem.batch = 3;
    verify_every_row(device_of(state), problem, plant_nan, nan_spoils_27_voxels);
    problem = padded_cube(VXK_F16, 3, 5, 8, 8, 8);
    problem.params.activation.kind = VXK_ACTIVATION_RELU;
    verify_every_row(device_of(state), problem, plant_nan, nan_spoils_27_voxels);
}

static void plant_infinities(conv_case *c) {
    set_element(&c->volume, index_of(&c->volume, 0, 3, 3, 3), INFINITY);
    set_element(&c->volume, index_of(&c->volume, 1, 3, 4, 5), -INFINITY);
}

static void an_infinity_keeps_its_sign(void **state) {
    verify_every_row(device_of(state), padded_cube(VXK_F32, 8, 16, 8, 8, 8), plant_infinities,
                     verify_like_reference);
}

static void plant_infinite_weight(conv_case *c) { set_element(&c->filter, 13, INFINITY); }

static void an_infinite_weight_spoils_only_its_channel(void **state) {
    conv_problem problem = CONV_PROBLEM(VXK_F32, .cin = 8, .cout = 16, .in = {6, 7, 9}, .kernel = {3, 3, 3});
    verify_every_row(device_of(state), problem, plant_infinite_weight, verify_like_reference);
}

static void results_repeat_from_run_to_run(void **state) {
    vxk_device *device = device_of(state);
    conv_case *c = make_case(padded_cube(VXK_F32, 12, 20, 12, 20, 33), 1);
    algorithm_list chosen = choose_algorithms(device, c);
    for (int i = 0; i < chosen.count; i++) {
        test_tensor first = run_case(device, c, chosen.items[i].algorithm);
        test_tensor second = run_case(device, c, chosen.items[i].algorithm);
        assert_same_bits(&second.view, &first.view);
        free_tensor(&first);
        free_tensor(&second);
    }
    free_case(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(f16_is_summed_in_f32),
        ON_FAST_DEVICES(large_f16_values_stay_finite),
        ON_FAST_DEVICES(large_f32_values_stay_finite),
        ON_FAST_DEVICES(a_large_mean_under_zero_sum_weights),
        ON_FAST_DEVICES(a_nan_reaches_only_its_windows),
        ON_FAST_DEVICES(an_infinity_keeps_its_sign),
        ON_FAST_DEVICES(a_fill_value_reaches_only_its_windows),
        ON_FAST_DEVICES(an_outlier_under_a_clamp_keeps_the_bound),
        ON_FAST_DEVICES(an_infinite_weight_spoils_only_its_channel),
        ON_FAST_DEVICES(results_repeat_from_run_to_run),
    };
    return RUN_TESTS(tests);
}
