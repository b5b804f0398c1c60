// The exported networks of ../shared, against PyTorch's outputs.
#include "onnx/running.h"
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <voxkern/io.h>

static vxk_array read_beside(const char *path, const char *name) {
    char beside[sizeof(test_path)];
    snprintf(beside, sizeof beside, "%.*s/%s", (int)(strrchr(path, '/') - path), path, name);
    vxk_array array;
    assert_ok(vxk_array_read(beside, &array));
    return array;
}

static double tolerance_of(const char *path, const vxk_tensor *y, vxk_precision precision) {
    if (!strstr(path, "/qdq.onnx"))
        return precision == VXK_PRECISION_F16 || strstr(path, "/fp16.onnx") ? 1e-2 : 1e-4;
    vxk_array runtime = read_beside(path, "y_qdq.npy");
    double error = relative_error(&runtime.tensor, y);
    vxk_array_free(&runtime);
    return 1.25 * error;
}

static void check_network(vxk_device *device, const char *path, vxk_precision precision) {
    vxk_array x = read_beside(path, "x.npy"), y = read_beside(path, "y.npy");
    vxk_model *model = NULL;
    results outputs;
    assert_ok(vxk_model_load(device, path, &(vxk_model_params){.plan.precision = precision}, &model));
    assert_ok(run_model(model, &x.tensor, &outputs));
    assert_memory_equal(outputs.views[0].shape, y.tensor.shape, (size_t)y.tensor.rank * sizeof(int64_t));
    double error = relative_error(&outputs.views[0], &y.tensor),
           tolerance = tolerance_of(path, &y.tensor, precision);
    print_message("%s: %.2g\n", path + sizeof SHARED_DIR, error);
    if (!(error <= tolerance)) fail_test("%s is off by %g, over %g", path, error, tolerance);
    free_results(&outputs);
    vxk_model_destroy(model);
    vxk_array_free(&x);
    vxk_array_free(&y);
}

static void check_networks(vxk_device *device, const char *names, vxk_precision precision) {
    char pattern[2 * sizeof(test_path)];
    snprintf(pattern, sizeof pattern, "%s/*/%s", shared_path("models").text, names);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) check_network(device, found.gl_pathv[i], precision);
    globfree(&found);
}

static void networks_match_pytorch(void **state) {
    check_networks(device_of(state), "*.onnx", VXK_PRECISION_F32);
}

static void networks_match_in_half_precision(void **state) {
    check_networks(device_of(state), "*.onnx", VXK_PRECISION_F16);
}

static void quantized_convolutions_are_8_bit(void **state) {
    test_path path = shared_path("models/unet/qdq.onnx");
    vxk_array x = read_beside(path.text, "x.npy");
    vxk_model *model = NULL;
    const vxk_plan_info *plan = NULL;
    assert_ok(vxk_model_load(device_of(state), path.text, NULL, &model));
    assert_ok(vxk_model_prepare(model, &x.tensor, &plan));
    int count = 0;
    for (size_t i = 0; i < plan->layer_count; i++)
        count += strstr(plan->layers[i].problem, "conv3d:s8") != NULL;
    assert_int_equal(count, 11);
    vxk_model_destroy(model);
    vxk_array_free(&x);
}

// The volume is the scan's own, whose values run from 0 to their maximum.
static void meshnet_labels_the_real_scan(void **state) {
    test_path path = shared_path("real/meshnet5_gwm.onnx");
    vxk_array scan = read_beside(path.text, "t1_256.nii.gz"),
              labels = read_beside(path.text, "labels_256.nii.gz");
    assert_ok(vxk_array_convert(&scan, VXK_F32));
    int64_t count = count_elements(&scan.tensor), wrong = 0;
    float *values = scan.tensor.data, high = 0;
    for (int64_t i = 0; i < count; i++) high = values[i] > high ? values[i] : high;
    for (int64_t i = 0; i < count; i++) values[i] /= high;
    vxk_tensor x;
    vxk_model *model = NULL;
    results outputs;
    assert_ok(vxk_array_view_volume(&scan, VXK_NCDHW, &x));
    assert_ok(vxk_model_load(device_of(state), path.text, NULL, &model));
    assert_ok(run_model(model, &x, &outputs));
    const float *logits = element_at(&outputs.views[0], 0);
    for (int64_t i = 0; i < count; i++) {
        int label = ((const uint8_t *)labels.tensor.data)[i];
        float best = logits[label * count + i];
        wrong += !(best >= logits[i] && best >= logits[count + i] && best >= logits[2 * count + i]);
    }
    assert_in_range(wrong, 0, 100);
    free_results(&outputs);
    vxk_model_destroy(model);
    vxk_array_free(&scan);
    vxk_array_free(&labels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_FAST_DEVICES(networks_match_pytorch),
        ON_FAST_DEVICES(networks_match_in_half_precision),
        ON_FAST_DEVICES(quantized_convolutions_are_8_bit),
        ON_FAST_DEVICES(meshnet_labels_the_real_scan),
    };
    return RUN_TESTS(tests);
}
