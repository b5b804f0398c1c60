// Outputs beyond 2^31 and 2^32 bytes (P1). Needs 5 GB of memory.
#include "support/copies.h"
#include "support/harness.h"
#include <inttypes.h>
#include <stdlib.h>

enum { FACTOR = 10 };

static void check_rows(const uint8_t *x, const uint8_t *y, int64_t side) {
    int64_t large = side * FACTOR;
    for (int64_t row = 0; row < large * large; row++) {
        const uint8_t *from = x + (row / large / FACTOR * side + row % large / FACTOR) * side;
        for (int64_t w = 0; w < large; w++)
            if (y[row * large + w] != from[w / FACTOR])
                fail_test("row %" PRId64 " is wrong at %" PRId64, row, w);
    }
}

// A device may refuse a buffer that is larger than it can have.
static void upsamples_gigabytes(void **state) {
    vxk_device *device = open_copy_device(*state);
    const vxk_upsample3d_params params = {{FACTOR, FACTOR, FACTOR}, VXK_NCDHW};
    for (int64_t side = 130; side <= 163; side += 33) {
        test_tensor x = dense_tensor(SHAPE(VXK_U8, 1, 1, side, side, side));
        fill_random(&x.view, &(test_random){side});
        vxk_tensor y;
        size_t bytes = 0;
        assert_ok(vxk_upsample3d_output(&params, &x.view, &y));
        assert_ok(vxk_tensor_bytes(&y, &bytes));
        y.data = calloc(bytes, 1);
        if (!y.data) skip_test("there is no memory for %zu bytes", bytes);
        if (bytes > vxk_device_get_info(device)->max_allocation) {
            print_message("%zu bytes are too many for this device\n", bytes);
            assert_fails(vxk_upsample3d(device, &params, &x.view, &y), VXK_ERROR_MEMORY,
                         "exceed the largest buffer");
        } else {
            assert_ok(vxk_upsample3d(device, &params, &x.view, &y));
            check_rows(element_at(&x.view, 0), y.data, side);
        }
        free(y.data);
        free_tensor(&x);
    }
    vxk_device_destroy(device);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(upsamples_gigabytes),
                                       ON_DEVICE(upsamples_gigabytes, "opencl desktop")};
    return RUN_TESTS(tests);
}
