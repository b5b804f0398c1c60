// A whole network on seeded inputs.
#include "base/error.h"
#include "trial/seeded.h"
#include "trial/tensors.h"
#include "trial/timing.h"
#include <string.h>
#include <voxkern/trial.h>

typedef struct model_trial {
    vxk_model *model;
    vxk_tensors xs, ys;
    vxk_run_params run;
} model_trial;

static vxk_status run_once(void *context) {
    const model_trial *t = context;
    return vxk_model_run(t->model, t->xs.items, t->ys.items, &t->run);
}

static vxk_status measure(model_trial *t, const vxk_tensor *inputs, double seconds, vxk_trial_result *result,
                          double *layer_seconds) {
    const vxk_plan_info *plan = NULL;
    VXK_TRY(vxk_model_prepare(t->model, inputs, &plan));
    size_t input_count = vxk_model_get_info(t->model)->input_count;
    VXK_TRY(vxk_tensors_create_mixed(NULL, inputs, input_count, input_count, &t->xs));
    VXK_TRY(vxk_tensors_create_mixed(NULL, plan->outputs, plan->output_count, plan->output_count, &t->ys));
    uint64_t state = 1;
    for (size_t i = 0; i < input_count; i++) vxk_seed_values(&t->xs.items[i], 0, 1, &state);
    double start = vxk_now();
    VXK_TRY(run_once(t));
    double first_call = vxk_now() - start;
    vxk_timing timing;
    VXK_TRY(vxk_time(run_once, t, seconds, &timing));
    *result = (vxk_trial_result){.first_call = first_call,
                                 .best = timing.best,
                                 .median = timing.median,
                                 .runs = timing.runs,
                                 .workspace = (size_t)plan->memory.workspace};
    if (!layer_seconds) return VXK_OK;
    memset(layer_seconds, 0, plan->layer_count * sizeof *layer_seconds);
    t->run.layer_seconds = layer_seconds;
    for (int i = 0; i < result->runs; i++) VXK_TRY(run_once(t));
    return VXK_OK;
}

vxk_status vxk_time_model(vxk_model *model, const vxk_tensor *inputs, double seconds,
                          vxk_trial_result *result, double *layer_seconds) {
    VXK_REQUIRE(result, "the place for the result is NULL");
    model_trial t = {.model = model};
    vxk_status status = measure(&t, inputs, seconds, result, layer_seconds);
    vxk_tensors_free(&t.xs);
    vxk_tensors_free(&t.ys);
    return status;
}
