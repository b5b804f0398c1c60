// Resolves names, drops the nodes that no output needs, and orders the rest.
#include "onnx/network.h"

#include "base/error.h"
#include "onnx/operator.h"
#include <stdlib.h>

const char *vxk_onnx_node_name(const VxkOnnx__Node *proto) {
    return *proto->name || !proto->n_output ? proto->name : proto->output[0];
}

static int compare_slots(const void *a, const void *b) {
    return strcmp(((const onnx_slot *)a)->name, ((const onnx_slot *)b)->name);
}

static onnx_slot *find_slot(const onnx_network *network, const char *name) {
    return bsearch(&(onnx_slot){.name = name}, network->slots, network->slot_count, sizeof(onnx_slot),
                   compare_slots);
}

static void define(onnx_network *network, onnx_slot slot) {
    if (*slot.name) network->slots[network->slot_count++] = slot;
}

static void sort_slots(onnx_network *network) {
    qsort(network->slots, network->slot_count, sizeof(onnx_slot), compare_slots);
}

// Old files list their initializers among the inputs too.
static vxk_status define_inputs(onnx_network *network, const VxkOnnx__Graph *graph) {
    for (size_t i = 0; i < graph->n_initializer; i++)
        define(network,
               (onnx_slot){.name = graph->initializer[i]->name, .initializer = graph->initializer[i]});
    sort_slots(network);
    for (size_t i = 0; i < graph->n_input; i++) {
        VXK_REQUIRE(*graph->input[i]->name, "input %zu has no name", i);
        if (!find_slot(network, graph->input[i]->name))
            network->input_ports[network->input_count++] = graph->input[i];
    }
    for (size_t i = 0; i < network->input_count; i++)
        define(network, (onnx_slot){.name = network->input_ports[i]->name});
    return VXK_OK;
}

static vxk_status define_slots(onnx_network *network, const VxkOnnx__Graph *graph, onnx_node *nodes) {
    size_t most = graph->n_initializer + graph->n_input;
    for (size_t i = 0; i < graph->n_node; i++) most += graph->node[i]->n_output;
    network->slots = vxk_onnx_allocate(&network->pool, most, sizeof(onnx_slot));
    VXK_TRY(network->pool.status);
    VXK_TRY(define_inputs(network, graph));
    for (size_t i = 0; i < graph->n_node; i++) {
        nodes[i].proto = graph->node[i];
        for (size_t j = 0; j < graph->node[i]->n_output; j++)
            define(network, (onnx_slot){.name = graph->node[i]->output[j], .producer = &nodes[i]});
    }
    sort_slots(network);
    for (size_t i = 1; i < network->slot_count; i++)
        VXK_REQUIRE(compare_slots(&network->slots[i - 1], &network->slots[i]),
                    "two tensors have the name '%s'", SHOWN(network->slots[i].name));
    return VXK_OK;
}

static vxk_status link_node(onnx_network *network, onnx_node *node) {
    const VxkOnnx__Node *proto = node->proto;
    node->kind = vxk_onnx_find_operator(proto);
    node->inputs = vxk_onnx_allocate(&network->pool, proto->n_input + proto->n_output, sizeof(onnx_slot *));
    VXK_TRY(network->pool.status);
    node->outputs = node->inputs + proto->n_input;
    for (size_t i = 0; i < proto->n_output; i++) node->outputs[i] = find_slot(network, proto->output[i]);
    for (size_t i = 0; i < proto->n_input; i++) {
        if (!*proto->input[i]) continue;
        node->inputs[i] = find_slot(network, proto->input[i]);
        VXK_REQUIRE(node->inputs[i], "node '%s' reads '%s', which is not defined",
                    SHOWN(vxk_onnx_node_name(proto)), SHOWN(proto->input[i]));
        node->inputs[i]->uses++;
    }
    return VXK_OK;
}

static vxk_status link_ports(onnx_network *network, const VxkOnnx__Graph *graph) {
    for (size_t i = 0; i < network->input_count; i++)
        network->inputs[i] = find_slot(network, network->input_ports[i]->name);
    network->output_count = graph->n_output;
    VXK_REQUIRE(graph->n_output, "it has no outputs");
    for (size_t i = 0; i < graph->n_output; i++) {
        network->outputs[i] = find_slot(network, graph->output[i]->name);
        VXK_REQUIRE(network->outputs[i], "its output '%s' is not defined", SHOWN(graph->output[i]->name));
        network->outputs[i]->uses++;
    }
    return VXK_OK;
}

// Links the nodes that the outputs need, and no others. `found` has room for all nodes.
static vxk_status link_needed(onnx_network *network, onnx_node **found) {
    size_t count = 0;
    onnx_slot **slots = network->outputs;
    size_t slot_count = network->output_count;
    for (size_t next = 0;; next++) {
        for (size_t i = 0; i < slot_count; i++) {
            onnx_node *node = slots[i] ? slots[i]->producer : NULL;
            if (!node || node->inputs) continue;
            VXK_TRY(link_node(network, node));
            found[count++] = node;
        }
        if (next == count) return VXK_OK;
        slots = found[next]->inputs;
        slot_count = found[next]->proto->n_input;
    }
}

typedef struct visit {
    size_t next_input;
    enum { UNSEEN = 0, WAITING, PLACED } state;
} visit;

// Depth first, without recursion. A file that is in order keeps its order, and so its need for memory.
static vxk_status place(onnx_network *network, onnx_node *nodes, visit *visits, onnx_node **stack,
                        onnx_node *root) {
    size_t depth = 0;
    stack[depth++] = root;
    while (depth) {
        onnx_node *node = stack[depth - 1];
        visit *at = &visits[node - nodes];
        at->state = WAITING;
        if (at->next_input == node->proto->n_input) {
            at->state = PLACED;
            network->nodes[network->node_count++] = stack[--depth];
            continue;
        }
        const onnx_slot *input = node->inputs[at->next_input++];
        if (!input || !input->producer) continue;
        const visit *earlier = &visits[input->producer - nodes];
        VXK_REQUIRE(earlier->state != WAITING, "its nodes form a cycle through '%s'", SHOWN(input->name));
        if (earlier->state == UNSEEN) stack[depth++] = input->producer;
    }
    return VXK_OK;
}

vxk_status vxk_onnx_link(onnx_network *network) {
    const VxkOnnx__Graph *graph = network->proto->graph;
    onnx_pool *pool = &network->pool;
    onnx_node *nodes = vxk_onnx_allocate(pool, graph->n_node, sizeof(onnx_node));
    onnx_node **pending = vxk_onnx_allocate(pool, graph->n_node, sizeof(onnx_node *));
    visit *visits = vxk_onnx_allocate(pool, graph->n_node, sizeof(visit));
    network->nodes = vxk_onnx_allocate(pool, graph->n_node, sizeof(onnx_node *));
    network->input_ports = vxk_onnx_allocate(pool, graph->n_input, sizeof(VxkOnnx__Port *));
    network->inputs = vxk_onnx_allocate(pool, graph->n_input, sizeof(onnx_slot *));
    network->outputs = vxk_onnx_allocate(pool, graph->n_output, sizeof(onnx_slot *));
    VXK_TRY(pool->status);
    VXK_TRY(define_slots(network, graph, nodes));
    VXK_TRY(link_ports(network, graph));
    VXK_TRY(link_needed(network, pending));
    for (size_t i = 0; i < graph->n_node; i++)
        if (nodes[i].inputs && visits[i].state == UNSEEN)
            VXK_TRY(place(network, nodes, visits, pending, &nodes[i]));
    return VXK_OK;
}
