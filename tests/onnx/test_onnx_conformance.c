// ONNX's own test cases: each passes or is refused, and passing.txt lists those that pass.
#include "base/file.h"
#include "onnx/running.h"
#include "onnx/tensors.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Adds the files NAME_0.pb, NAME_1.pb and so on to `protos`. Returns their count.
static size_t read_tensors(const char *folder, const char *name, VxkOnnx__Tensor **protos,
                           vxk_tensor *tensors) {
    for (size_t count = 0;; count++) {
        char file[64], *bytes = NULL;
        size_t size = 0;
        snprintf(file, sizeof file, "test_data_set_0/%s_%zu.pb", name, count);
        if (!vxk_file_exists(folder, file)) return count;
        assert_true(count < MAX_RESULTS);
        bytes = read_whole_file(folder, file, &size);
        protos[count] = vxk_onnx__tensor__unpack(NULL, size, (uint8_t *)bytes);
        free(bytes);
        assert_non_null(protos[count]);
        assert_ok(vxk_onnx_view_tensor(protos[count], &tensors[count]));
        assert_int_equal(protos[count]->raw_data.len,
                         count_elements(&tensors[count]) * vxk_dtype_size(tensors[count].dtype));
    }
}

typedef struct verdict {
    enum { PASSED, REFUSED, WRONG } kind;
    bool is_volume;
} verdict;

// The tolerances are those of ONNX's runner, with room for sums in another order.
static verdict run_case(vxk_model *model, const char *folder) {
    VxkOnnx__Tensor *protos[2 * MAX_RESULTS];
    vxk_tensor inputs[MAX_RESULTS], expected[MAX_RESULTS];
    size_t input_count = read_tensors(folder, "input", protos, inputs);
    size_t output_count = read_tensors(folder, "output", protos + input_count, expected);
    assert_int_equal(input_count, vxk_model_get_info(model)->input_count);
    assert_int_equal(output_count, vxk_model_get_info(model)->output_count);
    results outputs;
    vxk_status status = run_model(model, inputs, &outputs);
    verdict v = {status == VXK_OK ? PASSED : WRONG, input_count && inputs[0].rank == 5};
    if (status == VXK_ERROR_UNSUPPORTED) v.kind = REFUSED;
    for (size_t i = 0; v.kind == PASSED && i < output_count; i++)
        if (!matches(&outputs.views[i], &expected[i], 1e-3, 1e-6)) v.kind = WRONG;
    if (status == VXK_OK) vxk_set_error("the output differs");
    free_results(&outputs);
    for (size_t i = 0; i < input_count + output_count; i++) vxk_onnx__tensor__free_unpacked(protos[i], NULL);
    return v;
}

static verdict try_case(vxk_device *device, char *path) {
    vxk_model *model = NULL;
    vxk_status status = vxk_model_load(device, path, NULL, &model);
    *strrchr(path, '/') = '\0';
    if (status != VXK_OK) return (verdict){.kind = status == VXK_ERROR_UNSUPPORTED ? REFUSED : WRONG};
    verdict v = run_case(model, path);
    vxk_model_destroy(model);
    return v;
}

// TEST_VERBOSE=1 prints each refusal, and each case that the list lacks.
static void cases_pass_or_are_refused(void **state) {
    vxk_device *device = device_of(state);
    glob_t found;
    if (glob(ONNX_TEST_DATA "/*/*/model.onnx", 0, NULL, &found) != 0)
        skip_test("libonnx-testdata is not installed");
    char *passing = NULL, line[256];
    passing = read_whole_file(SOURCE_DIR, "passing.txt", &(size_t){0});
    bool is_verbose = setting_or("TEST_VERBOSE", 0);
    int counts[WRONG + 1] = {0}, volumes = 0, lost = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        verdict v = try_case(device, found.gl_pathv[i]);
        const char *name = found.gl_pathv[i] + sizeof ONNX_TEST_DATA;
        snprintf(line, sizeof line, "\n%s\n", name);
        bool is_listed = strstr(passing, line), is_lost = is_listed && v.kind != PASSED;
        if (is_verbose && v.kind == PASSED && !is_listed)
            print_message("passes, and is not listed: %s\n", name);
        if (v.kind == WRONG || is_lost || (v.kind == REFUSED && is_verbose))
            print_message("%s: %s: %s\n", v.kind == WRONG ? "wrong" : "refused", name, vxk_last_error());
        counts[v.kind]++;
        volumes += v.is_volume && v.kind == PASSED;
        lost += is_lost;
    }
    free(passing);
    globfree(&found);
    print_message("%d pass, %d of them on rank 5; %d are refused\n", counts[PASSED], volumes,
                  counts[REFUSED]);
    assert_int_equal(counts[WRONG], 0);
    assert_int_equal(lost, 0);
    assert_true(volumes >= 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(cases_pass_or_are_refused)};
    return RUN_TESTS(tests);
}
