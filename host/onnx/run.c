// Makes a graph and a plan for the caller's inputs, and keeps the plan for as long as they fit it.
#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"
#include "onnx/import.h"
#include "onnx/model.h"
#include "onnx/operator.h"
#include <inttypes.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_baked(const vxk_model *model, size_t input) { return model->network.inputs[input]->baked; }

static vxk_status refuse_input(const vxk_port *port, const vxk_tensor *given) {
    char declared[1024] = "";
    for (int i = 0; i < port->rank; i++) {
        const char *name = *port->axis_names[i] ? port->axis_names[i] : "?";
        vxk_append(declared, sizeof declared, i ? ", " : " [");
        if (port->shape[i] < 0)
            vxk_append(declared, sizeof declared, "%s", SHOWN(name));
        else
            vxk_append(declared, sizeof declared, "%" PRId64, port->shape[i]);
    }
    if (port->rank >= 0) vxk_append(declared, sizeof declared, port->rank ? "]" : " []");
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "input '%s' is %s, and the model takes %s%s", SHOWN(port->name),
                    TENSOR_TEXT(given), vxk_dtype_name(port->dtype), declared);
}

static vxk_status check_input(const vxk_port *port, const vxk_tensor *given, bool checks_extents) {
    size_t bytes = 0;
    if (vxk_tensor_bytes(given, &bytes) != VXK_OK || vxk_onnx_check_size(given) != VXK_OK)
        return VXK_FAIL(VXK_ERROR_ARGUMENT, "input '%s': %s", SHOWN(port->name), vxk_last_error());
    bool fits = given->dtype == port->dtype && (port->rank < 0 || given->rank == port->rank);
    for (int i = 0; fits && checks_extents && i < port->rank; i++)
        fits = port->shape[i] < 0 || port->shape[i] == given->shape[i];
    return fits ? VXK_OK : refuse_input(port, given);
}

static vxk_status check_usable(const vxk_model *model, const void *inputs) {
    VXK_REQUIRE(model, "model is NULL");
    VXK_REQUIRE(inputs || !model->info.input_count, "inputs is NULL");
    return vxk_onnx_report_refusals(&model->refusals);
}

static vxk_status check_inputs(const vxk_model *model, const vxk_tensor *inputs) {
    VXK_TRY(check_usable(model, inputs));
    for (size_t i = 0; i < model->info.input_count; i++) {
        const vxk_port *port = &model->info.inputs[i];
        VXK_TRY(check_input(port, &inputs[i], true));
        VXK_REQUIRE(!is_baked(model, i) || inputs[i].data || !vxk_element_count(&inputs[i]),
                    "input '%s' decides shapes or serves as weights, so it must be in host memory",
                    SHOWN(port->name));
    }
    return VXK_OK;
}

static vxk_status blame_node(const onnx_node *node, vxk_status status) {
    if (!node) return status;
    return VXK_FAIL(status, "%s '%s': %s", node->kind->name, SHOWN(vxk_onnx_node_name(node->proto)),
                    vxk_last_error());
}

typedef struct built_graph {
    vxk_graph *graph;
    vxk_value *inputs, *outputs;
    const onnx_node *blamed;
} built_graph;

// A baked input is an input of the graph too, though unused, so that a plan takes the same tensors as its
// model.
static vxk_status build(const vxk_model *model, const vxk_tensor *inputs, built_graph *built) {
    size_t count = model->info.input_count;
    built->inputs = vxk_calloc((int64_t)count + (int64_t)model->info.output_count, sizeof(vxk_value));
    if (!built->inputs) return VXK_ERROR_MEMORY;
    built->outputs = built->inputs + count;
    VXK_TRY(vxk_graph_create(&built->graph));
    for (size_t i = 0; i < count; i++) {
        VXK_TRY(vxk_graph_input(built->graph, &inputs[i], &built->inputs[i]));
        if (is_baked(model, i)) VXK_TRY(vxk_graph_borrow(built->graph, &inputs[i], &built->inputs[i]));
    }
    return vxk_onnx_import(&model->network, built->graph, built->inputs, built->outputs, &built->blamed);
}

static void free_built(built_graph *built) {
    vxk_graph_destroy(built->graph);
    free(built->inputs);
}

static bool is_declared(const vxk_model *model, size_t input) {
    const vxk_port *port = &model->info.inputs[input];
    bool declared = port->rank >= 0 && !is_baked(model, input);
    for (int i = 0; i < port->rank; i++) declared &= port->shape[i] >= 0;
    return declared;
}

vxk_status vxk_onnx_check_declared(vxk_model *model, const onnx_node **blamed) {
    size_t count = model->info.input_count;
    for (size_t i = 0; i < count; i++)
        if (!is_declared(model, i)) return VXK_OK;
    vxk_tensor *inputs = vxk_calloc((int64_t)count, sizeof *inputs);
    if (!inputs) return VXK_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const vxk_port *port = &model->info.inputs[i];
        inputs[i] = (vxk_tensor){.dtype = port->dtype, .rank = port->rank};
        memcpy(inputs[i].shape, port->shape, (size_t)port->rank * sizeof *port->shape);
    }
    built_graph built = {0};
    vxk_status status = build(model, inputs, &built);
    *blamed = built.blamed;
    free_built(&built);
    free(inputs);
    return status;
}

// The caller frees `copy`, after a failure too.
static vxk_status copy_dense(const vxk_model *model, const vxk_tensor *input, void **copy) {
    vxk_tensor dense = vxk_dense_like(input);
    dense.data = *copy = vxk_calloc((int64_t)vxk_dense_bytes(input), 1);
    return *copy ? vxk_copy(model->device, input, &dense) : VXK_ERROR_MEMORY;
}

static vxk_status compare_baked(const vxk_model *model, const vxk_tensor *input, const void *kept,
                                bool *same) {
    size_t bytes = vxk_dense_bytes(input);
    vxk_tensor flat;
    if (!bytes) return VXK_OK;
    if (vxk_reshape_view(&(vxk_shape){1, {-1}}, input, &flat) == VXK_OK &&
        (flat.strides[0] == 1 || flat.shape[0] == 1)) {
        *same = !memcmp((const char *)flat.data + flat.offset, kept, bytes);
        return VXK_OK;
    }
    void *copy = NULL;
    vxk_status status = copy_dense(model, input, &copy);
    *same = status == VXK_OK && !memcmp(copy, kept, bytes);
    free(copy);
    return status;
}

static vxk_status check_fit(const vxk_model *model, const vxk_tensor *inputs, bool *fits) {
    *fits = model->plan;
    for (size_t i = 0; *fits && i < model->info.input_count; i++) {
        *fits = vxk_same_shape(&inputs[i], &vxk_plan_get_info(model->plan)->inputs[i]);
        if (*fits && is_baked(model, i)) VXK_TRY(compare_baked(model, &inputs[i], model->baked[i], fits));
    }
    return VXK_OK;
}

// After fork(), the thread that held the lock is gone, and the plan that it may have been changing is given
// up.
static void take_over(vxk_model *model) {
    if (pthread_mutex_trylock(&model->lock) == 0) {
        pthread_mutex_unlock(&model->lock);
        return;
    }
    pthread_mutex_init(&model->lock, NULL);
    model->plan = NULL;
    memset(model->baked, 0, model->info.input_count * sizeof *model->baked);
}

void vxk_onnx_lock(vxk_model *model) {
    // A negative number says that a thread of that process is taking over.
    for (pid_t self = getpid(), seen; (seen = model->process) != self; sched_yield()) {
        if (seen == -self || !atomic_compare_exchange_strong(&model->process, &seen, -self)) continue;
        take_over(model);
        model->process = self;
    }
    pthread_mutex_lock(&model->lock);
}

void vxk_onnx_drop_plan(vxk_model *model) {
    vxk_plan_destroy(model->plan);
    model->plan = NULL;
    for (size_t i = 0; model->baked && i < model->network.input_count; i++) {
        free(model->baked[i]);
        model->baked[i] = NULL;
    }
}

static vxk_status replace_plan(vxk_model *model, const vxk_tensor *inputs, const built_graph *built) {
    vxk_onnx_drop_plan(model);
    for (size_t i = 0; i < model->info.input_count; i++)
        if (is_baked(model, i)) VXK_TRY(copy_dense(model, &inputs[i], &model->baked[i]));
    return vxk_plan_create(model->device, built->graph, built->outputs, model->info.output_count,
                           &model->params.plan, &model->plan);
}

// Inputs that the network cannot take leave the old plan in place.
static vxk_status prepare(vxk_model *model, const vxk_tensor *inputs) {
    bool fits = false;
    VXK_TRY(check_fit(model, inputs, &fits));
    if (fits) return VXK_OK;
    built_graph built = {0};
    vxk_status status = build(model, inputs, &built);
    status = status == VXK_OK ? replace_plan(model, inputs, &built) : blame_node(built.blamed, status);
    free_built(&built);
    return status;
}

static vxk_status describe_outputs(const vxk_model *model, const vxk_tensor *inputs, vxk_tensor *outputs) {
    bool fits = false;
    built_graph built = {0};
    VXK_TRY(check_fit(model, inputs, &fits));
    vxk_status status = fits ? VXK_OK : build(model, inputs, &built);
    for (size_t i = 0; status == VXK_OK && i < model->info.output_count; i++) {
        vxk_tensor y = {0};
        if (fits)
            y = vxk_plan_get_info(model->plan)->outputs[i];
        else
            status = vxk_graph_describe(built.graph, built.outputs[i], &y);
        outputs[i] = vxk_dense_like(&y);
    }
    free_built(&built);
    return blame_node(built.blamed, status);
}

vxk_status vxk_model_outputs(vxk_model *model, const vxk_tensor *inputs, vxk_tensor *outputs) {
    VXK_TRY(check_inputs(model, inputs));
    VXK_REQUIRE(outputs, "outputs is NULL");
    vxk_onnx_lock(model);
    vxk_status status = describe_outputs(model, inputs, outputs);
    pthread_mutex_unlock(&model->lock);
    return status;
}

vxk_status vxk_model_prepare(vxk_model *model, const vxk_tensor *inputs, const vxk_plan_info **info) {
    VXK_TRY(check_inputs(model, inputs));
    vxk_onnx_lock(model);
    vxk_status status = prepare(model, inputs);
    if (info) *info = status == VXK_OK ? vxk_plan_get_info(model->plan) : NULL;
    pthread_mutex_unlock(&model->lock);
    return status;
}

vxk_status vxk_model_run(vxk_model *model, const vxk_tensor *inputs, const vxk_tensor *outputs,
                         const vxk_run_params *params) {
    VXK_TRY(check_inputs(model, inputs));
    vxk_onnx_lock(model);
    vxk_status status = prepare(model, inputs);
    if (status == VXK_OK) status = vxk_plan_run(model->plan, inputs, outputs, params);
    pthread_mutex_unlock(&model->lock);
    return status;
}

vxk_status vxk_model_import(const vxk_model *model, vxk_graph *graph, const vxk_value *inputs,
                            vxk_value *outputs) {
    VXK_TRY(check_usable(model, inputs));
    VXK_REQUIRE(graph && outputs, "%s is NULL", graph ? "outputs" : "graph");
    for (size_t i = 0; i < model->info.input_count; i++) {
        vxk_tensor given;
        VXK_TRY(vxk_graph_describe(graph, inputs[i], &given));
        VXK_TRY(check_input(&model->info.inputs[i], &given, false));
    }
    const onnx_node *blamed = NULL;
    vxk_status status = vxk_onnx_import(&model->network, graph, inputs, outputs, &blamed);
    return blame_node(blamed, status);
}
