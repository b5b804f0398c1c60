// MeshNet segments a brain scan of 256^3 voxels, through the public API and with the default kernels.
#include "files.h"
#include <math.h>
#include <stdio.h>
#include <time.h>

enum { LAYERS = 10, CHANNELS = 5, CLASSES = 3, MOST_WRONG_LABELS = 100 };
static const int64_t dilations[LAYERS] = {1, 2, 4, 8, 16, 8, 4, 2, 1, 1};

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static vxk_array read_shared(const char *relative) {
    vxk_array array;
    assert_ok(vxk_array_read(shared_path(relative).text, &array));
    return array;
}

static vxk_array read_parameter(char kind, int layer) {
    char relative[64];
    snprintf(relative, sizeof relative, "real/meshnet5_weights/%c%d.npy", kind, layer);
    return read_shared(relative);
}

static void normalize(vxk_array *scan) {
    assert_ok(vxk_array_convert(scan, VXK_F32));
    float *values = scan->tensor.data, low = values[0], high = values[0];
    int64_t count = count_elements(&scan->tensor);
    for (int64_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    for (int64_t i = 0; i < count; i++) values[i] = (values[i] - low) / (high - low);
}

static vxk_conv3d_op *prepare_layer(vxk_device *device, int layer, const vxk_tensor *x, vxk_tensor *y) {
    vxk_array weights = read_parameter('w', layer), bias = read_parameter('b', layer);
    vxk_conv3d_params params = {
        .weights = &weights.tensor,
        .bias = &bias.tensor,
        .weights_layout = VXK_OIDHW,
        .dilation = {dilations[layer], dilations[layer], dilations[layer]},
        .padding = VXK_PAD_SAME,
        .activation.kind = layer + 1 < LAYERS ? VXK_ACTIVATION_RELU : VXK_ACTIVATION_NONE,
    };
    vxk_conv3d_op *op = NULL;
    assert_ok(vxk_conv3d_output(&params, x, y));
    assert_ok(vxk_conv3d_create(device, &params, x, &op));
    vxk_array_free(&weights);
    vxk_array_free(&bias);
    return op;
}

static int64_t count_wrong_labels(vxk_buffer *buffer, const vxk_array *labels) {
    assert_int_equal(labels->tensor.dtype, VXK_U8);
    const uint8_t *expected = labels->tensor.data;
    void *mapped = NULL;
    assert_ok(vxk_buffer_map(buffer, &mapped));
    const float *logits = mapped;
    int64_t wrong = 0;
    for (int64_t i = 0, count = count_elements(&labels->tensor); i < count; i++, logits += CLASSES) {
        int best = 0;
        for (int c = 1; c < CLASSES; c++) best = logits[c] > logits[best] ? c : best;
        wrong += best != expected[i] || isnan(logits[best]);
    }
    assert_ok(vxk_buffer_unmap(buffer));
    return wrong;
}

static void the_scan_is_segmented(void **state) {
    vxk_device *device = device_of(state);
    vxk_array scan = read_shared("real/t1_256.nii.gz"), labels = read_shared("real/labels_256.nii.gz");
    normalize(&scan);
    vxk_tensor tensors[LAYERS + 1];
    assert_ok(vxk_array_view_volume(&scan, VXK_NDHWC, &tensors[0]));
    vxk_buffer *buffers[2];
    size_t size = (size_t)count_elements(&scan.tensor) * CHANNELS * sizeof(float);
    for (int i = 0; i < 2; i++) assert_ok(vxk_buffer_create(device, size, &buffers[i]));

    double start = now();
    vxk_conv3d_op *ops[LAYERS];
    for (int i = 0; i < LAYERS; i++) {
        ops[i] = prepare_layer(device, i, &tensors[i], &tensors[i + 1]);
        tensors[i + 1].buffer = buffers[i % 2];
    }
    double prepared = now();
    for (int i = 0; i < LAYERS; i++) assert_ok(vxk_conv3d_run(ops[i], &tensors[i], &tensors[i + 1]));
    assert_ok(vxk_device_finish(device));
    double finished = now();

    int64_t wrong = count_wrong_labels(tensors[LAYERS].buffer, &labels);
    print_message("%s: %.3f s to prepare, %.3f s to run, %d labels differ\n",
                  vxk_device_get_info(device)->name, prepared - start, finished - prepared, (int)wrong);
    assert_in_range(wrong, 0, MOST_WRONG_LABELS);
    for (int i = 0; i < LAYERS; i++) vxk_conv3d_destroy(ops[i]);
    for (int i = 0; i < 2; i++) vxk_buffer_destroy(buffers[i]);
    vxk_array_free(&scan);
    vxk_array_free(&labels);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_FAST_DEVICES(the_scan_is_segmented)};
    return RUN_TESTS(tests);
}
