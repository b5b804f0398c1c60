// MeshNet segments a brain scan, as ONNX Runtime did.
#include "models.h"

enum { MOST_WRONG_LABELS = 100 };

static vxk_array read_shared(const char *relative) {
    vxk_array array;
    assert_ok(vxk_array_read(shared_path(relative).text, &array));
    return array;
}

// The expected labels are LIA, and centred in 256^3. The scan is RAS.
static int64_t count_wrong_labels(const vxk_tensor *labels, const uint8_t expected[256][256][256]) {
    const uint8_t *next = labels->data;
    const int64_t *n = labels->shape;
    int64_t wrong = 0;
    for (int64_t k = 0; k < n[0]; k++)
        for (int64_t j = 0; j < n[1]; j++)
            for (int64_t i = 0; i < n[2]; i++)
                wrong += *next++ != expected[(256 - n[1]) / 2 + j][(256 - n[0]) / 2 + n[0] - 1 - k]
                                            [(256 - n[2]) / 2 + n[2] - 1 - i];
    return wrong;
}

static void segment_within(vxk_device *device, uint64_t limit) {
    if (*SANITIZERS) skip_test("it would take minutes under a sanitizer");
    vxk_array scan = read_shared("real/t1_native.nii.gz"), expected = read_shared("real/labels_256.nii.gz");
    vxk_model *model = NULL;
    assert_ok(vxk_model_load(device, shared_path("real/meshnet5_gwm.onnx").text, NULL, &model));
    vxk_array labels = SEGMENT(model, &scan, .orientation = "LIA", .fits = true,
                               .normalization = VXK_NORMALIZE_MINMAX, .argmax = true, .memory_limit = limit);
    assert_true(labels.tensor.dtype == VXK_U8 && expected.tensor.dtype == VXK_U8);
    assert_memory_equal(labels.tensor.shape, scan.tensor.shape, sizeof scan.tensor.shape);
    assert_memory_equal(labels.geometry.sform, scan.geometry.sform, sizeof scan.geometry.sform);
    assert_in_range(count_wrong_labels(&labels.tensor, expected.tensor.data), 0, MOST_WRONG_LABELS);
    vxk_array_free(&scan);
    vxk_array_free(&expected);
    vxk_array_free(&labels);
    vxk_model_destroy(model);
}

static void the_scan_is_segmented(void **state) { segment_within(device_of(state), 0); }

static void the_scan_is_segmented_in_tiles(void **state) {
    segment_within(device_of(state), 600 << 20);
    assert_true(latest.pass_count > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(the_scan_is_segmented),
                                       ON_DEVICE(the_scan_is_segmented_in_tiles, "host")};
    return RUN_TESTS(tests);
}
