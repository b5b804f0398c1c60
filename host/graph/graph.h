// The nodes of a graph. A plan rewrites a copy of them, which has more kinds and uses the fields at the end.
#ifndef VXK_GRAPH_GRAPH_H
#define VXK_GRAPH_GRAPH_H

#include "ops/operator.h"
#include <voxkern/graph.h>

typedef enum vxk_node_kind {
    VXK_NODE_INPUT,
    VXK_NODE_CONSTANT,
    VXK_NODE_OPERATOR,
    VXK_NODE_COPY,
    VXK_NODE_MOMENTS, // these two are the stages of ops/norm/moments.h, and have the norm as their operator
    VXK_NODE_TERMS,
} vxk_node_kind;

typedef struct vxk_node vxk_node;

struct vxk_node {
    vxk_node_kind kind;
    vxk_value value;
    char name[64];
    vxk_tensor tensor; // a type and a shape, and for a constant its view
    void *owned;       // what `tensor` or `op` points into
    vxk_operator op;
    int argument; // its place among the inputs of a run, or after them among the outputs; else -1

    int uses;
    int64_t position;      // nodes run in this order
    vxk_node *replacement; // that has taken over its work
    vxk_node *terms;       // elementwise: its first three steps apply these terms of a norm
    bool narrows;          // elementwise: its rounding to the output's type is asked for
    struct vxk_convolution *convolution;

    size_t input_count;
    vxk_node *inputs[]; // with room for at least VXK_MAX_ELEMENTWISE_INPUTS
};

struct vxk_graph {
    vxk_node **nodes; // each after its inputs
    size_t count, capacity;
    int input_count;
    double folded_terms;
    size_t folded_bytes;
    vxk_device *reference; // folds constants
};

// A node with the type and shape of `like`, whose inputs the caller fills in. `name` may be NULL.
vxk_status vxk_graph_append(vxk_graph *graph, vxk_node_kind kind, const char *name, const vxk_tensor *like,
                            size_t input_count, vxk_node **node);

// A dense constant whose elements the caller fills in.
vxk_status vxk_graph_append_constant(vxk_graph *graph, const vxk_tensor *like, vxk_node **node);

// Frees the nodes after the first `count`, as a failed addition must.
void vxk_graph_truncate(vxk_graph *graph, size_t count);

vxk_status vxk_graph_find(const vxk_graph *graph, vxk_value value, vxk_node **node);

static inline bool vxk_node_is(const vxk_node *node, vxk_operator_kind kind) {
    return node->kind == VXK_NODE_OPERATOR && node->op.kind == kind;
}

static inline bool vxk_node_is_view(const vxk_node *node) {
    return node->kind == VXK_NODE_OPERATOR && vxk_operator_is_view(&node->op);
}

// Whether a kernel writes it.
static inline bool vxk_node_is_computed(const vxk_node *node) {
    return node->kind >= VXK_NODE_OPERATOR && !vxk_node_is_view(node);
}

#endif
