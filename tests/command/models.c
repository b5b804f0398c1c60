#include "models.h"

vxk_segment_report latest;

vxk_model *model_of(vxk_device *device, const char *text) {
    built_onnx built = build_onnx(text);
    vxk_model *model = NULL;
    assert_ok(vxk_model_parse(device, built.file.data, built.file.size, NULL, &model));
    free_onnx(&built);
    return model;
}

vxk_array random_array(vxk_tensor like) {
    vxk_array array;
    assert_ok(vxk_array_create(&like, &array));
    fill_random(&array.tensor, &(test_random){(uint64_t)count_elements(&like)});
    return array;
}

vxk_array run_model(vxk_model *model, const vxk_tensor *x) {
    vxk_tensor like;
    vxk_array y;
    assert_ok(vxk_model_outputs(model, x, &like));
    assert_ok(vxk_array_create(&like, &y));
    assert_ok(vxk_model_run(model, x, &y.tensor, NULL));
    return y;
}

vxk_status try_segment(vxk_model *model, vxk_segment_params params, const vxk_array *parts, size_t count,
                       vxk_array *result) {
    vxk_segmenter *segmenter = NULL;
    VXK_TRY(vxk_segmenter_create(model, &params, &segmenter));
    vxk_status status = vxk_segmenter_run(segmenter, parts, count, result);
    latest = *vxk_segmenter_get_report(segmenter);
    vxk_segmenter_destroy(segmenter);
    return status;
}

vxk_array segment(vxk_model *model, const vxk_array *scan, vxk_segment_params params) {
    vxk_array result;
    assert_ok(try_segment(model, params, scan, 1, &result));
    return result;
}

void assert_result(vxk_array actual, const vxk_tensor *expected) {
    assert_int_equal(actual.tensor.dtype, expected->dtype);
    assert_int_equal(actual.tensor.rank, expected->rank);
    for (int i = 0; i < expected->rank; i++) assert_int_equal(actual.tensor.shape[i], expected->shape[i]);
    assert_close(&actual.tensor, expected);
    vxk_array_free(&actual);
}

vxk_array best_classes(const vxk_tensor *scores) {
    vxk_argmax_params params = {.axis = 1, .dtype = scores->shape[1] > 256 ? VXK_U16 : VXK_U8};
    vxk_tensor like;
    vxk_array labels;
    assert_ok(vxk_argmax_output(&params, scores, &like));
    assert_ok(vxk_array_create(&like, &labels));
    assert_ok(vxk_argmax(named_device("reference"), &params, scores, &labels.tensor));
    return labels;
}
