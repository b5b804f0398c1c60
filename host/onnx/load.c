// A model's life from its file to its end.
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "onnx/info.h"
#include "onnx/model.h"
#include "onnx/operators/quantized.h"
#include <stdlib.h>
#include <unistd.h>

// A node that is wrong for the declared shapes joins the refusals, so that the model can still be inspected.
static vxk_status check_shapes(vxk_model *model) {
    const onnx_node *blamed = NULL;
    vxk_status status = vxk_onnx_check_declared(model, &blamed);
    if (!blamed || status == VXK_ERROR_MEMORY) return status;
    VXK_TRY(vxk_onnx_refuse_node(&model->network, &model->refusals, blamed, vxk_last_error()));
    if (model->params.keeps_unsupported) return VXK_OK;
    return VXK_FAIL(status, "%s", model->refusals.sentences[0]);
}

static vxk_status analyze(vxk_model *model) {
    onnx_network *network = &model->network;
    VXK_TRY(vxk_onnx_link(network));
    VXK_TRY(vxk_onnx_summarize(network, &model->info));
    vxk_onnx_trace_constants(network);
    vxk_onnx_defer_quantized_convs(network);
    model->baked = vxk_onnx_allocate(&network->pool, network->input_count, sizeof *model->baked);
    VXK_TRY(vxk_onnx_find_refusals(network, &model->refusals));
    if (!model->refusals.count) VXK_TRY(check_shapes(model));
    model->info.unsupported_count = model->refusals.count;
    model->info.unsupported = model->refusals.sentences;
    return model->params.keeps_unsupported ? VXK_OK : vxk_onnx_report_refusals(&model->refusals);
}

static vxk_status create(vxk_device *device, const vxk_model_params *params, vxk_model **model) {
    VXK_REQUIRE(model, "model is NULL");
    *model = NULL;
    VXK_REQUIRE(device, "device is NULL");
    vxk_buffer *anchor = NULL;
    VXK_TRY(vxk_buffer_create(device, 0, &anchor));
    *model = vxk_calloc(1, sizeof **model);
    if (!*model) {
        vxk_buffer_destroy(anchor);
        return VXK_ERROR_MEMORY;
    }
    (*model)->device = device;
    (*model)->anchor = anchor;
    if (params) (*model)->params = *params;
    (*model)->process = getpid();
    pthread_mutex_init(&(*model)->lock, NULL);
    return VXK_OK;
}

// What would be a wrong argument of a call is here a fault of the file's.
static vxk_status finish(vxk_status status, const char *subject, vxk_model **model) {
    if (status == VXK_OK) status = analyze(*model);
    if (status == VXK_OK) return VXK_OK;
    vxk_model_destroy(*model);
    *model = NULL;
    return vxk_blame(subject, status == VXK_ERROR_ARGUMENT ? VXK_ERROR_FILE : status);
}

vxk_status vxk_model_load(vxk_device *device, const char *path, const vxk_model_params *params,
                          vxk_model **model) {
    if (model) *model = NULL;
    VXK_REQUIRE(path, "path is NULL");
    VXK_TRY(create(device, params, model));
    void *bytes = NULL;
    size_t size = 0;
    vxk_status status = vxk_onnx_read_file(path, &bytes, &size);
    if (status == VXK_OK) status = vxk_onnx_parse(bytes, size, path, &(*model)->network);
    free(bytes);
    return finish(status, path, model);
}

vxk_status vxk_model_parse(vxk_device *device, const void *bytes, size_t size, const vxk_model_params *params,
                           vxk_model **model) {
    if (model) *model = NULL;
    VXK_REQUIRE(bytes || !size, "bytes is NULL");
    VXK_TRY(create(device, params, model));
    return finish(vxk_onnx_parse(bytes, size, NULL, &(*model)->network), "model", model);
}

vxk_status vxk_model_serialize(const vxk_model *model, void *bytes, size_t capacity, size_t *size) {
    VXK_REQUIRE(model && size, "%s is NULL", model ? "size" : "model");
    *size = vxk_onnx__model__get_packed_size(model->network.proto);
    if (*size > ONNX_MAX_FILE_BYTES)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "the model has %zu bytes, and an ONNX file is under 2 GiB",
                        *size);
    if (bytes && capacity >= *size) vxk_onnx__model__pack(model->network.proto, bytes);
    return VXK_OK;
}

void vxk_model_destroy(vxk_model *model) {
    if (!model) return;
    vxk_onnx_lock(model);
    vxk_onnx_drop_plan(model);
    pthread_mutex_unlock(&model->lock);
    vxk_onnx_free_pool(&model->network.pool);
    vxk_buffer_destroy(model->anchor);
    pthread_mutex_destroy(&model->lock);
    free(model);
}

const vxk_model_info *vxk_model_get_info(const vxk_model *model) { return model ? &model->info : NULL; }

const vxk_model_params *vxk_model_get_params(const vxk_model *model) { return model ? &model->params : NULL; }

vxk_device *vxk_model_get_device(const vxk_model *model) { return model ? model->device : NULL; }
