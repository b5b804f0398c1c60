// Seeded random problems through every row of the conv3d table, against the reference.
//
// TEST_SEED is the first case's seed, TEST_CASES their number, and TEST_MAX_WORK the most multiply-adds in
// one. A failure names its seed: TEST_SEED=that TEST_CASES=1 repeats it. support/convolution.h has more
// settings.
#include "support/harness.h"
#include "support/random_convolution.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ROWS = 32, CASES_FOR_EVERY_ROW = 11 };

static void plant_non_finite(conv_case *c) {
    static const double values[] = {NAN, INFINITY, -INFINITY};
    if (c->params.quantization || !random_chance(&c->random, 12)) return;
    int64_t index = random_int(&c->random, 0, count_elements(&c->volume) - 1);
    // Upsampling sums taps first, so an infinity under taps of both signs does not become a NaN.
    set_element(&c->volume, index, c->params.upsampling[2] ? NAN : RANDOM_PICK(&c->random, values));
}

static void count_rows(const algorithm_list *ran, int runs[MAX_ROWS]) {
    const char *row = NULL;
    for (size_t r = 0; (row = vxk_conv3d_algorithm_name(r)); r++) {
        assert_true(r < MAX_ROWS);
        for (int i = 0; i < ran->count; i++) {
            const char *algorithm = ran->items[i].algorithm;
            runs[r] += strcspn(algorithm, ",") == strlen(row) && strncmp(algorithm, row, strlen(row)) == 0;
        }
    }
}

typedef conv_problem (*problem_source)(uint64_t seed, int64_t max_work);

static void run_cases(vxk_device *device, problem_source draw, int64_t count, int runs[MAX_ROWS]) {
    int64_t first = setting_or("TEST_SEED", 0), max_work = setting_or("TEST_MAX_WORK", 100000000);
    for (uint64_t seed = (uint64_t)first; seed < (uint64_t)(first + count); seed++) {
        conv_case *c = make_case(draw(seed, max_work), seed);
        plant_non_finite(c);
        algorithm_list ran = check_every_row(device, c);
        count_rows(&ran, runs);
        free_case(c);
    }
}

static void every_row_matches_the_reference(void **state) {
    vxk_device *device = device_of(state);
    int64_t count = setting_or("TEST_CASES", 330);
    int runs[MAX_ROWS] = {0};
    run_cases(device, random_problem, count, runs);

    const char *family = vxk_device_get_info(device)->family, *row = NULL;
    // No GPU takes every GPU row, so there only the rows named are required.
    bool must_run = strcmp(family, "cpu") == 0 || getenv("TEST_ROWS");
    for (size_t r = 0; (row = vxk_conv3d_algorithm_name(r)); r++) {
        if (runs[r]) printf("%s ran %d times\n", row, runs[r]);
        if (must_run && row_is_wanted(device, row) && !runs[r] && count >= CASES_FOR_EVERY_ROW)
            fail_test("%s never ran on the %s family", row, family);
    }
}

static void every_row_computes_phases(void **state) {
    int runs[MAX_ROWS] = {0};
    run_cases(device_of(state), random_phased_problem, vxk_ceil_div(setting_or("TEST_CASES", 330), 3), runs);
}

// Rows then work in slabs or smaller blocks, and share them among an odd number of workers.
static void every_row_fits_a_small_workspace(void **state) {
    vxk_device *device =
        OPEN_DEVICE(.name = device_name_of(state), .workspace_limit = 768 << 10, .threads = 3);
    int runs[MAX_ROWS] = {0}, total = 0;
    run_cases(device, random_problem, vxk_ceil_div(setting_or("TEST_CASES", 330), 6), runs);
    vxk_device_destroy(device);
    for (int r = 0; r < MAX_ROWS; r++) total += runs[r];
    if (total == 0) skip_test("no row accepts these cases");
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(every_row_matches_the_reference),
                                       ON_FAST_DEVICES(every_row_computes_phases),
                                       ON_FAST_DEVICES(every_row_fits_a_small_workspace)};
    return RUN_TESTS(tests);
}
