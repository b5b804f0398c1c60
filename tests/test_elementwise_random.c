// Random chains, types, shapes and strides, on every kind of kernel against the reference.
#include "support/copies.h"
#include "support/harness.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <string.h>

typedef enum flavour { FLOATS, ANY_TYPES, INTEGERS, CONVERSION, FLAVOURS } flavour;

typedef struct chain_case {
    test_random random;
    flavour flavour;
    bool has_one_type, prefers_comparing;
    vxk_tensor shape;
    vxk_elementwise_params params;
    size_t count;
    test_tensor inputs[VXK_MAX_ELEMENTWISE_INPUTS];
} chain_case;

static vxk_tensor random_shape(test_random *random, int64_t most) {
    static const int64_t extents[] = {1, 2, 2, 3, 4, 5, 5, 7, 8, 16, 17, 24, 54, 65, 130, 320, 515, 4100};
    vxk_tensor shape = {.rank = (int)random_int(random, 0, random_chance(random, 10) ? VXK_MAX_RANK : 5)};
    for (int i = shape.rank - 1; i >= 0; most /= shape.shape[i--]) do
            shape.shape[i] = RANDOM_PICK(random, extents);
        while (shape.shape[i] > most);
    return shape;
}

static vxk_dtype random_dtype(chain_case *c) {
    vxk_dtype dtype = VXK_F32;
    do dtype = (vxk_dtype)random_int(&c->random, 0, c->flavour == FLOATS ? VXK_F16 : VXK_BOOL);
    while (c->flavour == INTEGERS && vxk_is_float(dtype));
    return dtype;
}

// Only steps whose every bit is defined, so that long chains can be compared exactly.
static vxk_step random_step(chain_case *c) {
    static const vxk_step_kind kinds[] = {VXK_STEP_ADD,  VXK_STEP_SUB,   VXK_STEP_MUL,       VXK_STEP_DIV,
                                          VXK_STEP_MIN,  VXK_STEP_MAX,   VXK_STEP_PRELU,     VXK_STEP_RELU,
                                          VXK_STEP_CLIP, VXK_STEP_ROUND, VXK_STEP_LEAKY_RELU};
    test_random *random = &c->random;
    float unit = c->flavour == INTEGERS ? 1 : 0.3F;
    vxk_step step = {.kind = kinds[random_int(random, 0, VXK_COUNT(kinds) - 1 - (c->flavour == INTEGERS))]};
    if (random_chance(random, 50))
        step.kind = kinds[random_int(random, 0, 2) + (c->prefers_comparing ? 3 : 0)];
    step.alpha = unit * (float)random_int(random, -9, 3);
    step.beta = unit * (float)random_int(random, 1, 300);
    step.constant = c->count == VXK_MAX_ELEMENTWISE_INPUTS || random_chance(random, 25);
    step.reversed = random_chance(random, 25);
    return step;
}

// Dense with its axes rotated, as channels-last is to planar, and sometimes a slice of something wider.
static test_tensor rotated_tensor(vxk_tensor like, test_random *random) {
    int fastest = (int)random_int(random, 0, like.rank - 1);
    vxk_tensor wide = like;
    wide.shape[fastest] += random_chance(random, 40) ? random_int(random, 1, 9) : 0;
    test_tensor tensor = dense_tensor(wide);
    tensor.view.shape[fastest] = like.shape[fastest];
    for (int64_t i = 0, stride = 1; i < like.rank; i++) {
        int64_t axis = (fastest - i + like.rank) % like.rank;
        tensor.view.strides[axis] = stride;
        stride *= wide.shape[axis];
    }
    return tensor;
}

static test_tensor random_tensor(vxk_tensor like, test_random *random) {
    if (random_chance(random, 50) || like.rank == 0) return dense_tensor(like);
    return random_chance(random, 50) ? strided_tensor(like, random) : rotated_tensor(like, random);
}

static void fill(chain_case *c, const vxk_tensor *view) {
    static const double specials[] = {0,   0.5,     -2.5,   255.5, -128.5,   65504,     65520,
                                      3e9, -0x1p31, 0x1p63, -1e30, INFINITY, -INFINITY, NAN};
    test_random *random = &c->random;
    for (int64_t i = 0; i < count_elements(view); i++) {
        double value =
            random_chance(random, 5)
                ? RANDOM_PICK(random, specials)
                : ldexp(random_real(random), (int)random_int(random, -3, c->flavour == CONVERSION ? 66 : 8));
        if (c->flavour == CONVERSION && random_chance(random, 30)) value = ldexp(value, -70);
        int64_t whole =
            (int64_t)random_bits(random) >> (random_chance(random, 50) ? 60 : random_int(random, 0, 60));
        if (vxk_is_float(view->dtype))
            set_element(view, i, value);
        else
            vxk_write_integer(element_at(view, i), view->dtype, 0, whole);
    }
}

static vxk_dtype operand_dtype(chain_case *c) {
    if (c->count && c->has_one_type) return c->inputs->view.dtype;
    vxk_dtype dtype = random_dtype(c);
    return dtype == VXK_F64 && c->flavour != CONVERSION ? VXK_F32 : dtype;
}

static void add_input(chain_case *c) {
    vxk_tensor like = {.dtype = operand_dtype(c), .rank = c->shape.rank};
    bool broadcasts = random_chance(&c->random, c->count ? 60 : 10);
    if (broadcasts && random_chance(&c->random, 30)) like.rank = (int)random_int(&c->random, 0, like.rank);
    for (int i = 0; i < like.rank; i++)
        like.shape[i] =
            broadcasts && random_chance(&c->random, 50) ? 1 : c->shape.shape[c->shape.rank - like.rank + i];
    c->inputs[c->count] = random_tensor(like, &c->random);
    fill(c, &c->inputs[c->count++].view);
}

static void make_chain(chain_case *c, uint64_t seed) {
    *c = (chain_case){.random = {seed}, .flavour = (flavour)(seed % FLAVOURS)};
    int64_t most = seed % 9 ? 6000 : 70000;
    c->shape = random_shape(&c->random, vxk_min(most, setting_or("TEST_MAX_WORK", most)));
    c->has_one_type = random_chance(&c->random, c->flavour == CONVERSION ? 5 : 40);
    c->prefers_comparing = random_chance(&c->random, 50);
    add_input(c);
    c->params = (vxk_elementwise_params){.converts = true, .dtype = operand_dtype(c)};
    if (c->flavour != CONVERSION)
        c->params.step_count = (int)random_int(&c->random, 1, seed % 5 ? 4 : VXK_MAX_STEPS);
    for (vxk_step *step = c->params.steps; step < c->params.steps + c->params.step_count; step++) {
        *step = random_step(c);
        if (step->kind <= VXK_STEP_PRELU && !step->constant) add_input(c);
    }
}

static void compare(uint64_t seed, const vxk_tensor *actual, const vxk_tensor *expected) {
    for (int64_t i = 0; i < count_elements(actual); i++) {
        double got = get_element(actual, i), wanted = get_element(expected, i);
        bool same = vxk_is_float(actual->dtype) ? got == wanted || (isnan(got) && isnan(wanted))
                                                : memcmp(element_at(actual, i), element_at(expected, i),
                                                         vxk_dtype_size(actual->dtype)) == 0;
        if (!same)
            fail_test("seed %" PRIu64 ": element %" PRId64 " of %s %s is %.17g, not %.17g", seed, i,
                      vxk_dtype_name(actual->dtype), vxk_format_shape(actual).text, got, wanted);
    }
}

static bool can_be_output(const vxk_tensor *x, const vxk_tensor *like) {
    return vxk_check_matches(x, like, "input") == VXK_OK;
}

static void check_chain(vxk_device *device, uint64_t seed) {
    chain_case c;
    make_chain(&c, seed);
    vxk_tensor xs[VXK_MAX_ELEMENTWISE_INPUTS], like;
    for (size_t i = 0; i < c.count; i++) xs[i] = c.inputs[i].view;
    assert_ok(vxk_elementwise_output(&c.params, xs, c.count, &like));
    test_tensor expected = dense_tensor(like), apart = random_tensor(like, &c.random), *y = &apart;
    assert_ok(vxk_elementwise(named_device("reference"), &c.params, xs, c.count, &expected.view));
    for (size_t i = 0; i < c.count; i++)
        if (can_be_output(&xs[i], &like) && random_chance(&c.random, 50)) y = &c.inputs[i];

    assert_ok(vxk_elementwise(device, &c.params, xs, c.count, &y->view));
    compare(seed, &y->view, &expected.view);
    if (!guards_are_intact(y)) fail_test("seed %" PRIu64 ": bytes outside the output have changed", seed);
    for (size_t i = 0; i < c.count; i++) free_tensor(&c.inputs[i]);
    free_tensor(&expected);
    free_tensor(&apart);
}

static void matches_the_reference(void **state) {
    vxk_device *device = open_setting_or_skip(state);
    uint64_t first = first_seed_of(state);
    for (uint64_t seed = first; seed < first + 3 * (uint64_t)setting_or("TEST_CASES", 120); seed++)
        check_chain(device, seed);
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(matches_the_reference),
        ON_DEVICE(matches_the_reference, "host baseline"),
        ON_DEVICE(matches_the_reference, "host avx2"),
        ON_DEVICE(matches_the_reference, "opencl desktop"),
    };
    return RUN_TESTS(tests);
}
