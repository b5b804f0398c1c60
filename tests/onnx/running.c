#include "onnx/running.h"

#include "tensor/element.h"
#include <string.h>

vxk_status run_model(vxk_model *model, const vxk_tensor *inputs, results *outputs) {
    size_t count = vxk_model_get_info(model)->output_count;
    assert_true(count <= MAX_RESULTS);
    outputs->count = 0;
    VXK_TRY(vxk_model_outputs(model, inputs, outputs->views));
    for (size_t i = 0; i < count; i++) {
        outputs->blocks[outputs->count++] = dense_tensor(outputs->views[i]);
        outputs->views[i] = outputs->blocks[i].view;
    }
    VXK_TRY(vxk_model_run(model, inputs, outputs->views, NULL));
    for (size_t i = 0; i < count; i++) assert_true(guards_are_intact(&outputs->blocks[i]));
    return VXK_OK;
}

void free_results(results *outputs) {
    while (outputs->count) free_tensor(&outputs->blocks[--outputs->count]);
}

vxk_status parse_text(vxk_device *device, const char *text, const vxk_model_params *params,
                      vxk_model **model) {
    built_onnx built = build_onnx(text);
    vxk_status status = vxk_model_parse(device, built.file.data, built.file.size, params, model);
    free_onnx(&built);
    return status;
}

vxk_model *model_of(vxk_device *device, const char *text) {
    vxk_model *model = NULL;
    assert_ok(parse_text(device, text, NULL, &model));
    return model;
}

bool matches(const vxk_tensor *actual, const vxk_tensor *expected, double relative, double absolute) {
    if (actual->dtype != expected->dtype || actual->rank != expected->rank ||
        memcmp(actual->shape, expected->shape, (size_t)actual->rank * sizeof(int64_t)) != 0)
        return false;
    if (!vxk_is_float(actual->dtype)) return !compare_bits(actual, expected);
    for (int64_t i = 0, count = count_elements(actual); i < count; i++) {
        double a = get_element(actual, i), e = get_element(expected, i);
        bool close = isfinite(e) && fabs(a - e) <= relative * fabs(e) + absolute;
        if (!close && a != e && !(isnan(a) && isnan(e))) return false;
    }
    return true;
}
