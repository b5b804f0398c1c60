// A model whose inputs are not volumes runs on the arrays as they are.
#include "base/error.h"
#include "base/memory.h"
#include "segment/segmenter.h"
#include "tensor/element.h"
#include <stdlib.h>

// For the model's inputs and then its outputs. An input has an array only if it was converted.
typedef struct operands {
    vxk_tensor *tensors;
    vxk_array *arrays;
} operands;

static vxk_status check_options(const vxk_segment_params *params, const vxk_model_info *info, size_t count) {
    VXK_REQUIRE(count == info->input_count, "the model has %zu input%s, but was given %zu", info->input_count,
                info->input_count == 1 ? "" : "s", count);
    VXK_REQUIRE(!params->orientation && !params->nibabel_order && !params->normalization && !params->fits &&
                    !params->window[0],
                "--orient, --axis-order, --normalize, --fit and --window need a model of volumes, but its "
                "input '%s' is %s",
                info->inputs->name, vxk_format_extents(info->inputs->shape, info->inputs->rank).text);
    return VXK_OK;
}

// Floats are converted, and leading axes of one entry are added.
static vxk_status take_input(vxk_device *host, const vxk_port *port, vxk_tensor *x, vxk_array *copy) {
    size_t size = 0;
    VXK_TRY(vxk_tensor_bytes(x, &size));
    vxk_shape full = {.rank = port->rank};
    for (int i = 0; i < port->rank; i++)
        full.extents[i] = i < port->rank - x->rank ? 1 : x->shape[i - port->rank + x->rank];
    if (x->rank < port->rank) VXK_TRY(vxk_reshape_view(&full, x, x));
    if (x->dtype == port->dtype || !vxk_is_float(port->dtype)) return VXK_OK;
    vxk_tensor like = *x;
    like.dtype = port->dtype;
    VXK_TRY(vxk_array_create(&like, copy));
    VXK_TRY(vxk_elementwise(host, &(vxk_elementwise_params){.converts = true, .dtype = like.dtype}, x, 1,
                            &copy->tensor));
    *x = copy->tensor;
    return VXK_OK;
}

static vxk_status take_argmax(vxk_device *host, const vxk_tensor *scores, vxk_array *result) {
    int axis = scores->rank > 1 ? VXK_CHANNELS : 0;
    vxk_argmax_params params;
    vxk_tensor like;
    VXK_TRY(vxk_label_params(axis, scores->rank ? scores->shape[axis] : 1, &params));
    VXK_TRY(vxk_argmax_output(&params, scores, &like));
    VXK_TRY(vxk_array_create(&like, result));
    return vxk_argmax(host, &params, scores, &result->tensor);
}

static vxk_status run(vxk_segmenter *s, const vxk_array *parts, operands o, vxk_array *result) {
    const vxk_model_info *info = vxk_model_get_info(s->recipe.model);
    for (size_t i = 0; i < info->input_count; i++) {
        o.tensors[i] = parts[i].tensor;
        VXK_TRY(take_input(s->host, &info->inputs[i], &o.tensors[i], &o.arrays[i]));
    }
    const vxk_plan_info *plan = NULL;
    VXK_TRY(vxk_model_prepare(s->recipe.model, o.tensors, &plan));
    if (s->params.memory_limit && plan->memory.peak > s->params.memory_limit)
        return VXK_FAIL(VXK_ERROR_MEMORY, "the run needs %.2f MiB, over the memory limit of %.2f MiB",
                        (double)plan->memory.peak / 0x1p20, (double)s->params.memory_limit / 0x1p20);
    vxk_array *outputs = o.arrays + info->input_count;
    for (size_t i = 0; i < info->output_count; i++) {
        VXK_TRY(vxk_array_create(&plan->outputs[i], &outputs[i]));
        o.tensors[info->input_count + i] = outputs[i].tensor;
    }
    vxk_run_params params;
    VXK_TRY(vxk_segmenter_begin(s, plan, &params));
    VXK_TRY(vxk_model_run(s->recipe.model, o.tensors, o.tensors + info->input_count, &params));
    if (s->params.argmax) return take_argmax(s->host, &outputs[s->recipe.output].tensor, result);
    *result = outputs[s->recipe.output];
    outputs[s->recipe.output] = (vxk_array){0};
    return VXK_OK;
}

vxk_status vxk_segmenter_run_plain(vxk_segmenter *segmenter, const vxk_array *parts, size_t count,
                                   vxk_array *result) {
    const vxk_model_info *info = vxk_model_get_info(segmenter->recipe.model);
    VXK_TRY(check_options(&segmenter->params, info, count));
    int64_t total = (int64_t)(info->input_count + info->output_count);
    operands o = {vxk_calloc(total, sizeof *o.tensors), vxk_calloc(total, sizeof *o.arrays)};
    vxk_status status = o.tensors && o.arrays ? run(segmenter, parts, o, result) : VXK_ERROR_MEMORY;
    for (int64_t i = 0; o.arrays && i < total; i++) vxk_array_free(&o.arrays[i]);
    free(o.tensors);
    free(o.arrays);
    return status;
}
