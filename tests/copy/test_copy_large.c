// Copies so large that CPUs write past the caches and phones take several launches.
#include "support/copies.h"
#include "support/harness.h"

enum { BYTES = 21 << 20 };

static void check_everywhere(copy_problem problem) {
    static const char *const settings[] = {"host", "host avx2", "opencl", "opencl mali"};
    copy_case c = make_copy_case(problem, 1);
    for (size_t i = 0; i < VXK_COUNT(settings); i++) {
        vxk_device *device = open_copy_device(settings[i]);
        if (!device) continue;
        check_copy_case(device, &c);
        if (i == 0) assert_true(copy_was_logged("past the caches"));
        vxk_device_destroy(device);
    }
    free_copy_case(&c);
}

static void long_runs(void **state) {
    (void)state;
    check_everywhere((copy_problem){COPY, SHAPE(VXK_S64, BYTES / 8 + 1), .memory = IN_BUFFERS});
    check_everywhere((copy_problem){TILE, SHAPE(VXK_S64, BYTES / 8 / 77 / 3, 77), .tile = {1, {3}}});
}

static void upsampling(void **state) {
    (void)state;
    check_everywhere((copy_problem){UPSAMPLE, SHAPE(VXK_S64, 1, 83, 64, 64, 1),
                                    .upsample = {{2, 2, 2}, VXK_NDHWC}, .memory = IN_BUFFERS});
}

// Each count of tensors fills a cache line with a different number of vectors.
static void interleaving(void **state) {
    (void)state;
    static const struct {
        vxk_dtype dtype;
        int count;
    } cases[] = {{VXK_S64, 2}, {VXK_S64, 4}, {VXK_S64, 7}, {VXK_F32, 16}, {VXK_F16, 32}, {VXK_U8, 100}};
    for (size_t i = 0; i < VXK_COUNT(cases); i++) {
        int count = cases[i].count;
        int64_t length = BYTES / count / (int64_t)vxk_dtype_size(cases[i].dtype) + 3;
        copy_problem stack = {STACK, SHAPE(cases[i].dtype, length), .axis = 1, .count = count,
                              .memory = IN_BUFFERS};
        copy_problem unstack = {UNSTACK, SHAPE(cases[i].dtype, length, count), .axis = 1,
                                .memory = IN_BUFFERS};
        check_everywhere(i % 3 ? unstack : stack);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_runs), cmocka_unit_test(upsampling),
                                       cmocka_unit_test(interleaving)};
    return RUN_TESTS(tests);
}
