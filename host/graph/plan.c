// Making a plan: lower, fuse, prepare the convolutions, place the values, allocate, list the tasks.
#include "graph/plan.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/device.h"
#include "graph/convolution.h"
#include "graph/passes.h"
#include "ops/norm/moments.h"
#include "tensor/tensor.h"
#include <inttypes.h>
#include <stdlib.h>

typedef struct planning {
    vxk_plan *plan;
    vxk_plan_params params;
    vxk_graph *graph; // the lowered one
    vxk_layout layout;
    vxk_placement placement;
} planning;

void vxk_plan_destroy(vxk_plan *plan) {
    if (!plan) return;
    for (size_t i = 0; i < plan->value_count; i++) vxk_conv3d_destroy(plan->convolutions[i]);
    vxk_arena_free(&plan->activations);
    vxk_arena_free(&plan->constants);
    free(plan->convolutions);
    free(plan->operand_arguments);
    free(plan->operands);
    free(plan->tasks);
    free(plan->layers);
    free(plan->arguments);
    vxk_device_destroy(plan->device);
    free(plan);
}

const vxk_plan_info *vxk_plan_get_info(const vxk_plan *plan) { return plan ? &plan->info : NULL; }

static vxk_status list_arguments(vxk_plan *plan, const vxk_graph *graph, size_t output_count) {
    vxk_plan_info *info = &plan->info;
    info->input_count = (size_t)graph->input_count;
    info->output_count = output_count;
    plan->arguments = vxk_calloc((int64_t)(info->input_count + output_count), sizeof *plan->arguments);
    if (!plan->arguments) return VXK_ERROR_MEMORY;
    info->inputs = plan->arguments;
    info->outputs = plan->arguments + info->input_count;
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (node->argument < 0) continue;
        plan->arguments[node->argument] = node->tensor;
        uint64_t size = vxk_dense_bytes(&node->tensor);
        info->memory.arguments += size;
        if (size > info->largest_tensor) info->largest_tensor = size;
    }
    return VXK_OK;
}

static vxk_status create_convolution(planning *p, const vxk_node *node) {
    vxk_plan *plan = p->plan;
    vxk_conv3d_op **op = &plan->convolutions[node->value];
    VXK_TRY(vxk_convolution_create(plan->device, node, p->layout, !plan->runs, op));
    const vxk_conv3d_info *info = vxk_conv3d_get_info(*op);
    plan->info.memory.weights += info->weights;
    if (info->workspace > plan->info.memory.workspace) plan->info.memory.workspace = info->workspace;
    return VXK_OK;
}

// The kernel that measures moments decides their shape.
static vxk_status choose_kernels(planning *p) {
    vxk_plan *plan = p->plan;
    plan->convolutions = vxk_calloc((int64_t)p->graph->count, sizeof(vxk_conv3d_op *));
    if (!plan->convolutions) return VXK_ERROR_MEMORY;
    plan->value_count = p->graph->count;
    for (size_t i = 0; i < p->graph->count; i++) {
        vxk_node *node = p->graph->nodes[i];
        if (!node->uses) continue;
        if (node->convolution) {
            vxk_status status = create_convolution(p, node);
            VXK_TRY(node->name[0] ? vxk_blame(node->name, status) : status);
        }
        if (node->kind != VXK_NODE_MOMENTS) continue;
        const vxk_node *x = node->inputs[0];
        node->tensor.shape[1] = vxk_is_measured_by_producer(node)
                                    ? vxk_conv3d_moment_parts(plan->convolutions[x->value])
                                    : vxk_moment_parts(plan->device, node->op.norm.layout, &x->tensor);
    }
    return VXK_OK;
}

static vxk_status fit_blocks(vxk_plan *plan, vxk_block *blocks, size_t count, vxk_arena *arena) {
    uint64_t *largest = &plan->info.largest_tensor, limit = plan->device->info.max_allocation;
    for (size_t i = 0; i < count; i++) *largest = (uint64_t)vxk_max((int64_t)*largest, blocks[i].size);
    return vxk_arena_fit(blocks, count, plan->runs || *largest <= limit ? limit : UINT64_MAX, arena);
}

static vxk_status fit_memory(planning *p) {
    vxk_plan *plan = p->plan;
    vxk_placement *placement = &p->placement;
    VXK_TRY(vxk_place_values(p->graph, p->layout, !p->params.unfused, placement));
    VXK_TRY(fit_blocks(plan, placement->activations, placement->activation_count, &plan->activations));
    VXK_TRY(fit_blocks(plan, placement->constants, placement->constant_count, &plan->constants));
    vxk_plan_memory *memory = &plan->info.memory;
    memory->activations = vxk_arena_size(&plan->activations);
    memory->weights += vxk_arena_size(&plan->constants);
    memory->peak = memory->weights + memory->activations + memory->workspace + memory->arguments;
    return VXK_OK;
}

static vxk_status check_memory(uint64_t needed, uint64_t limit, const char *what) {
    if (needed <= limit) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_MEMORY,
                    "the network needs %" PRIu64 " MiB (%" PRIu64 " bytes), but %s is %" PRIu64
                    " MiB (%" PRIu64 " bytes)",
                    ((needed - 1) >> 20) + 1, needed, what, limit >> 20, limit);
}

static vxk_status allocate(planning *p) {
    vxk_plan *plan = p->plan;
    const vxk_plan_memory *memory = &plan->info.memory;
    VXK_TRY(check_memory(memory->peak - memory->arguments, plan->device->info.memory, "the device's memory"));
    VXK_TRY(vxk_arena_allocate(plan->device, &plan->activations));
    VXK_TRY(vxk_arena_allocate(plan->device, &plan->constants));
    for (size_t i = 0; i < p->graph->count; i++) {
        const vxk_place *place = &p->placement.places[i];
        if (p->graph->nodes[i]->kind != VXK_NODE_CONSTANT || !place->block) continue;
        vxk_tensor copy = place->view;
        copy.buffer = plan->constants.buffers[place->block->buffer];
        copy.offset = place->block->offset;
        VXK_TRY(vxk_copy(plan->device, &p->graph->nodes[i]->tensor, &copy));
    }
    return VXK_OK;
}

static vxk_status build(planning *p, const vxk_graph *graph, const vxk_value *outputs, size_t output_count) {
    VXK_TRY(vxk_graph_create(&p->graph));
    VXK_TRY(vxk_lower(graph, outputs, output_count, p->params.precision, p->graph));
    vxk_count_uses(p->graph);
    if (!p->params.unfused) vxk_fuse(p->plan->device, p->graph);
    p->layout = vxk_choose_layout(p->graph);
    VXK_TRY(list_arguments(p->plan, p->graph, output_count));
    VXK_TRY(choose_kernels(p));
    VXK_TRY(fit_memory(p));
    if (p->plan->runs) VXK_TRY(allocate(p));
    return vxk_list_tasks(p->plan, p->graph, &p->placement, p->layout);
}

static vxk_status make_plan(vxk_device *device, const vxk_graph *graph, const vxk_value *outputs,
                            size_t output_count, const vxk_plan_params *params, bool runs, vxk_plan **plan) {
    VXK_REQUIRE(plan, "the place for the plan is NULL");
    *plan = NULL;
    VXK_TRY(vxk_device_check(device));
    VXK_REQUIRE(graph, "the graph is NULL");
    VXK_REQUIRE(outputs && output_count > 0, "a plan needs at least one output");
    planning p = {.params = params ? *params : (vxk_plan_params){0}};
    VXK_REQUIRE((unsigned)p.params.precision <= VXK_PRECISION_F16, "unknown precision %d",
                (int)p.params.precision);
    p.plan = vxk_calloc(1, sizeof *p.plan);
    if (!p.plan) return VXK_ERROR_MEMORY;
    vxk_device_retain(device);
    p.plan->device = device;
    p.plan->runs = runs;
    vxk_status status = build(&p, graph, outputs, output_count);
    vxk_placement_free(&p.placement);
    vxk_graph_destroy(p.graph);
    if (status == VXK_OK)
        *plan = p.plan;
    else
        vxk_plan_destroy(p.plan);
    return status;
}

vxk_status vxk_plan_estimate(vxk_device *device, const vxk_graph *graph, const vxk_value *outputs,
                             size_t output_count, const vxk_plan_params *params, vxk_plan **plan) {
    return make_plan(device, graph, outputs, output_count, params, false, plan);
}

vxk_status vxk_plan_create(vxk_device *device, const vxk_graph *graph, const vxk_value *outputs,
                           size_t output_count, const vxk_plan_params *params, vxk_plan **plan) {
    if (params && params->memory_limit) {
        VXK_TRY(vxk_plan_estimate(device, graph, outputs, output_count, params, plan));
        uint64_t peak = (*plan)->info.memory.peak;
        vxk_plan_destroy(*plan);
        *plan = NULL;
        VXK_TRY(check_memory(peak, params->memory_limit, "the memory limit"));
    }
    return make_plan(device, graph, outputs, output_count, params, true, plan);
}
