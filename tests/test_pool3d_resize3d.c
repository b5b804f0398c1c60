// Pooling and resizing: known answers, refusals, and random cases against the reference.
#include "ops/resize3d/repeats.h"
#include "support/one_input.h"
#include <math.h>

static vxk_status run_pool(vxk_device *device, const void *params, const vxk_tensor *x, const vxk_tensor *y) {
    return vxk_pool3d(device, params, x, y);
}

static vxk_status run_resize(vxk_device *device, const void *params, const vxk_tensor *x,
                             const vxk_tensor *y) {
    return vxk_resize3d(device, params, x, y);
}

// Replaces the tensor with its pooled form.
static void pool(vxk_device *device, vxk_pool3d_params params, test_tensor *t) {
    vxk_tensor shape;
    assert_ok(vxk_pool3d_output(&params, &t->view, &shape));
    test_tensor y = dense_tensor(shape);
    assert_ok(vxk_pool3d(device, &params, &t->view, &y.view));
    free_tensor(t);
    *t = y;
}

// Of a volume in which each element is its own index.
static test_tensor resized_ramp(vxk_device *device, vxk_resize3d_params params, vxk_tensor shape) {
    test_tensor x = dense_tensor(shape);
    for (int64_t i = 0; i < count_elements(&shape); i++) set_element(&x.view, i, (double)i);
    assert_ok(vxk_resize3d_output(&params, &x.view, &shape));
    test_tensor y = dense_tensor(shape);
    assert_ok(vxk_resize3d(device, &params, &x.view, &y.view));
    free_tensor(&x);
    return y;
}

// Pitfall P7.
static void ceil_mode_starts_no_window_in_the_trailing_padding(void **state) {
    vxk_device *device = device_of(state);
    test_tensor t = dense_tensor(SHAPE(VXK_F32, 1, 2, 3, 6, 5));
    for (int i = 0; i < 180; i++) set_element(&t.view, i, -1 - i);
    pool(device,
         (vxk_pool3d_params){.layout = VXK_NCDHW,
                             .kernel = {3, 3, 3},
                             .pad_before = {1, 1, 1},
                             .pad_after = {1, 1, 1},
                             .ceil_mode = true},
         &t);
    assert_memory_equal(t.view.shape, ((int64_t[]){1, 2, 2, 3, 2}), 5 * sizeof(int64_t));
    assert_values(&t.view, 0, -1, -3, -11, -13, -26, -28, -61, -63, -71, -73, -86, -88, -91, -93, -101, -103,
                  -116, -118, -151, -153, -161, -163, -176, -178);
    free_tensor(&t);
}

// Pitfall P7.
static void an_average_does_not_count_overhang_beyond_the_padding(void **state) {
    vxk_device *device = device_of(state);
    test_tensor t = dense_tensor(SHAPE(VXK_F32, 1, 4, 4, 4, 1));
    fill_constant(&t.view, 1);
    pool(device,
         (vxk_pool3d_params){VXK_POOL_AVERAGE, .kernel = {3, 3, 3}, .stride = {2, 2, 2},
                             .pad_before = {1, 1, 1}, .pad_after = {1, 1, 1}, .ceil_mode = true,
                             .counts_padding = true},
         &t);
    vxk_tensor diagonal = {VXK_F32, 1, {3}, {13}, .data = t.view.data, .offset = t.view.offset};
    assert_values(&diagonal, 1e-6, 8.0 / 27, 1, 1.0 / 8);
    free_tensor(&t);
}

// Pitfall P12.
static void a_global_average_of_halves_sums_in_f32(void **state) {
    vxk_device *device = device_of(state);
    test_tensor t = dense_tensor(SHAPE(VXK_F16, 1, 16, 16, 16, 2));
    fill_constant(&t.view, 20);
    pool(device, (vxk_pool3d_params){VXK_POOL_AVERAGE, .global = true}, &t);
    assert_values(&t.view, 0, 20, 20);
    free_tensor(&t);
}

static void a_maximum_keeps_a_nan_and_same_padding_goes_after(void **state) {
    vxk_device *device = device_of(state);
    test_tensor t = tensor_of(SHAPE(VXK_F32, 1, 1, 1, 5, 1), (double[]){-4, NAN, -3, -INFINITY, -INFINITY});
    pool(device, (vxk_pool3d_params){.kernel = {1, 1, 2}, .stride = {1, 1, 1}, .padding = VXK_PAD_SAME}, &t);
    assert_values(&t.view, 0, NAN, NAN, -3, -INFINITY, -INFINITY);
    free_tensor(&t);
}

// Pitfall P8.
static void sizes_give_exact_positions(void **state) {
    vxk_resize3d_params params = {
        .size = {0, 0, 64}, .coordinates = VXK_ASYMMETRIC, .nearest = VXK_NEAREST_FLOOR};
    test_tensor y = resized_ramp(device_of(state), params, SHAPE(VXK_F32, 1, 1, 1, 26, 1));
    for (int i = 0; i < 64; i++) assert_int_equal(get_element(&y.view, i), i * 26 / 64);
    free_tensor(&y);
    params.size[2] = 120;
    y = resized_ramp(device_of(state), params, SHAPE(VXK_F32, 1, 1, 1, 88, 1));
    for (int i = 0; i < 120; i++) assert_int_equal(get_element(&y.view, i), i * 88 / 120);
    free_tensor(&y);
}

#define assert_resized(width, params, ...)                                                                   \
    do {                                                                                                     \
        test_tensor y = resized_ramp(device, params, SHAPE(VXK_F32, 1, 1, 1, width, 1));                     \
        assert_values(&y.view, 1e-6, __VA_ARGS__);                                                           \
        free_tensor(&y);                                                                                     \
    } while (0)
#define RESIZE(...) ((vxk_resize3d_params){__VA_ARGS__})

static void scales_stand_for_their_fractions(void **state) {
    vxk_device *device = device_of(state);
    vxk_resize3d_params params = {
        .scale[2] = 0.6F, .coordinates = VXK_ASYMMETRIC, .nearest = VXK_NEAREST_FLOOR};
    assert_resized(10, params, 0, 1, 3, 5, 6, 8);
    params.scale[2] = 0.7F;
    assert_resized(10, params, 0, 1, 2, 4, 5, 7, 8);
    params.scale[2] = 1.0F / 3;
    assert_resized(9, params, 0, 3, 6);
    params.size[2] = 4;
    assert_resized(11, params, 0, 3, 6, 9);
    assert_resized(4, RESIZE(.scale[2] = 0.6F, VXK_TRILINEAR), 1.0 / 3, 2);
    assert_resized(4, RESIZE(.scale[2] = 0.6F, VXK_TRILINEAR, VXK_ALIGN_CORNERS), 0, 15.0 / 7);
    assert_resized(4, RESIZE(.scale[2] = 0.6F, VXK_TRILINEAR, VXK_HALF_PIXEL_SYMMETRIC), 2.0 / 3, 7.0 / 3);
}

static void each_mode_places_its_voxels(void **state) {
    vxk_device *device = device_of(state);
    assert_resized(4, RESIZE(.size[2] = 1, .interpolation = VXK_TRILINEAR), 1.5);
    assert_resized(4, RESIZE(.size[2] = 1, .interpolation = VXK_TRILINEAR, VXK_PYTORCH_HALF_PIXEL), 0);
    assert_resized(4, RESIZE(.size[2] = 2), 0, 2);
    assert_resized(4, RESIZE(.size[2] = 2, .nearest = VXK_NEAREST_TIES_UP), 1, 3);
    assert_resized(4, RESIZE(.size[2] = 2, .coordinates = VXK_TF_HALF_PIXEL), 1, 3);
    assert_resized(3, RESIZE(.size[2] = 6, .nearest = VXK_NEAREST_CEIL), 0, 1, 1, 2, 2, 2);
    assert_resized(3, RESIZE(.size[2] = 6, .nearest = VXK_NEAREST_FLOOR), 0, 0, 0, 1, 1, 2);
}

// Pitfall P8.
static void trilinear_honours_its_coordinates(void **state) {
    const double places[][6] = {{0, 0.5, 7.0 / 6, 11.0 / 6, 2.5, 3}, {0, 0.6, 1.2, 1.8, 2.4, 3}};
    for (int aligned = 0; aligned < 2; aligned++) {
        vxk_resize3d_params params = {
            {6, 6, 6}, .interpolation = VXK_TRILINEAR, aligned ? VXK_ALIGN_CORNERS : VXK_HALF_PIXEL};
        test_tensor y = resized_ramp(device_of(state), params, SHAPE(VXK_F32, 1, 4, 4, 4, 1));
        const double *at = places[aligned];
        for (int i = 0; i < 216; i++)
            assert_float_equal(get_element(&y.view, i), (16 * at[i / 36] + 4 * at[i / 6 % 6] + at[i % 6]),
                               2e-5);
        free_tensor(&y);
    }
}

static void large_outputs_do_not_depend_on_their_alignment(void **state) {
    vxk_resize3d_params params = {{24, 90, 96}, .interpolation = VXK_TRILINEAR};
    check_alignments(device_of(state), &(one_input_case){run_resize, &params, SHAPE(VXK_F32, 1, 5, 6, 7, 16),
                                                         .y = SHAPE(VXK_F32, 1, 24, 90, 96, 16)});
}

static void only_a_plain_repetition_counts_as_one(void **state) {
    (void)state;
    vxk_tensor x = SHAPE(VXK_F32, 1, 4, 5, 6, 2);
    int64_t factors[3];
    assert_true(vxk_resize3d_repeats(&RESIZE(.size[1] = 15, .scale[2] = 2), &x, factors));
    assert_memory_equal(factors, ((int64_t[]){1, 3, 2}), sizeof factors);
    assert_false(vxk_resize3d_repeats(&RESIZE(.scale[2] = 2, .nearest = VXK_NEAREST_FLOOR), &x, factors));
    assert_false(vxk_resize3d_repeats(&RESIZE(.scale[2] = 2, VXK_TRILINEAR), &x, factors));
    assert_false(vxk_resize3d_repeats(&RESIZE(.scale[2] = 2.1F), &x, factors));
}

static void bad_arguments_are_named(void **state) {
    (void)state;
    vxk_tensor x = SHAPE(VXK_F32, 1, 4, 5, 6, 2), bytes = SHAPE(VXK_U8, 1, 4, 5, 6, 2), y;
#define assert_no_pool(x, text, ...)                                                                         \
    assert_fails(vxk_pool3d_output(&(vxk_pool3d_params){__VA_ARGS__}, x, &y), VXK_ERROR_ARGUMENT, text)
    assert_no_pool(&x, "pool3d: the window spans 7 voxels in height, but the padded input has only 5",
                   .kernel[1] = 4, .dilation[1] = 2);
    assert_no_pool(&x, "stride in width is -1", .stride[2] = -1);
    assert_no_pool(&x, "excludes the explicit padding in depth", .padding = VXK_PAD_SAME, .pad_after[0] = 1);
    assert_no_pool(&bytes, "input has type u8; use f32 or f16", .kind = VXK_POOL_AVERAGE);
    assert_no_pool(&SHAPE(VXK_F32, 4, 5), "[4, 5], expected rank 5", .global = true);
#define assert_no_resize(x, text, ...)                                                                       \
    assert_fails(vxk_resize3d_output(&RESIZE(__VA_ARGS__), x, &y), VXK_ERROR_ARGUMENT, text)
    assert_no_resize(&x, "resize3d: the scale in depth is -2", .scale[0] = -2);
    assert_no_resize(&x, "the scale in width is nan", .scale[2] = NAN);
    assert_no_resize(&x, "the size in height is -3", .size[1] = -3);
    assert_no_resize(&x, "unknown coordinates 9", .coordinates = 9);
    assert_no_resize(&bytes, "input has type u8", .interpolation = VXK_TRILINEAR);
    assert_fails(vxk_pool3d(named_device("reference"), NULL, &x, &bytes), VXK_ERROR_ARGUMENT,
                 "output has type u8");
}

static vxk_tensor random_volume(test_random *random, vxk_layout layout, bool takes_bytes, int64_t most) {
    const int64_t channels[] = {1, 2, 3, 5, 8, 16, 19, 32, 54, 320};
    const vxk_dtype types[] = {VXK_F32, VXK_F32, VXK_F32, VXK_F16, VXK_U8, VXK_S8};
    int64_t n = random_int(random, 1, 2), c = RANDOM_PICK(random, channels), d = random_int(random, 1, 7);
    int64_t h = random_int(random, 1, 9), w = random_int(random, 1, random_chance(random, 15) ? 1500 : 40);
    vxk_dtype type = types[random_int(random, 0, takes_bytes ? 5 : 3)];
    vxk_tensor x = layout == VXK_NCDHW ? SHAPE(type, n, c, d, h, w) : SHAPE(type, n, d, h, w, c);
    shrink_to(&x, most);
    return x;
}

static vxk_pool3d_params random_pool(test_random *random, bool is_large) {
    vxk_pool3d_params p = {.kind = (vxk_pool_kind)random_chance(random, 50)};
    p.layout = random_chance(random, 75) ? VXK_NCDHW : VXK_NDHWC;
    p.global = random_chance(random, 10);
    p.ceil_mode = random_chance(random, 30);
    p.counts_padding = random_chance(random, 50);
    p.padding = random_chance(random, 15) ? VXK_PAD_SAME : VXK_PAD_EXPLICIT;
    for (int i = 0; i < 3; i++) {
        p.kernel[i] = random_int(random, 1, !is_large ? 3 : i < 2 ? 6 : 40);
        p.stride[i] = random_int(random, 0, 3);
        p.dilation[i] = random_chance(random, 15) ? random_int(random, 2, 4) : 1;
        p.pad_before[i] = p.padding ? 0 : random_int(random, 0, 5) / 2;
        p.pad_after[i] = p.padding ? 0 : random_int(random, 0, 5) / 2;
    }
    return p;
}

static void check_random_pool(vxk_device *device, test_random *random, int64_t most) {
    vxk_pool3d_params p;
    one_input_case c = {run_pool, &p, .shift = 0.5};
    do {
        bool is_large = random_chance(random, 15);
        p = random_pool(random, is_large);
        c.exact = p.kind == VXK_POOL_MAX;
        c.x = random_volume(random, p.layout, c.exact, is_large ? most / 4 : most);
    } while (vxk_pool3d_output(&p, &c.x, &c.y) != VXK_OK || count_elements(&c.y) > 2 * most);
    check_one_input(device, &c, random);
}

static void check_random_resize(vxk_device *device, test_random *random, int64_t most) {
    const float scales[] = {0, 0.1F, 0.5F, 0.6F, 1.5F, 2, 2, 2, 3, 3.14159F};
    vxk_resize3d_params p;
    one_input_case c = {run_resize, &p, .shift = 0.5};
    do {
        p = (vxk_resize3d_params){.interpolation = (vxk_interpolation)random_chance(random, 60)};
        p.coordinates = (vxk_coordinates)random_int(random, 0, VXK_TF_HALF_PIXEL);
        p.nearest = (vxk_nearest_rule)random_int(random, 0, VXK_NEAREST_CEIL);
        p.layout = random_chance(random, 75) ? VXK_NCDHW : VXK_NDHWC;
        bool by_size = random_chance(random, 30);
        for (int i = 0; i < 3; i++) {
            p.size[i] = by_size ? random_int(random, 1, i < 2 ? 9 : 70) : 0;
            p.scale[i] = by_size ? 0 : RANDOM_PICK(random, scales);
        }
        c.exact = p.interpolation == VXK_NEAREST;
        c.x = random_volume(random, p.layout, c.exact, most);
        assert_ok(vxk_resize3d_output(&p, &c.x, &c.y));
    } while (count_elements(&c.y) > most);
    check_one_input(device, &c, random);
}

static void random_pools_match_the_reference(void **state) { check_seeds(state, check_random_pool, 200); }
static void random_resizes_match_the_reference(void **state) { check_seeds(state, check_random_resize, 200); }

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(ceil_mode_starts_no_window_in_the_trailing_padding),
        ON_ALL_DEVICES(an_average_does_not_count_overhang_beyond_the_padding),
        ON_ALL_DEVICES(a_global_average_of_halves_sums_in_f32),
        ON_ALL_DEVICES(a_maximum_keeps_a_nan_and_same_padding_goes_after),
        ON_ALL_DEVICES(sizes_give_exact_positions),
        ON_ALL_DEVICES(scales_stand_for_their_fractions),
        ON_ALL_DEVICES(each_mode_places_its_voxels),
        ON_ALL_DEVICES(trilinear_honours_its_coordinates),
        ON_FAST_DEVICES(large_outputs_do_not_depend_on_their_alignment),
        cmocka_unit_test(only_a_plain_repetition_counts_as_one),
        cmocka_unit_test(bad_arguments_are_named),
        ON_FAST_DEVICES(random_pools_match_the_reference),
        ON_FAST_DEVICES(random_resizes_match_the_reference),
    };
    return RUN_TESTS(tests);
}
