// A fused convolution on every row, against its steps done apart. The settings are test_conv3d_random's.
#include "base/numbers.h"
#include "device/device.h"
#include "ops/conv3d/fusion.h"
#include "support/harness.h"
#include "support/random_convolution.h"
#include <math.h>

typedef struct fused_case {
    conv_case *plain;
    vxk_conv3d_fusion fusion;
    bool in_place;
    test_tensor terms, residual, expected;
} fused_case;

static double activated(double value, vxk_activation a) {
    if (a.kind == VXK_ACTIVATION_CLAMP) return value < a.min ? a.min : value > a.max ? a.max : value;
    if (a.kind == VXK_ACTIVATION_NONE || !(value < 0)) return value;
    return a.kind == VXK_ACTIVATION_RELU ? 0 : value * a.slope;
}

static int64_t voxels_of(const vxk_tensor *ncdhw) {
    return ncdhw->shape[2] * ncdhw->shape[3] * ncdhw->shape[4];
}

// The input of the convolution proper, in f32.
static test_tensor normalized_input(const fused_case *f) {
    const vxk_tensor *x = &f->plain->volume, *terms = &f->terms.view;
    vxk_tensor like = f->plain->x.view;
    like.dtype = VXK_F32;
    test_tensor result = dense_tensor(like);
    vxk_tensor to = as_ncdhw(f->plain, &result.view);
    for (int64_t i = 0, channels = x->shape[1]; i < count_elements(x); i++) {
        int64_t plane = i / voxels_of(x), at = plane / channels * 3 * channels + plane % channels;
        double value = get_element(x, i);
        if (f->fusion.normalizes)
            value = activated((value - get_element(terms, at)) * get_element(terms, at + channels) +
                                  get_element(terms, at + 2 * channels),
                              f->fusion.input_activation);
        set_element(&to, i, value);
    }
    return result;
}

static test_tensor widened(const vxk_tensor *view) {
    vxk_tensor like = *view;
    like.dtype = VXK_F32;
    test_tensor wide = dense_tensor(like);
    for (int64_t i = 0; i < count_elements(view); i++) set_element(&wide.view, i, get_element(view, i));
    return wide;
}

static void compute_apart(fused_case *f) {
    vxk_conv3d_params params = f->plain->params;
    test_tensor x = normalized_input(f), sums = widened(&f->residual.view), w = widened(params.weights),
                bias = {0};
    params.weights = &w.view;
    if (params.bias) bias = widened(params.bias), params.bias = &bias.view;
    params.activation = (vxk_activation){0};
    assert_ok(vxk_conv3d(named_device("reference"), &params, &x.view, &sums.view));
    for (int64_t i = 0; i < count_elements(&sums.view); i++) {
        double sum = get_element(&sums.view, i) + (f->fusion.adds ? get_element(&f->residual.view, i) : 0);
        set_element(&f->expected.view, i, activated(sum, f->plain->params.activation));
    }
    free_tensor(&x), free_tensor(&sums), free_tensor(&w), free_tensor(&bias);
}

static test_tensor new_output(conv_case *c, vxk_tensor like) {
    return random_chance(&c->random, 40) ? strided_tensor(like, &c->random) : dense_tensor(like);
}

// Keeps those of `wanted` that the device grants.
static fused_case make_fused(vxk_device *device, conv_case *c, vxk_conv3d_fusion wanted) {
    vxk_conv3d_fusion possible = vxk_conv3d_possible_fusion(device, &c->params, c->problem.dtype);
    fused_case f = {.plain = c, .fusion = wanted, .in_place = random_chance(&c->random, 40)};
    f.fusion.normalizes &= possible.normalizes;
    f.fusion.adds &= possible.adds;
    f.fusion.measures &= possible.measures;
    vxk_tensor y;
    assert_ok(vxk_conv3d_output(&c->params, &c->x.view, &y));
    f.terms = dense_tensor(SHAPE(VXK_F32, c->problem.batch, 3, c->problem.cin));
    f.residual = new_output(c, y);
    f.expected = dense_tensor(y);
    fill_random(&f.terms.view, &c->random);
    fill_random(&f.residual.view, &c->random);
    compute_apart(&f);
    return f;
}

// Merges the parts of one channel of one batch entry.
static void check_moments(const vxk_tensor *moments, const vxk_tensor *y, int64_t plane) {
    int64_t parts = moments->shape[1], channels = y->shape[1], voxels = voxels_of(y);
    double mean = 0, squares = 0, count = 0, merged_mean = 0, merged_squares = 0;
    for (int64_t i = 0; i < voxels; i++) mean += get_element(y, plane * voxels + i) / (double)voxels;
    for (int64_t i = 0; i < voxels; i++) squares += pow(get_element(y, plane * voxels + i) - mean, 2);
    for (int64_t part = 0; part < parts; part++) {
        int64_t at = (plane / channels * parts + part) * 3 * channels + plane % channels;
        double n = get_element(moments, at), part_mean = get_element(moments, at + channels);
        count += n;
        merged_mean += n * part_mean / (double)voxels;
        merged_squares += get_element(moments, at + 2 * channels) + n * pow(part_mean - mean, 2);
    }
    assert_true(count == (double)voxels);
    assert_int_equal(isfinite(merged_squares), isfinite(squares));
    if (!isfinite(squares)) return;
    // The moments are of the outputs before they are rounded to f16.
    double spread = sqrt(squares / count),
           bound = (y->dtype == VXK_F16 ? 1e-3 : 2e-6) * (fabs(mean) + spread) + 1e-7;
    assert_true(fabs(merged_mean - mean) <= bound);
    assert_true(fabs(sqrt(fabs(merged_squares) / count) - spread) <= bound + 1e-4 * spread);
}

static vxk_conv3d_op *create(vxk_device *device, const fused_case *f, const char *algorithm, bool estimates) {
    vxk_conv3d_params params = f->plain->params;
    params.algorithm = algorithm;
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_create_fused(device, &params, &f->plain->x.view, &f->fusion, estimates, &op));
    return op;
}

static void check_estimate(vxk_device *device, const fused_case *f, const char *algorithm,
                           const vxk_conv3d_op *op) {
    vxk_conv3d_op *estimate = create(device, f, algorithm, true);
    const vxk_conv3d_info *guessed = vxk_conv3d_get_info(estimate), *real = vxk_conv3d_get_info(op);
    assert_string_equal(guessed->algorithm, real->algorithm);
    assert_int_equal(guessed->weights, real->weights);
    assert_int_equal(guessed->workspace, real->workspace);
    assert_int_equal(vxk_conv3d_moment_parts(estimate), vxk_conv3d_moment_parts(op));
    vxk_conv3d_destroy(estimate);
}

static void check_fused(vxk_device *device, const fused_case *f, const char *algorithm) {
    conv_case *c = f->plain;
    vxk_conv3d_op *op = create(device, f, algorithm, false);
    check_estimate(device, f, algorithm, op);
    test_tensor y = new_output(c, f->expected.view);
    test_tensor moments =
        dense_tensor(SHAPE(VXK_F32, c->problem.batch, vxk_conv3d_moment_parts(op), 3, c->problem.cout));
    for (int64_t i = 0; f->in_place && i < count_elements(&y.view); i++)
        set_element(&y.view, i, get_element(&f->residual.view, i));
    vxk_conv3d_extras extras = {f->terms.view, f->in_place ? y.view : f->residual.view, moments.view};
    assert_ok(vxk_conv3d_run_fused(op, &c->x.view, &extras, &y.view));
    const char *difference = compare_results(&y.view, &f->expected.view);
    if (difference)
        fail_test("%s: %s\n  %s with %s", c->name, difference, vxk_conv3d_get_info(op)->problem,
                  vxk_conv3d_get_info(op)->algorithm);
    assert_true(guards_are_intact(&y) && guards_are_intact(&moments));
    vxk_tensor planes = as_ncdhw(c, &y.view);
    for (int64_t i = 0; f->fusion.measures && i < c->problem.batch * c->problem.cout; i++)
        check_moments(&moments.view, &planes, i);
    vxk_conv3d_destroy(op);
    free_tensor(&y), free_tensor(&moments);
}

// Frees the case.
static void check_rows(vxk_device *device, conv_case *c, vxk_conv3d_fusion wanted) {
    fused_case f = make_fused(device, c, wanted);
    algorithm_list chosen = choose_algorithms(device, c);
    if (vxk_device_get_info(device)->kind == VXK_DEVICE_REFERENCE) check_fused(device, &f, NULL);
    for (int i = 0; i < chosen.count; i++) check_fused(device, &f, chosen.items[i].algorithm);
    free_tensor(&f.terms), free_tensor(&f.residual), free_tensor(&f.expected);
    free_case(c);
}

static const vxk_conv3d_fusion everything = {
    .normalizes = true,
    .input_activation = {.kind = VXK_ACTIVATION_LEAKY_RELU, .slope = 0.25F},
    .adds = true,
    .measures = true};

static void random_cases(void **state) {
    int64_t first = setting_or("TEST_SEED", 0), count = vxk_ceil_div(setting_or("TEST_CASES", 330), 4);
    int64_t max_work = setting_or("TEST_MAX_WORK", 20000000);
    for (uint64_t seed = (uint64_t)first; seed < (uint64_t)(first + count); seed++) {
        conv_problem problem = (seed % 3 == 2 ? random_phased_problem : random_problem)(seed, max_work);
        if (vxk_dtype_size(problem.dtype) == 1) problem.dtype = VXK_F32, problem.signed_weights = false;
        conv_case *c = make_case(problem, seed);
        vxk_conv3d_fusion wanted = everything;
        wanted.normalizes = random_chance(&c->random, 60);
        wanted.adds = random_chance(&c->random, 60);
        wanted.measures = random_chance(&c->random, 60);
        if (random_chance(&c->random, 50)) wanted.input_activation.kind = VXK_ACTIVATION_NONE;
        check_rows(device_of(state), c, wanted);
    }
}

// Few enough multiplications for a simulator. The NaN makes Winograd's rows sum directly.
static void small_cases(void **state) {
    conv_problem dense = padded_cube(VXK_F32, 5, 6, 2, 3, 5), depthwise = padded_cube(VXK_F16, 6, 6, 2, 2, 5);
    conv_problem transposed = padded_cube(VXK_F32, 3, 5, 2, 2, 3);
    dense.params.activation.kind = VXK_ACTIVATION_RELU;
    depthwise.params.groups = 6;
    transposed.params.transposed = transposed.strided = true;
    transposed.params.stride[1] = transposed.params.stride[2] = 2;
    const conv_problem problems[] = {dense, dense, dense, depthwise, transposed};
    // Oclgrind loses track of what is initialised in a buffer that takes the place of a smaller one.
    assert_ok(vxk_device_reserve(device_of(state), 1 << 20));
    for (size_t i = 0; i < VXK_COUNT(problems); i++) {
        conv_case *c = make_case(problems[i], i);
        set_element(&c->volume, 0, NAN);
        check_rows(device_of(state), c, everything);
    }
}

static void a_large_mean_leaves_the_variance(void **state) {
    conv_problem problem = padded_cube(VXK_F32, 3, 5, 9, 20, 40);
    problem.bias = true;
    conv_case *c = make_case(problem, 1);
    fill_constant(&c->bias.view, 3000);
    check_rows(device_of(state), c, (vxk_conv3d_fusion){.measures = true});
}

static void what_is_not_granted_is_refused(void **state) {
    conv_case *c = make_case(padded_cube(VXK_S8, 4, 4, 2, 2, 2), 1);
    vxk_conv3d_op *op = NULL;
    assert_false(vxk_conv3d_possible_fusion(device_of(state), &c->params, VXK_S8).adds);
    assert_fails(vxk_conv3d_create_fused(device_of(state), &c->params, &c->x.view, &everything, false, &op),
                 VXK_ERROR_UNSUPPORTED, "cannot have this fusion");
    free_case(c);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(random_cases), ON_ALL_DEVICES(small_cases),
                                       ON_FAST_DEVICES(a_large_mean_leaves_the_variance),
                                       ON_ALL_DEVICES(what_is_not_granted_is_refused)};
    return RUN_TESTS(tests);
}
