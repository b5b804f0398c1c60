// Whether two graphs compute the same thing, at whatever sizes.
#include "base/error.h"
#include "graph/graph.h"
#include "tensor/tensor.h"
#include <string.h>

static const char *element_of(const vxk_tensor *view, int64_t index) {
    int64_t position = 0;
    for (int i = view->rank - 1; i >= 0; index /= view->shape[i--])
        position += index % view->shape[i] * view->strides[i];
    return (const char *)view->data + view->offset + position * (int64_t)vxk_dtype_size(view->dtype);
}

static bool same_constant(const vxk_tensor *first, const vxk_tensor *second) {
    vxk_tensor a = vxk_with_strides(first), b = vxk_with_strides(second);
    if (a.dtype != b.dtype || !vxk_same_shape(&a, &b)) return false;
    if (a.data == b.data && a.offset == b.offset && !memcmp(a.strides, b.strides, a.rank * sizeof(int64_t)))
        return true;
    for (int64_t i = vxk_element_count(&a); i-- > 0;)
        if (memcmp(element_of(&a, i), element_of(&b, i), vxk_dtype_size(a.dtype)) != 0) return false;
    return true;
}

static bool same_number(double a, double b) { return a == b || (a != a && b != b); }

static bool same_operator(const vxk_operator *a, const vxk_operator *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == VXK_OPERATOR_PAD) return same_number(a->pad.value, b->pad.value);
    if (a->kind != VXK_OPERATOR_ELEMENTWISE) return true;
    bool same = a->elementwise.step_count == b->elementwise.step_count;
    for (int i = 0; same && i < a->elementwise.step_count; i++) {
        const vxk_step *first = &a->elementwise.steps[i], *second = &b->elementwise.steps[i];
        same = first->kind == second->kind && same_number(first->alpha, second->alpha) &&
               same_number(first->beta, second->beta);
    }
    return same;
}

static bool same_node(const vxk_node *a, const vxk_node *b) {
    bool same = a->input_count == b->input_count && same_operator(&a->op, &b->op);
    for (size_t i = 0; same && i < a->input_count; i++) {
        const vxk_node *first = a->inputs[i], *second = b->inputs[i];
        same = first->kind == second->kind &&
               (first->kind != VXK_NODE_CONSTANT || same_constant(&first->tensor, &second->tensor));
    }
    return same;
}

static const vxk_node *next_operator(const vxk_graph *graph, size_t *index) {
    while (*index < graph->count) {
        const vxk_node *node = graph->nodes[(*index)++];
        if (node->kind == VXK_NODE_OPERATOR) return node;
    }
    return NULL;
}

vxk_status vxk_graph_check_alike(const vxk_graph *whole, const vxk_graph *tile) {
    VXK_REQUIRE(whole && tile, "a graph is NULL");
    for (size_t i = 0, j = 0;;) {
        const vxk_node *a = next_operator(whole, &i), *b = next_operator(tile, &j);
        if (!a && !b) return VXK_OK;
        if (!a || !b || !same_node(a, b))
            return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "its node '%s' computes with the size of the input",
                            (a ? a : b)->name);
    }
}
