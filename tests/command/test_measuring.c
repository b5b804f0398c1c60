// `voxkern bench` and `voxkern tune` on a network.
#include "files.h"
#include "shell.h"
#include <string.h>

#define ON_HOST " '" NETWORK "' -d host -s 1e-6 "

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text++) count++;
    return count;
}

static void bench_times_the_whole_and_each_layer(void **state) {
    (void)state;
    expect(0, "voxkern bench" ON_HOST "--shape 8x12x16 --precision f16", "on 1x1x8x12x16: best ");
    assert_contains(out, "conv3d:f16,in=2x3x4,");
    assert_contains(out, "\nall ");
    expect(0, "voxkern bench" ON_HOST "--shape 8x12x16 --verify --only transposed", "error  algorithm");
    assert_int_equal(occurrences(out, "conv3d:"), 2);
    expect(2, "voxkern bench" ON_HOST "--type f16", "--precision");
    expect(2, "voxkern bench" ON_HOST "--shape 8by8", "--shape is '8by8'");
    expect(1, "voxkern bench none.ONNX -d host", "none.ONNX");
}

static void a_later_plan_takes_the_tuned_records(void **state) {
    (void)state;
    expect(0, "VOXKERN_CACHE_DIR=cache voxkern tune" ON_HOST "--shape 8x8x12 --top 1", "records in cache/");
    int layers = occurrences(out, "conv3d:");
    assert_true(layers > 5);
    expect(0, "VOXKERN_CACHE_DIR=cache VOXKERN_LOG=info voxkern bench" ON_HOST "--shape 8x8x12", "best ");
    assert_int_equal(occurrences(err, "(tuned)"), layers);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(bench_times_the_whole_and_each_layer),
        IN_SCRATCH_FOLDER(a_later_plan_takes_the_tuned_records),
    };
    return RUN_TESTS(tests);
}
