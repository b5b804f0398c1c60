#include "support/one_input.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static uint64_t current_seed;

static void swap_with_next(vxk_tensor *view, int axis) {
    vxk_tensor old = *view;
    view->shape[axis] = old.shape[axis + 1], view->shape[axis + 1] = old.shape[axis];
    view->strides[axis] = old.strides[axis + 1], view->strides[axis + 1] = old.strides[axis];
}

// The fastest axis has room for `spare` more elements.
static test_tensor ordered_tensor(vxk_tensor like, bool second_is_last, int64_t spare) {
    int last = like.rank - 1;
    for (int i = 1; second_is_last && i < last; i++) swap_with_next(&like, i);
    like.shape[last] += spare;
    test_tensor t = dense_tensor(like);
    for (int64_t i = last, stride = 1; i >= 0; stride *= like.shape[i--]) t.view.strides[i] = stride;
    t.view.shape[last] -= spare;
    for (int i = last - 1; second_is_last && i >= 1; i--) swap_with_next(&t.view, i);
    return t;
}

static test_tensor arranged_tensor(vxk_tensor like, bool second_is_last, test_random *random) {
    if (like.rank == 0 || random_chance(random, 20)) return strided_tensor(like, random);
    return ordered_tensor(like, second_is_last != random_chance(random, 10),
                          random_chance(random, 20) ? random_int(random, 1, 20) : 0);
}

static void fill_input(const vxk_tensor *x, const one_input_case *c, test_random *random) {
    fill_random(x, random);
    int64_t count = count_elements(x);
    if (x->dtype > VXK_F16 || count == 0) return;
    bool has_ties = c->exact && random_chance(random, 50);
    for (int64_t i = 0; i < count; i++)
        set_element(x, i, has_ties ? floor(3 * get_element(x, i)) : get_element(x, i) + c->shift);
    const double specials[] = {NAN, INFINITY, -INFINITY};
    for (int64_t left = random_chance(random, 25) ? random_int(random, 1, 4) : 0; left > 0; left--)
        set_element(x, random_int(random, 0, count - 1), RANDOM_PICK(random, specials));
}

static const char *compare(const one_input_case *c, const vxk_tensor *actual, const vxk_tensor *expected) {
    const char *difference = compare_results(actual, expected);
    if (difference || !c->exact || actual->dtype > VXK_F16) return difference;
    return relative_error(actual, expected) == 0 ? NULL : "the values are close, but not the same";
}

void check_one_input(vxk_device *device, const one_input_case *c, test_random *random) {
    bool second_is_last = random_chance(random, 50), in_place = c->in_place && random_chance(random, 30);
    test_tensor x = arranged_tensor(c->x, second_is_last, random),
                y = arranged_tensor(c->y, second_is_last, random);
    test_tensor expected = dense_tensor(c->y), *output = in_place ? &x : &y;
    fill_input(&x.view, c, random);
    assert_ok(c->run(named_device("reference"), c->params, &x.view, &expected.view));
    assert_ok(c->run(device, c->params, &x.view, &output->view));
    const char *difference = compare(c, &output->view, &expected.view);
    if (!difference && !guards_are_intact(output)) difference = "bytes beside the output were written";
    if (difference)
        fail_test("seed %" PRIu64 " on %s: %s", current_seed, vxk_device_get_info(device)->description,
                  difference);
    free_tensor(&x), free_tensor(&y), free_tensor(&expected);
}

void check_alignments(vxk_device *device, const one_input_case *c) {
    test_tensor x = dense_tensor(c->x), aligned = dense_tensor(c->y), shifted = dense_tensor(c->y);
    float *values = element_at(&x.view, 0);
    for (int64_t i = count_elements(&x.view) - 1; i >= 0; i--) values[i] = (float)(i % 101) / 16;
    shifted.view.offset += sizeof(float);
    assert_ok(c->run(device, c->params, &x.view, &aligned.view));
    assert_ok(c->run(device, c->params, &x.view, &shifted.view));
    assert_true(memcmp(aligned.view.data, (float *)shifted.view.data + 1, aligned.size - sizeof(float)) == 0);
    free_tensor(&x), free_tensor(&aligned), free_tensor(&shifted);
}

void check_seeds(void **state, seeded_check *check, int64_t cases) {
    vxk_device *devices[] = {device_of(state), NULL, NULL};
    uint64_t device_count = 1;
    if (strcmp(device_name_of(state), "host") == 0) {
        devices[device_count++] = OPEN_DEVICE(.name = "host", .cpu = "avx2", .threads = 3);
        devices[device_count++] = OPEN_DEVICE(.name = "host", .cpu = "baseline");
    }
    uint64_t first = (uint64_t)setting_or("TEST_SEED", 0),
             end = first + (uint64_t)setting_or("TEST_CASES", cases);
    for (current_seed = first; current_seed < end; current_seed++) {
        test_random random = {current_seed};
        int64_t most = random_chance(&random, 8) ? 200000 : 8000;
        check(devices[current_seed % device_count], &random,
              vxk_min(most, setting_or("TEST_MAX_ELEMENTS", most)));
    }
    vxk_device_destroy(devices[1]);
    vxk_device_destroy(devices[2]);
}

void shrink_to(vxk_tensor *shape, int64_t most) {
    while (count_elements(shape) > most) {
        int64_t *longest = shape->shape;
        for (int i = 1; i < shape->rank; i++)
            if (shape->shape[i] > *longest) longest = &shape->shape[i];
        *longest /= 2;
    }
}

test_tensor tensor_of(vxk_tensor like, const double *values) {
    test_tensor t = dense_tensor(like);
    for (int64_t i = 0; i < count_elements(&like); i++) set_element(&t.view, i, values[i]);
    return t;
}

void check_values(const vxk_tensor *view, const double *values, int64_t count, double tolerance,
                  const char *file, int line) {
    assert_int_equal(count_elements(view), count);
    for (int64_t i = 0; i < count; i++) {
        double actual = get_element(view, i);
        if (actual != values[i] && !(fabs(actual - values[i]) <= tolerance) &&
            !(isnan(actual) && isnan(values[i])))
            fail_at(file, line, "element %" PRId64 " is %.9g, expected %.9g", i, actual, values[i]);
    }
}
