// A parsed file: its nodes, linked by their tensors and put in order. Nothing here depends on input shapes.
#ifndef VXK_ONNX_NETWORK_H
#define VXK_ONNX_NETWORK_H

#include "onnx/tensors.h"
#include <string.h>
#include <voxkern/graph.h>

enum { ONNX_MAX_NODES = 1 << 17, ONNX_MAX_OPSET = 26 };

typedef struct onnx_node onnx_node;
typedef struct onnx_operator onnx_operator;

// A named tensor. It is an initializer, an output of a node, or else an input of the model.
typedef struct onnx_slot {
    const char *name;
    const VxkOnnx__Tensor *initializer;
    onnx_node *producer;
    size_t uses;                  // by nodes that are needed, and as an output of the model
    bool feeds_layer;             // its elements flow into a convolution, a pool or the like
    bool baked;                   // its elements have to be known when planning
    const struct onnx_slot *from; // an input that feeds a layer, if this tensor is computed from one
} onnx_slot;

struct onnx_node {
    const VxkOnnx__Node *proto;
    const onnx_operator *kind;     // NULL if we do not have it
    onnx_slot **inputs, **outputs; // as many as the proto has; NULL for one that is left out
    const vxk_value *values;       // in place of `inputs`, in a node that stands in for a part of another
    bool deferred;                 // added with the QuantizeLinear that ends its convolution
};

typedef struct onnx_network {
    onnx_pool pool; // holds everything here
    VxkOnnx__Model *proto;
    int opset;
    size_t slot_count;
    onnx_slot *slots; // sorted by name
    size_t node_count;
    onnx_node **nodes; // those that the outputs need, each after its producers
    size_t input_count, output_count;
    onnx_slot **inputs, **outputs;
    const VxkOnnx__Port **input_ports;
} onnx_network;

// Unpacks the file and loads its tensors. `path` may be NULL. The caller frees the pool, after a failure too.
vxk_status vxk_onnx_parse(const void *bytes, size_t size, const char *path, onnx_network *network);

// Fills in the slots and the nodes.
vxk_status vxk_onnx_link(onnx_network *network);

// Finds the inputs whose elements a plan depends on, and the tensors that only a run knows.
void vxk_onnx_trace_constants(onnx_network *network);

// Its own name, else that of its first output.
const char *vxk_onnx_node_name(const VxkOnnx__Node *proto);

static inline bool vxk_onnx_is_default_domain(const char *domain) {
    return !*domain || !strcmp(domain, "ai.onnx");
}

#endif
