#include "model.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_ports(const char *title, const vxk_port *ports, size_t count) {
    for (const vxk_port *port = ports; port < ports + count; port++) {
        printf("%s: %s, %s [", title, port->name, vxk_dtype_name(port->dtype));
        for (int i = 0; i < port->rank; i++) {
            if (i > 0) printf(", ");
            if (port->shape[i] >= 0)
                printf("%" PRId64, port->shape[i]);
            else
                printf("%s", *port->axis_names[i] ? port->axis_names[i] : "?");
        }
        printf("%s]\n", port->rank < 0 ? "..." : "");
    }
}

static void print_contents(const vxk_model_info *info) {
    printf("producer: %s\nopset: %d\n", *info->producer ? info->producer : "unknown", info->opset);
    print_ports("input", info->inputs, info->input_count);
    print_ports("output", info->outputs, info->output_count);
    printf("weights: %.2f MiB\noperators:", (double)info->weight_bytes / MIB);
    for (size_t i = 0; i < info->operator_count; i++)
        printf("%s %s %zu", i ? "," : "", info->operators[i].name, info->operators[i].count);
    printf("\nunsupported:%s\n", info->unsupported_count ? "" : " none");
    for (size_t i = 0; i < info->unsupported_count; i++) printf("  %s\n", info->unsupported[i]);
}

static void print_shapes(const vxk_tensor *tensors, size_t count) {
    for (size_t i = 0; i < count; i++) {
        printf("%s", i ? ", " : "");
        cli_print_extents(tensors[i].shape, tensors[i].rank);
    }
}

static void print_cost(const vxk_plan_info *plan) {
    const vxk_plan_memory *m = &plan->memory;
    printf("from ");
    print_shapes(plan->inputs, plan->input_count);
    printf(" to ");
    print_shapes(plan->outputs, plan->output_count);
    printf(":\n  work: %.4g GFLOPs in %zu layers\n", plan->flops / 1e9, plan->layer_count);
    printf(
        "  peak memory: %.1f MiB (weights %.1f, activations %.1f, workspace %.1f, inputs and outputs %.1f)\n",
        (double)m->peak / MIB, (double)m->weights / MIB, (double)m->activations / MIB,
        (double)m->workspace / MIB, (double)m->arguments / MIB);
}

static void print_reach(const vxk_graph *graph, vxk_value input, vxk_value output) {
    vxk_reach reach;
    if (vxk_graph_reach(graph, input, output, &reach) != VXK_OK) {
        printf("  tiles: no, since %s\n", vxk_last_error());
        return;
    }
    printf("  tiles: yes, with a halo of ");
    for (int i = 0; i < 3; i++)
        printf("%s%" PRId64, i ? "x" : "",
               reach.axes[i].before > reach.axes[i].after ? reach.axes[i].before : reach.axes[i].after);
    printf(" voxels\n");
}

// The reach follows the last three axes, so such a model is added again between two transposes.
static vxk_status wrap_channels_last(const vxk_model *model, const vxk_tensor *x, vxk_graph *graph,
                                     vxk_value *input, vxk_value *outputs) {
    static const vxk_operator to_first = {VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 4, 1, 2, 3}}},
                              to_last = {VXK_OPERATOR_TRANSPOSE, .transpose = {5, {0, 2, 3, 4, 1}}};
    vxk_tensor like;
    vxk_value turned = 0;
    vxk_status status = vxk_transpose_view(&to_first.transpose, x, &like);
    if (status == VXK_OK) status = vxk_graph_input(graph, &like, input);
    if (status == VXK_OK) status = vxk_graph_add(graph, NULL, &to_last, input, 1, &turned);
    if (status == VXK_OK) status = vxk_model_import(model, graph, &turned, outputs);
    if (status == VXK_OK) status = vxk_graph_describe(graph, *outputs, &like);
    if (status != VXK_OK || like.rank != 5) return status;
    return vxk_graph_add(graph, NULL, &to_first, outputs, 1, outputs);
}

// `values` has room for the inputs and the outputs.
static vxk_status estimate(const vxk_model *model, const vxk_tensor *inputs, vxk_graph *graph,
                           vxk_value *values) {
    const vxk_model_info *info = vxk_model_get_info(model);
    vxk_value *outputs = values + info->input_count;
    vxk_plan *plan = NULL;
    vxk_status status = VXK_OK;
    for (size_t i = 0; i < info->input_count && status == VXK_OK; i++)
        status = vxk_graph_input(graph, &inputs[i], &values[i]);
    if (status == VXK_OK) status = vxk_model_import(model, graph, values, outputs);
    if (status == VXK_OK)
        status = vxk_plan_estimate(vxk_model_get_device(model), graph, outputs, info->output_count,
                                   &vxk_model_get_params(model)->plan, &plan);
    if (status != VXK_OK) return status;
    print_cost(vxk_plan_get_info(plan));
    vxk_plan_destroy(plan);
    if (info->input_count != 1 || inputs->rank != 5) return VXK_OK;
    if (vxk_layout_of_model(info) == VXK_NDHWC)
        status = wrap_channels_last(model, inputs, graph, values, outputs);
    if (status == VXK_OK) print_reach(graph, *values, *outputs);
    return status;
}

// A size that was only assumed may be one that the model refuses.
static int report_cost(const cli_arguments *arguments, const vxk_model *model, const vxk_tensor *inputs) {
    const vxk_model_info *info = vxk_model_get_info(model);
    vxk_value *values = calloc(info->input_count + info->output_count + 1, sizeof *values);
    if (!values) return cli_fail("out of memory");
    printf("\n");
    cli_print_device(vxk_model_get_device(model));
    vxk_graph *graph = NULL;
    vxk_status status = vxk_graph_create(&graph);
    if (status == VXK_OK) status = estimate(model, inputs, graph, values);
    int result = 0;
    if (status == VXK_ERROR_ARGUMENT && !cli_value(arguments, "shape"))
        printf("work and peak memory: not known without --shape (%s)\n", vxk_last_error());
    else
        result = cli_check(status);
    vxk_graph_destroy(graph);
    free(values);
    return result;
}

static int inspect(vxk_device *device, const cli_arguments *arguments, void *context) {
    (void)context;
    vxk_model *model = NULL;
    vxk_tensor *inputs = NULL;
    TRY(cli_load_model(device, arguments, arguments->operands[0], true, &model));
    int result = cli_model_inputs(arguments, model, &inputs);
    if (result == 0) print_contents(vxk_model_get_info(model));
    if (result == 0 && vxk_model_get_info(model)->unsupported_count == 0)
        result = report_cost(arguments, model, inputs);
    free(inputs);
    vxk_model_destroy(model);
    return result;
}

static int run(const cli_arguments *arguments) {
    if (arguments->operand_count != 1) return cli_usage(arguments, "name one ONNX file");
    return cli_with_device(arguments, inspect, NULL);
}

const cli_command inspect_command = {
    .name = "inspect",
    .operands = "MODEL.onnx",
    .summary = "Show a model's inputs and operators, what is unsupported, its FLOPs and its peak memory",
    .options = {DEVICE_OPTION, SHAPE_OPTION, PRECISION_OPTION},
    .examples = "  voxkern inspect unet.onnx\n"
                "  voxkern inspect unet.onnx --shape 160x192x160 --precision f16\n",
    .run = run,
};
