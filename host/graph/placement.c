#include "graph/placement.h"

#include "base/error.h"
#include "base/memory.h"
#include "graph/convolution.h"
#include "tensor/tensor.h"
#include <stdlib.h>

// Kernels hold voxels in their lanes up to about this many channels, and then want the channels in planes.
enum { MAX_PLANAR_CHANNELS = 8 };

vxk_layout vxk_choose_layout(const vxk_graph *graph) {
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (node->convolution &&
            (node->convolution->channels > MAX_PLANAR_CHANNELS || node->op.conv3d.layout == VXK_NDHWC))
            return VXK_NDHWC;
    }
    return VXK_NCDHW;
}

static bool lies_channels_last(const vxk_place *places, const vxk_node *node, vxk_layout layout) {
    if (node->convolution) return layout == VXK_NDHWC && node->op.conv3d.layout == VXK_NCDHW;
    if (node->kind != VXK_NODE_OPERATOR || node->tensor.rank < 3 || node->op.kind == VXK_OPERATOR_MATMUL ||
        node->op.kind == VXK_OPERATOR_TRANSPOSE)
        return false;
    for (size_t i = 0; i < node->input_count; i++) {
        const vxk_tensor *x = &node->inputs[i]->tensor;
        bool keeps_channels = node->op.kind == VXK_OPERATOR_RESHAPE ? x->shape[1] == node->tensor.shape[1]
                                                                    : x->rank == node->tensor.rank;
        if (places[node->inputs[i]->value].channels_last && keeps_channels) return true;
    }
    return false;
}

static void give_own_block(vxk_place *place, const vxk_node *node, bool channels_last) {
    place->host = node;
    place->view = vxk_dense_like(&node->tensor);
    vxk_tensor *view = &place->view;
    if (channels_last) {
        int64_t stride = view->shape[1];
        view->strides[1] = 1;
        for (int i = view->rank - 1; i >= 2; stride *= view->shape[i--]) view->strides[i] = stride;
        view->strides[0] = stride;
    }
    *view = vxk_with_strides(view);
}

vxk_tensor vxk_concat_part(const vxk_node *concat, const vxk_tensor *whole, const vxk_node *input,
                           int64_t *start) {
    int axis = concat->op.axis < 0 ? concat->op.axis + whole->rank : concat->op.axis;
    vxk_tensor part = *whole;
    part.shape[axis] = input->tensor.shape[axis];
    part.offset += *start * whole->strides[axis] * (int64_t)vxk_dtype_size(whole->dtype);
    *start += part.shape[axis];
    return part;
}

static bool is_free(const vxk_place *places, const vxk_node *node) {
    return vxk_node_is_computed(node) && !places[node->value].host;
}

static void place_parts(vxk_place *places, const vxk_node *concat) {
    const vxk_place *whole = &places[concat->value];
    int64_t start = 0;
    for (size_t i = 0; i < concat->input_count; i++) {
        vxk_tensor part = vxk_concat_part(concat, &whole->view, concat->inputs[i], &start);
        if (!is_free(places, concat->inputs[i])) continue;
        vxk_place *place = &places[concat->inputs[i]->value];
        place->view = part;
        place->host = whole->host;
        place->part_of = concat;
    }
}

static bool may_overwrite(const vxk_place *places, const vxk_node *node, size_t index) {
    const vxk_node *input = node->inputs[index];
    bool in_place =
        node->convolution
            ? node->convolution->fusion.adds && index == node->input_count - 1 && input != node->inputs[0]
            : vxk_node_is(node, VXK_OPERATOR_ELEMENTWISE) || vxk_node_is(node, VXK_OPERATOR_SOFTMAX);
    // The parts of a concat may outlive it.
    if (!in_place || !is_free(places, input) || vxk_node_is(input, VXK_OPERATOR_CONCAT) ||
        places[input->value].last_reader != (size_t)node->value ||
        !vxk_same_shape(&input->tensor, &node->tensor) ||
        vxk_dtype_size(input->tensor.dtype) != vxk_dtype_size(node->tensor.dtype))
        return false;
    for (size_t i = 0; i < node->input_count; i++)
        if (places[node->inputs[i]->value].viewed == input) return false;
    return true;
}

static void place_overwritten(vxk_place *places, const vxk_node *node) {
    for (size_t i = 0; i < node->input_count; i++) {
        if (!may_overwrite(places, node, i)) continue;
        vxk_place *place = &places[node->inputs[i]->value];
        place->host = places[node->value].host;
        place->view = places[node->value].view;
        place->view.dtype = node->inputs[i]->tensor.dtype;
        return;
    }
}

static void find_last_readers(const vxk_graph *graph, vxk_place *places) {
    for (size_t i = graph->count; i-- > 0;) {
        const vxk_node *node = graph->nodes[i];
        size_t until = vxk_node_is_view(node) ? places[i].last_reader : i;
        for (size_t j = 0; node->uses && j < node->input_count; j++) {
            size_t *last = &places[node->inputs[j]->value].last_reader;
            if (*last < until) *last = until;
        }
    }
}

// From the end, so that a reader can say where its inputs are to be written.
static void place_computed(const vxk_graph *graph, bool shares, vxk_place *places) {
    for (size_t i = graph->count; i-- > 0;) {
        const vxk_node *node = graph->nodes[i];
        if (!node->uses || node->argument >= 0 || vxk_node_is_view(node)) continue;
        if (!places[i].host) give_own_block(&places[i], node, places[i].channels_last);
        if (shares && vxk_node_is(node, VXK_OPERATOR_CONCAT)) place_parts(places, node);
        if (shares) place_overwritten(places, node);
    }
}

static vxk_status place_view(vxk_place *places, const vxk_node *node) {
    vxk_place *place = &places[node->value];
    const vxk_place *viewed = &places[node->inputs[0]->value];
    place->host = viewed->host;
    vxk_status status = vxk_operator_view(&node->op, &viewed->view, &place->view);
    if (status != VXK_ERROR_UNSUPPORTED) return status;
    place->is_copied = true;
    give_own_block(place, node, false);
    return VXK_OK;
}

static void use_block(vxk_placement *p, const vxk_node *node, size_t moment) {
    const vxk_node *host = p->places[node->value].host;
    if (!host || vxk_element_count(&host->tensor) == 0) return;
    vxk_block **block = &p->places[host->value].block;
    bool constant = host->kind == VXK_NODE_CONSTANT;
    if (!*block) {
        *block = constant ? &p->constants[p->constant_count++] : &p->activations[p->activation_count++];
        (*block)->size = (int64_t)vxk_dense_bytes(&host->tensor);
        (*block)->first = constant ? 0 : moment;
    }
    (*block)->last = constant ? 0 : moment;
}

vxk_status vxk_place_values(const vxk_graph *graph, vxk_layout layout, bool shares, vxk_placement *p) {
    p->places = vxk_calloc((int64_t)graph->count, sizeof *p->places);
    p->activations = vxk_calloc((int64_t)graph->count, sizeof *p->activations);
    p->constants = vxk_calloc((int64_t)graph->count, sizeof *p->constants);
    if (!p->places || !p->activations || !p->constants) return VXK_ERROR_MEMORY;
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (!node->uses) continue;
        p->places[i].channels_last = lies_channels_last(p->places, node, layout);
        if (!vxk_node_is_view(node)) continue;
        const vxk_node *further = p->places[node->inputs[0]->value].viewed;
        p->places[i].viewed = further ? further : node->inputs[0];
    }
    find_last_readers(graph, p->places);
    place_computed(graph, shares, p->places);
    for (size_t i = 0; i < graph->count; i++) {
        const vxk_node *node = graph->nodes[i];
        if (!node->uses) continue;
        if (vxk_node_is_view(node)) VXK_TRY(place_view(p->places, node));
        for (size_t j = 0; j < node->input_count; j++) use_block(p, node->inputs[j], i);
        use_block(p, node, i);
        if (node->convolution && node->convolution->moments) use_block(p, node->convolution->moments, i);
    }
    return VXK_OK;
}

void vxk_placement_free(vxk_placement *placement) {
    free(placement->places);
    free(placement->activations);
    free(placement->constants);
}
