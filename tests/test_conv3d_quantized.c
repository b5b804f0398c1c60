// 8-bit convolutions against values worked out from the formulas, on the reference and on every row.
#include "support/convolution.h"
#include "support/harness.h"

static conv_problem pointwise(vxk_dtype dtype, int64_t cin, int64_t cout, float y_scale) {
    return CONV_PROBLEM(dtype, .cin = cin, .cout = cout, .in = {2, 3, 5}, .kernel = {1, 1, 1},
                        .signed_weights = true,
                        .quantization = {.x_scale = 1, .w_scale = 1, .y_scale = y_scale});
}

static void fill_extremes(conv_case *c) {
    bool is_signed = c->problem.dtype == VXK_S8;
    fill_constant(&c->volume, is_signed ? INT8_MIN : UINT8_MAX);
    fill_constant(&c->filter, is_signed ? INT8_MIN : INT8_MAX);
}

static void extremes_did_not_saturate(conv_case *c, const vxk_tensor *y) {
    for (int64_t i = 0; i < count_elements(y); i++) verify_element(c, y, i, y->dtype == VXK_U8 ? 253 : 64);
}

// Pitfall P15.
// 2 * 255 * 127 and 2 * 128 * 128 are both beyond a signed 16-bit sum.
static void sums_are_32_bits_wide(void **state) {
    verify_every_row(device_of(state), pointwise(VXK_U8, 2, 3, 256), fill_extremes,
                     extremes_did_not_saturate);
    verify_every_row(device_of(state), pointwise(VXK_S8, 2, 3, 512), fill_extremes,
                     extremes_did_not_saturate);
}

static void fill_one_above_zero(conv_case *c) {
    fill_constant(&c->volume, 101);
    fill_constant(&c->filter, 1);
}

static void borders_count_their_taps(conv_case *c, const vxk_tensor *y) {
    verify_element(c, y, index_of(y, 0, 0, 2, 0), 18);
    verify_element(c, y, index_of(y, 0, 2, 0, 1), 22);
    verify_element(c, y, index_of(y, 0, 1, 1, 2), 28);
    verify_element(c, y, index_of(y, 0, 1, 1, 1), 37);
    verify_like_reference(c, y);
}

// Pitfall P16.
static void padding_is_the_zero_point(void **state) {
    conv_problem problem = padded_cube(VXK_U8, 1, 1, 3, 3, 3);
    problem.quantization =
        (vxk_quantization){.x_scale = 1, .w_scale = 1, .y_scale = 1, .x_zero = 100, .y_zero = 10};
    verify_every_row(device_of(state), problem, fill_one_above_zero, borders_count_their_taps);
}

// Steps from the output's zero point under each rule, before saturation.
static const struct {
    float multiplier;
    int32_t sum, steps[2];
} requantizations[] = {
    {0.25F, 1, {1, 0}},
    {0.25F, -1, {0, 0}},
    {0.25F, 2, {1, 0}},
    {0.25F, -2, {-1, 0}},
    {0.25F, 5, {2, 1}},
    {0.25F, 6, {2, 2}},
    {0.25F, 10, {3, 2}},
    {0.5F, -3, {-1, -2}},
    {1, -7, {-7, -7}},
    {1.5F, 3, {5, 4}},
    {1.5F, -3, {-4, -4}},
    {0.003F, 12345, {37, 37}},
    {0.00144027039F, 7984, {12, 11}},
    {1, 300, {300, 300}},
    {1, -300, {-300, -300}},
    {1000, 2000000000, {INT32_MAX, INT32_MAX}},
    {1000, -2000000000, {INT32_MIN, INT32_MIN}},
    {1e30F, 1, {INT32_MAX, INT32_MAX}},
    {1e30F, 0, {0, 0}},
    {0x1.8p-32F, 2000000000, {1, 1}},
    {0x1.8p-32F, -2000000000, {-1, -1}},
    {0x1p-40F, 2000000000, {0, 0}},
};
enum { REQUANTIZATIONS = VXK_COUNT(requantizations) };

// Each output channel is one line of the table: its bias is the sum, and its weight scale the multiplier.
static void fill_requantizations(conv_case *c) {
    static float multipliers[REQUANTIZATIONS];
    fill_constant(&c->volume, 0);
    for (int o = 0; o < REQUANTIZATIONS; o++) {
        multipliers[o] = requantizations[o].multiplier;
        set_element(&c->bias.view, o, requantizations[o].sum);
    }
    c->problem.quantization.w_scales = multipliers;
    c->problem.quantization.w_scale_count = REQUANTIZATIONS;
}

static void steps_follow_the_rule(conv_case *c, const vxk_tensor *y) {
    const vxk_quantization *q = &c->problem.quantization;
    int64_t lowest = y->dtype == VXK_U8 ? 0 : INT8_MIN;
    for (int64_t i = 0; i < count_elements(y); i++) {
        int64_t steps = requantizations[i / index_of(y, 1, 0, 0, 0)].steps[q->rounding];
        verify_element(c, y, i, (double)vxk_min(vxk_max(steps + q->y_zero, lowest), lowest + UINT8_MAX));
    }
}

// Pitfall P17.
// The zero points are odd, which shows a tie that is rounded after adding them.
static void both_rounding_rules_match_the_table(void **state) {
    for (int variant = 0; variant < 8; variant++) {
        conv_problem problem = pointwise(variant & 1 ? VXK_S8 : VXK_U8, REQUANTIZATIONS, REQUANTIZATIONS, 1);
        problem.bias = true;
        problem.quantization.y_zero = variant & 1 ? -3 : 101;
        problem.quantization.rounding = variant & 2 ? VXK_ROUND_NEAREST_EVEN : VXK_ROUND_FIXED_POINT;
        problem.params.groups = variant & 4 ? REQUANTIZATIONS : 1;
        verify_every_row(device_of(state), problem, fill_requantizations, steps_follow_the_rule);
    }
}

static void fill_ramp(conv_case *c) {
    for (int64_t i = 0; i < count_elements(&c->volume); i++)
        set_element(&c->volume, i, (double)(8 * i - 120));
    fill_constant(&c->filter, 1);
}

// A step of the output is 0.5, and the ramp runs from -120 to 112 steps.
static void activation_is_in_real_units(conv_case *c, const vxk_tensor *y) {
    static const int lowest[] = {
        [VXK_ACTIVATION_RELU] = 0, [VXK_ACTIVATION_CLAMP] = -2, [VXK_ACTIVATION_LEAKY_RELU] = -30};
    vxk_activation_kind kind = c->params.activation.kind;
    verify_element(c, y, 0, 5 + lowest[kind]);
    verify_element(c, y, 29, 5 + (kind == VXK_ACTIVATION_CLAMP ? 12 : 112));
    verify_like_reference(c, y);
}

static void activations_take_real_numbers(void **state) {
    conv_problem problem = pointwise(VXK_S8, 1, 1, 0.5F);
    problem.quantization.x_scale = 0.5F;
    problem.quantization.y_zero = 5;
    for (vxk_activation_kind kind = VXK_ACTIVATION_RELU; kind <= VXK_ACTIVATION_LEAKY_RELU; kind++) {
        problem.params.activation = (vxk_activation){.kind = kind, .min = -1, .max = 6, .slope = 0.25F};
        verify_every_row(device_of(state), problem, fill_ramp, activation_is_in_real_units);
    }
}

// Weights less their zero point need nine bits.
static void zero_points_at_the_ends_of_their_range(void **state) {
    for (int ends = 0; ends < 4; ends++) {
        conv_problem problem = padded_cube(VXK_U8, 9, 17, 3, 4, 9);
        problem.quantization.x_zero = ends & 1 ? UINT8_MAX : 0;
        problem.quantization.w_zero = ends & 2 ? UINT8_MAX : 0;
        problem.quantization.y_zero = 128;
        verify_every_row(device_of(state), problem, NULL, verify_like_reference);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(sums_are_32_bits_wide),
        ON_FAST_DEVICES(padding_is_the_zero_point),
        ON_FAST_DEVICES(both_rounding_rules_match_the_table),
        ON_FAST_DEVICES(activations_take_real_numbers),
        ON_FAST_DEVICES(zero_points_at_the_ends_of_their_range),
    };
    return RUN_TESTS(tests);
}
