#include "segment/network.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "tensor/element.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CHANNELS_LAST = 8, LEAST_DEPTH_FIRST = 16 };

static int64_t declared(const vxk_port *port, int axis) { return port->rank == 5 ? port->shape[axis] : -1; }

vxk_layout vxk_layout_of_model(const vxk_model_info *info) {
    if (!info || info->input_count == 0) return VXK_NCDHW;
    int64_t last = declared(info->inputs, 4);
    bool is_last = last > 0 && last <= MOST_CHANNELS_LAST;
    for (int axis = 1; axis < 4; axis++) {
        int64_t extent = declared(info->inputs, axis);
        is_last = is_last && (extent < 0 || extent >= (axis == 1 ? LEAST_DEPTH_FIRST : last + 1));
    }
    return is_last ? VXK_NDHWC : VXK_NCDHW;
}

void vxk_declared_extents(const vxk_recipe *recipe, int64_t extents[3]) {
    const vxk_port *port = vxk_model_get_info(recipe->model)->inputs;
    for (int axis = 0; axis < 3; axis++)
        extents[axis] = declared(port, vxk_depth_axis(recipe->layout) + axis);
}

// The scan's channels are dealt to the inputs in order.
static int64_t channels_of(const vxk_recipe *recipe, size_t input) {
    const vxk_model_info *info = vxk_model_get_info(recipe->model);
    int64_t count = declared(&info->inputs[input], vxk_channel_axis(recipe->layout));
    return count >= 0 ? count : vxk_max(recipe->channels / (int64_t)info->input_count, 1);
}

static vxk_status check_whole_numbers(const vxk_port *port, const vxk_scan *scan, const vxk_statistics *of) {
    const char *type = vxk_dtype_name(port->dtype);
    VXK_REQUIRE(!scan->normalization,
                "the model's input '%s' is %s, which cannot hold the fractions of --normalize", port->name,
                type);
    // The voxels pass through f32.
    bool fits = fmax(-of->min, of->max) < 0x1p24 && vxk_saturate(of->min, port->dtype) == (int64_t)of->min &&
                vxk_saturate(of->max, port->dtype) == (int64_t)of->max;
    VXK_REQUIRE(fits && !of->has_fractions && of->nonfinite_count == 0,
                "the model's input '%s' is %s, but the scan has %s from %g to %g", port->name, type,
                fits ? "other than whole numbers" : "values", of->min, of->max);
    return VXK_OK;
}

vxk_status vxk_check_inputs(const vxk_recipe *recipe, const vxk_scan *scan) {
    const vxk_model_info *info = vxk_model_get_info(recipe->model);
    int64_t wanted = 0, batch = declared(info->inputs, VXK_BATCH);
    for (size_t i = 0; i < info->input_count; i++) wanted += channels_of(recipe, i);
    const char *advice = scan->part_count > 1 ? "; with a folder as -o, each file is a scan of its own" : "";
    if (wanted > scan->channel_count) advice = "; give a file for each, or join them by commas";
    VXK_REQUIRE(wanted == scan->channel_count,
                "the model takes %" PRId64 " channel%s, but the scan of %s has %" PRId64 "%s", wanted,
                wanted == 1 ? "" : "s", VXK_TRIPLE(scan->extents), scan->channel_count, advice);
    VXK_REQUIRE(batch < 0 || batch == scan->batch,
                "the model takes a batch of %" PRId64 ", but the input has one of %" PRId64, batch,
                scan->batch);
    const vxk_channel *channel = scan->channels;
    for (int64_t entry = 0; entry < scan->batch; entry++)
        for (size_t i = 0; i < info->input_count; i++)
            for (int64_t c = 0; c < channels_of(recipe, i); c++, channel++)
                if (!vxk_is_float(info->inputs[i].dtype))
                    VXK_TRY(check_whole_numbers(&info->inputs[i], scan, &channel->statistics));
    return VXK_OK;
}

vxk_status vxk_label_params(int axis, int64_t classes, vxk_argmax_params *params) {
    VXK_REQUIRE(classes > 1, "--argmax chooses among channels, but the model's output has only one");
    vxk_dtype wide = classes <= UINT16_MAX + 1 ? VXK_U16 : VXK_S32;
    *params = (vxk_argmax_params){.axis = axis, .dtype = classes <= UINT8_MAX + 1 ? VXK_U8 : wide};
    return VXK_OK;
}

static vxk_status apply(vxk_graph *graph, const char *name, const vxk_operator *op, vxk_value *value) {
    vxk_value input = *value;
    return vxk_graph_add(graph, name, op, &input, 1, value);
}

static vxk_status convert(vxk_graph *graph, vxk_dtype dtype, vxk_value *value) {
    vxk_tensor like;
    VXK_TRY(vxk_graph_describe(graph, *value, &like));
    vxk_operator op = {VXK_OPERATOR_ELEMENTWISE, .elementwise = {.converts = true, .dtype = dtype}};
    return like.dtype == dtype ? VXK_OK : apply(graph, "convert", &op, value);
}

static vxk_status add_inputs(const vxk_recipe *recipe, const vxk_network *network, vxk_value *inputs) {
    static const vxk_operator to_last = {VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 2, 3, 4, 1}}};
    const vxk_model_info *info = vxk_model_get_info(recipe->model);
    int64_t first = 0;
    for (size_t i = 0; i < info->input_count; first += channels_of(recipe, i++)) {
        vxk_operator part = {VXK_OPERATOR_SLICE,
                             .slice = {1, {{VXK_CHANNELS, first, first + channels_of(recipe, i), 1}}}};
        inputs[i] = network->input;
        if (info->input_count > 1) VXK_TRY(apply(network->graph, "channels", &part, &inputs[i]));
        if (recipe->layout == VXK_NDHWC)
            VXK_TRY(apply(network->graph, "channels last", &to_last, &inputs[i]));
        VXK_TRY(convert(network->graph, info->inputs[i].dtype, &inputs[i]));
    }
    return VXK_OK;
}

static vxk_status add_model(const vxk_recipe *recipe, vxk_network *network) {
    const vxk_model_info *info = vxk_model_get_info(recipe->model);
    vxk_value *inputs = vxk_calloc((int64_t)(info->input_count + info->output_count), sizeof *inputs);
    if (!inputs) return VXK_ERROR_MEMORY;
    vxk_value *outputs = inputs + info->input_count;
    vxk_status status = add_inputs(recipe, network, inputs);
    if (status == VXK_OK) status = vxk_model_import(recipe->model, network->graph, inputs, outputs);
    network->output = outputs[recipe->output];
    free(inputs);
    return status;
}

// A model may squeeze its batch of one away. The input's extents then show that the output is a volume.
static vxk_status restore_batch(const vxk_recipe *recipe, vxk_network *network) {
    vxk_tensor y;
    VXK_TRY(vxk_graph_describe(network->graph, network->output, &y));
    const int64_t *extents = y.shape + (y.rank == 4 && recipe->layout == VXK_NCDHW);
    network->is_squeezed = recipe->batch == 1 && (y.rank == 3 || (y.rank == 4 && y.shape[0] != 1)) &&
                           vxk_same_extents(extents, vxk_extents(&network->x));
    vxk_operator add_axis = {VXK_OPERATOR_RESHAPE,
                             .shape = {y.rank + 1, {1, y.shape[0], y.shape[1], y.shape[2], y.shape[3]}}};
    return network->is_squeezed ? apply(network->graph, "batch", &add_axis, &network->output) : VXK_OK;
}

// Rank 4 is a volume without channels. A classifier's scores may come in a volume of one voxel.
static vxk_status shape_output(const vxk_recipe *recipe, vxk_network *network) {
    static const vxk_operator to_first = {VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 4, 1, 2, 3}}};
    static const int64_t one_voxel[3] = {1, 1, 1};
    vxk_tensor y;
    VXK_TRY(vxk_graph_describe(network->graph, network->output, &y));
    network->has_channels = y.rank != 4;
    network->is_volume =
        (y.rank == 4 || y.rank == 5) && y.shape[0] == recipe->batch &&
        (!vxk_same_extents(y.shape + (y.rank == 4 ? 1 : vxk_depth_axis(recipe->layout)), one_voxel) ||
         vxk_same_extents(vxk_extents(&network->x), one_voxel));
    if (y.rank == 5 && recipe->layout == VXK_NDHWC)
        return apply(network->graph, "channels first", &to_first, &network->output);
    vxk_operator add_axis = {VXK_OPERATOR_RESHAPE,
                             .shape = {5, {y.shape[0], 1, y.shape[1], y.shape[2], y.shape[3]}}};
    return network->is_volume && y.rank == 4 ? apply(network->graph, "channels", &add_axis, &network->output)
                                             : VXK_OK;
}

static vxk_status finish_output(const vxk_recipe *recipe, vxk_network *network) {
    vxk_tensor y;
    VXK_TRY(vxk_graph_describe(network->graph, network->output, &y));
    if (recipe->argmax ? y.dtype != VXK_F16 : recipe->widens && y.dtype == VXK_F16)
        VXK_TRY(convert(network->graph, VXK_F32, &network->output));
    if (!recipe->argmax) return VXK_OK;
    vxk_operator op = {.kind = VXK_OPERATOR_ARGMAX};
    int axis = y.rank > 1 ? VXK_CHANNELS : 0;
    VXK_TRY(vxk_label_params(axis, y.rank ? y.shape[axis] : 1, &op.argmax));
    op.argmax.keeps_axis = network->is_volume;
    network->has_channels = false;
    return apply(network->graph, "argmax", &op, &network->output);
}

vxk_status vxk_network_build(const vxk_recipe *recipe, const int64_t extents[3], vxk_network *network) {
    vxk_tensor x = vxk_volume_like(VXK_F32, recipe->batch, recipe->channels, extents);
    vxk_graph_destroy(network->graph);
    *network = (vxk_network){.x = x};
    VXK_TRY(vxk_graph_create(&network->graph));
    VXK_TRY(vxk_graph_input(network->graph, &x, &network->input));
    VXK_TRY(add_model(recipe, network));
    VXK_TRY(restore_batch(recipe, network));
    VXK_TRY(shape_output(recipe, network));
    VXK_TRY(finish_output(recipe, network));
    vxk_tensor y;
    VXK_TRY(vxk_graph_describe(network->graph, network->output, &y));
    network->y = (vxk_tensor){.dtype = y.dtype, .rank = y.rank};
    for (int i = 0; i < y.rank; i++) network->y.shape[i] = y.shape[i];
    return VXK_OK;
}
