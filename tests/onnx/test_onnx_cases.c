// Each form that the importer takes.
#include "onnx/cases.h"
#include "onnx/running.h"
#include <string.h>

static bool has_layer(vxk_model *model, const vxk_tensor *inputs, const char *wanted) {
    const vxk_plan_info *plan = NULL;
    assert_ok(vxk_model_prepare(model, inputs, &plan));
    for (size_t i = 0; i < plan->layer_count; i++) {
        const vxk_layer *layer = &plan->layers[i];
        if (!strncmp(*layer->problem ? layer->problem : layer->operators, wanted, strlen(wanted)))
            return true;
    }
    return false;
}

static bool passes(vxk_model *model, const onnx_case *c, const built_onnx *built) {
    results outputs, twins = {0};
    if (c->twin) {
        vxk_model *twin = model_of(named_device("reference"), c->twin);
        assert_ok(run_model(twin, built->inputs, &twins));
        vxk_model_destroy(twin);
    }
    bool right = run_model(model, built->inputs, &outputs) == VXK_OK;
    for (size_t i = 0; right && i < outputs.count; i++) {
        right = matches(&outputs.views[i], c->twin ? &twins.views[i] : &built->outputs[i], 1e-5, 2e-6);
        vxk_set_error("output %zu is wrong", i);
    }
    if (right && c->layers) {
        right = has_layer(model, built->inputs, c->layers);
        vxk_set_error("it has no layer %s", c->layers);
    }
    free_results(&outputs);
    free_results(&twins);
    return right;
}

static void cases_give_their_outputs(void **state) {
    vxk_device *device = device_of(state);
    int failures = 0;
    for (const onnx_case *c = onnx_cases; c->name; c++) {
        built_onnx built = build_onnx(c->model);
        vxk_model *model = NULL;
        if (vxk_model_parse(device, built.file.data, built.file.size, NULL, &model) != VXK_OK ||
            !passes(model, c, &built)) {
            print_message("%s: %s\n", c->name, vxk_last_error());
            failures++;
        }
        vxk_model_destroy(model);
        free_onnx(&built);
    }
    assert_int_equal(failures, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {ON_ALL_DEVICES(cases_give_their_outputs)};
    return RUN_TESTS(tests);
}
