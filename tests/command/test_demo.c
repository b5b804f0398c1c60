// The demo, and the phantoms on which it runs.
#include "files.h"
#include "shell.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void the_demo_finds_every_tissue(void **state) {
    (void)state;
    expect(0, "voxkern demo --device host", "device: host");
    static const char *const rows[] = {"\nair",         "\nscalp",        "\nfluid",
                                       "\ngrey matter", "\nwhite matter", "\nlesion"};
    for (size_t i = 0; i < VXK_COUNT(rows); i++) {
        assert_contains(out, rows[i]);
        char *rest = strstr(out, rows[i]) + strlen(rows[i]);
        assert_true(strtol(rest, &rest, 10) > 1000);
        double dice = strtod(rest, NULL);
        assert_true(dice > 0.95 && dice <= 1);
    }
    assert_contains(out, " ms for ");
    assert_int_equal(access("voxkern-demo.png", R_OK), 0);
}

static void a_seed_decides_the_phantom(void **state) {
    (void)state;
    expect(0, "voxkern phantom -o a.nii --truth truth.npy", "");
    expect(0, "voxkern phantom -o b.nii --seed 0 && cmp a.nii b.nii", "");
    expect(0, "voxkern phantom -o b.nii --seed 1 && ! cmp a.nii b.nii", "differ");
    vxk_array truth;
    assert_ok(vxk_array_read("truth.npy", &truth));
    assert_int_equal(truth.tensor.dtype, VXK_U8);
    vxk_array_free(&truth);
    expect(2, "voxkern phantom", "-o");
    expect(1, "voxkern phantom -o a.tif", "a.tif");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH_FOLDER(the_demo_finds_every_tissue),
        IN_SCRATCH_FOLDER(a_seed_decides_the_phantom),
    };
    return RUN_TESTS(tests);
}
