// Matrix products: known answers, refusals, and random cases against the reference.
#include "support/copies.h"
#include "support/harness.h"
#include <inttypes.h>
#include <math.h>

static const vxk_matmul_params plain = {0};

static vxk_tensor floats(vxk_tensor like, float *values) {
    like.data = values;
    return like;
}

static void gives_known_answers(void **state) {
    vxk_device *device = device_of(state);
    float a[] = {1, 2, 3, 4, 5, 6}, b[] = {7, 8, 9, 10, 11, 12}, c[] = {100, 200}, y[9];
    vxk_tensor wide_a = floats(SHAPE(VXK_F32, 2, 3), a), tall_b = floats(SHAPE(VXK_F32, 3, 2), b),
               wide_b = floats(SHAPE(VXK_F32, 2, 3), b);
    vxk_tensor square = floats(SHAPE(VXK_F32, 2, 2), y), row = floats(SHAPE(VXK_F32, 2), c),
               vector = floats(SHAPE(VXK_F32, 3), a);
    assert_ok(vxk_matmul(device, &plain, &wide_a, &tall_b, NULL, &square));
    assert_memory_equal(y, ((float[]){58, 64, 139, 154}), sizeof(float[4]));
    vxk_matmul_params gemm = {.transposes_b = true, .scales = true, .alpha = 2, .beta = -1};
    assert_ok(vxk_matmul(device, &gemm, &wide_a, &wide_b, &row, &square));
    assert_memory_equal(y, ((float[]){0, -64, 144, 134}), sizeof(float[4]));
    vxk_tensor larger = floats(SHAPE(VXK_F32, 3, 3), y), pair = floats(SHAPE(VXK_F32, 2), y),
               scalar = {.data = y};
    assert_ok(
        vxk_matmul(device, &(vxk_matmul_params){.transposes_a = true}, &wide_a, &wide_b, NULL, &larger));
    assert_memory_equal(y, ((float[]){47, 52, 57, 64, 71, 78, 81, 90, 99}), sizeof y);
    assert_ok(vxk_matmul(device, &plain, &vector, &tall_b, &row, &pair));
    assert_memory_equal(y, ((float[]){158, 264}), sizeof(float[2]));
    assert_ok(vxk_matmul(device, &plain, &wide_b, &vector, NULL, &pair));
    assert_memory_equal(y, ((float[]){50, 68}), sizeof(float[2]));
    assert_ok(vxk_matmul(device, &plain, &vector, &vector, NULL, &scalar));
    assert_true(y[0] == 14);

    assert_ok(vxk_matmul(device, &plain, &SHAPE(VXK_F32, 2, 0), &SHAPE(VXK_F32, 0, 2), &row, &square));
    assert_memory_equal(y, ((float[]){100, 200, 100, 200}), sizeof(float[4]));
    c[0] = a[3] = NAN;
    assert_ok(vxk_matmul(device, &(vxk_matmul_params){.scales = true, .alpha = 1}, &wide_a, &tall_b, &row,
                         &square));
    assert_true(y[0] == 58 && y[1] == 64 && isnan(y[2]) && isnan(y[3]));
}

// Pitfall P12: a sum in f16 would stop at 2048.
static void sums_halves_in_f32(void **state) {
    test_tensor ones = dense_tensor(SHAPE(VXK_F16, 10, 5000)), y = dense_tensor(SHAPE(VXK_F16, 10, 10));
    fill_constant(&ones.view, 1);
    assert_ok(vxk_matmul(device_of(state), &(vxk_matmul_params){.transposes_b = true}, &ones.view, &ones.view,
                         NULL, &y.view));
    for (int i = 0; i < 100; i++) assert_true(get_element(&y.view, i) == 5000);
    free_tensor(&ones), free_tensor(&y);
}

static void refuses_bad_operands(void **state) {
    (void)state;
    vxk_tensor a = SHAPE(VXK_F32, 5, 1, 2, 3), y;
    assert_ok(vxk_matmul_output(&plain, &a, &SHAPE(VXK_F32, 7, 3, 4), NULL, &y));
    assert_int_equal(y.rank, 4);
    assert_memory_equal(y.shape, ((int64_t[]){5, 7, 2, 4}), sizeof(int64_t[4]));
    const struct {
        vxk_tensor b, c;
        const char *text;
    } cases[] = {
        {SHAPE(VXK_F32, 4, 4), {0}, "gives 3 columns, but b of shape [4, 4] gives 4 rows"},
        {SHAPE(VXK_F32, 2, 1, 3, 4), {0}, "do not broadcast"},
        {SHAPE(VXK_F16, 3, 4), {0}, "b has type f16, but a has type f32"},
        {SHAPE(VXK_S32, 3, 4), {0}, "expected f32 or f16"},
        {{0}, {0}, "b is a scalar"},
        {SHAPE(VXK_F32, 3, 1), SHAPE(VXK_F32, 4),
         "c has shape [4], which does not broadcast to the output's [5, 1, 2, 1]"},
    };
    for (size_t i = 0; i < VXK_COUNT(cases); i++)
        assert_fails(vxk_matmul_output(&plain, &a, &cases[i].b, &cases[i].c, &y), VXK_ERROR_ARGUMENT,
                     cases[i].text);
    assert_fails(vxk_matmul_output(NULL, &a, &a, NULL, &y), VXK_ERROR_ARGUMENT, "parameters are NULL");
}

static test_tensor random_operand(vxk_tensor like, test_random *random) {
    test_tensor tensor = random_chance(random, 30) ? strided_tensor(like, random) : dense_tensor(like);
    fill_random(&tensor.view, random);
    return tensor;
}

// `like` with some extents 1, and maybe without its first axes.
static vxk_tensor narrowed(vxk_tensor like, test_random *random) {
    vxk_tensor part = {.dtype = like.dtype};
    for (int i = random_chance(random, 30) ? (int)random_int(random, 0, like.rank) : 0; i < like.rank; i++)
        part.shape[part.rank++] = random_chance(random, 30) ? 1 : like.shape[i];
    return part;
}

static test_tensor random_factor(vxk_tensor batch, int64_t outer, int64_t depth, bool depth_is_last,
                                 test_random *random) {
    vxk_tensor like = narrowed(batch, random);
    like.shape[like.rank++] = depth_is_last ? outer : depth;
    like.shape[like.rank++] = depth_is_last ? depth : outer;
    return random_operand(random_chance(random, 8) ? SHAPE(batch.dtype, depth) : like, random);
}

static void check_product(vxk_device *device, uint64_t seed) {
    static const int64_t sizes[] = {1, 1, 2, 3, 4, 7, 8, 9, 15, 16, 33, 50, 97, 130, 270, 401, 1100};
    test_random generator = {seed}, *random = &generator;
    vxk_tensor batch = {.dtype = random_chance(random, 65) ? VXK_F32 : VXK_F16,
                        .rank = (int)random_int(random, 0, 2)},
               like;
    for (int i = 0; i < batch.rank; i++) batch.shape[i] = random_int(random, 1, 4);
    int64_t rows = 0, columns = 0, depth = 0;
    do
        rows = RANDOM_PICK(random, sizes), columns = RANDOM_PICK(random, sizes),
        depth = RANDOM_PICK(random, sizes);
    while (count_elements(&batch) * rows * columns * (depth + 16) > setting_or("TEST_MAX_WORK", 2000000));
    vxk_matmul_params params = {seed & 1, seed & 2, random_chance(random, 30), 0.75F, -1.5F};
    test_tensor a = random_factor(batch, rows, depth, !params.transposes_a, random);
    test_tensor b = random_factor(batch, columns, depth, params.transposes_b, random);
    assert_ok(vxk_matmul_output(&params, &a.view, &b.view, NULL, &like));
    test_tensor c = random_operand(narrowed(like, random), random), y = random_operand(like, random),
                expected = dense_tensor(like);
    const vxk_tensor *addend = random_chance(random, 50) ? &c.view : NULL;
    poison_tensor(&y);
    assert_ok(vxk_matmul(named_device("reference"), &params, &a.view, &b.view, addend, &expected.view));
    assert_ok(vxk_matmul(device, &params, &a.view, &b.view, addend, &y.view));
    // Against the size of a typical sum, since one that cancels keeps the errors of its terms.
    double bound = (like.dtype == VXK_F32 ? 4e-6 : 2e-3) * sqrt((double)depth + 4);
    for (int64_t i = 0; i < count_elements(&like); i++)
        if (!(fabs(get_element(&y.view, i) - get_element(&expected.view, i)) <= bound))
            fail_test("seed %" PRIu64 ": element %" PRId64 " is %g, not %g", seed, i, get_element(&y.view, i),
                      get_element(&expected.view, i));
    if (!guards_are_intact(&y)) fail_test("seed %" PRIu64 ": bytes outside the output have changed", seed);
    free_tensor(&a), free_tensor(&b), free_tensor(&c), free_tensor(&y), free_tensor(&expected);
}

static void matches_the_reference(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    for (uint64_t first = first_seed_of(state), seed = first; seed < first + setting_or("TEST_CASES", 120);
         seed++)
        check_product(device, seed);
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_ALL_DEVICES(gives_known_answers),
        ON_ALL_DEVICES(sums_halves_in_f32),
        cmocka_unit_test(refuses_bad_operands),
        ON_FAST_DEVICES(matches_the_reference),
        ON_DEVICE(matches_the_reference, "host baseline"),
        ON_DEVICE(matches_the_reference, "host avx2"),
        ON_DEVICE(matches_the_reference, "opencl desktop"),
    };
    return RUN_TESTS(tests);
}
