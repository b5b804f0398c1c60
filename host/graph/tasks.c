// From placed nodes to the calls of a run.
#include "base/error.h"
#include "base/memory.h"
#include "graph/convolution.h"
#include "graph/plan.h"
#include "tensor/tensor.h"

// About as many flops as a device does in the time that it moves a byte.
enum { FLOPS_PER_BYTE = 32 };

typedef struct listing {
    vxk_plan *plan;
    const vxk_place *places;
    vxk_layout layout;
} listing;

static vxk_tensor *add_operand(const listing *l, const vxk_node *node) {
    vxk_plan *plan = l->plan;
    const vxk_place *place = &l->places[node->value];
    plan->operand_arguments[plan->operand_count] = node->argument;
    vxk_tensor *operand = &plan->operands[plan->operand_count++];
    *operand = place->host ? place->view : vxk_dense_like(&node->tensor);
    const vxk_block *block = place->host ? l->places[place->host->value].block : NULL;
    if (!block) return operand;
    const vxk_arena *arena = place->host->kind == VXK_NODE_CONSTANT ? &plan->constants : &plan->activations;
    operand->buffer = arena->buffers[block->buffer];
    operand->offset += block->offset;
    return operand;
}

static vxk_task *begin_task(const listing *l, vxk_node_kind kind, size_t input_count) {
    vxk_task *task = &l->plan->tasks[l->plan->info.layer_count];
    *task = (vxk_task){.kind = kind, .first = l->plan->operand_count, .input_count = input_count};
    return task;
}

static void end_task(const listing *l, const vxk_node *node, vxk_task *task) {
    vxk_plan *plan = l->plan;
    vxk_layer *layer = &plan->layers[plan->info.layer_count++];
    vxk_describe_layer(node, task, &plan->operands[task->first], layer);
    task->work = layer->flops + FLOPS_PER_BYTE * layer->bytes;
    plan->work += task->work;
    plan->info.flops += layer->flops;
}

static void add_task(const listing *l, const vxk_node *node) {
    vxk_task *task = begin_task(l, node->kind, node->input_count);
    task->op = node->op;
    for (size_t i = 0; i < node->input_count; i++) add_operand(l, node->inputs[i]);
    add_operand(l, node);
    if (node->convolution) {
        task->convolution = l->plan->convolutions[node->value];
        task->fusion = node->convolution->fusion;
        task->layout = l->layout;
        if (task->fusion.measures) add_operand(l, node->convolution->moments);
    }
    end_task(l, node, task);
}

// Copies the parts that were not written in place.
static void add_concat(const listing *l, const vxk_node *concat) {
    int64_t start = 0;
    for (size_t i = 0; i < concat->input_count; i++) {
        const vxk_node *input = concat->inputs[i];
        const vxk_place *whole = &l->places[concat->value], *place = &l->places[input->value];
        vxk_tensor part = vxk_concat_part(concat, &whole->view, input, &start);
        if (place->part_of == concat && place->view.offset == part.offset) continue;
        vxk_task *task = begin_task(l, VXK_NODE_COPY, 1);
        add_operand(l, input);
        vxk_tensor *y = add_operand(l, concat);
        part.buffer = y->buffer;
        part.offset += y->offset - whole->view.offset;
        *y = part;
        end_task(l, concat, task);
    }
}

vxk_status vxk_list_tasks(vxk_plan *plan, const vxk_graph *graph, const vxk_placement *placement,
                          vxk_layout layout) {
    int64_t most_tasks = 0, most_operands = 0;
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (!node->uses || node->kind < VXK_NODE_OPERATOR) continue;
        most_tasks += vxk_node_is(node, VXK_OPERATOR_CONCAT) ? (int64_t)node->input_count : 1;
        most_operands += 2 * (int64_t)node->input_count + 1;
    }
    plan->tasks = vxk_calloc(most_tasks, sizeof *plan->tasks);
    plan->info.layers = plan->layers = vxk_calloc(most_tasks, sizeof *plan->layers);
    plan->operands = vxk_calloc(most_operands, sizeof *plan->operands);
    plan->operand_arguments = vxk_calloc(most_operands, sizeof *plan->operand_arguments);
    if (!plan->tasks || !plan->layers || !plan->operands || !plan->operand_arguments) return VXK_ERROR_MEMORY;

    listing l = {plan, placement->places, layout};
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (!node->uses || vxk_is_measured_by_producer(node)) continue;
        if (vxk_node_is(node, VXK_OPERATOR_CONCAT) && node->argument < 0)
            add_concat(&l, node);
        else if (vxk_node_is_computed(node) || l.places[i].is_copied)
            add_task(&l, node);
    }
    return VXK_OK;
}
