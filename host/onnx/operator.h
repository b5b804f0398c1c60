// The table of ONNX operators. Each reads its attributes, which needs no shapes, and later adds itself to a
// graph.
#ifndef VXK_ONNX_OPERATOR_H
#define VXK_ONNX_OPERATOR_H

#include "onnx/attributes.h"
#include <voxkern/graph.h>

typedef enum onnx_auto_pad { ONNX_NOTSET = 0, ONNX_VALID, ONNX_SAME_UPPER, ONNX_SAME_LOWER } onnx_auto_pad;

typedef struct onnx_window {
    onnx_integers kernel, strides, dilations, pads, output_padding, output_shape;
    onnx_auto_pad auto_pad;
} onnx_window;

// What a node's attributes say. Each operator uses a few of the fields.
typedef struct onnx_settings {
    vxk_operator op; // as far as the attributes decide it
    int axis;
    bool has_axis;
    int option; // the operator's one further flag, mode or count
    onnx_integers axes, starts, ends, sizes;
    onnx_floats scales;
    onnx_window window;
    vxk_tensor tensor;
    union {
        float real;
        int64_t integer;
    } scalar;
} onnx_settings;

typedef struct onnx_importer onnx_importer;

enum {
    ONNX_LAYER = 1,      // too much work to fold
    ONNX_FOLDS_ONLY = 2, // has no kernel, so all of its inputs must be constants
    ONNX_MICROSOFT = 4,  // of the domain com.microsoft
};

// A mask of inputs.
#define ONNX_INPUT(index) (1U << (index))
#define ONNX_INPUTS_FROM(index) (~0U << (index))

enum { ONNX_ANY = INT32_MAX };

struct onnx_operator {
    const char *name;
    int least_inputs, most_inputs;
    void (*read)(onnx_attributes *attributes, onnx_settings *settings); // NULL if it has no attributes
    vxk_value (*add)(onnx_importer *im, const onnx_settings *settings); // returns the first output
    int variant;         // tells apart the operators that share those functions
    unsigned parameters; // inputs that must be constants
    unsigned described;  // inputs of which only the type and shape count
    unsigned optional;   // inputs that may be left out, though later ones may not
    unsigned flags;
    int more_outputs; // than one
};

// Each ends with an entry of zeros.
extern const onnx_operator vxk_onnx_arithmetic[], vxk_onnx_convolutions[], vxk_onnx_copies[],
    vxk_onnx_folds[], vxk_onnx_generators[], vxk_onnx_quantizers[], vxk_onnx_reductions[], vxk_onnx_resizes[],
    vxk_onnx_views[];

// NULL if we do not have it.
const onnx_operator *vxk_onnx_find_operator(const VxkOnnx__Node *proto);
const onnx_operator *vxk_onnx_operator_named(const char *name);

static inline bool vxk_onnx_is(const onnx_node *node, const char *name) {
    return node && node->kind && !strcmp(node->kind->name, name);
}

static inline bool vxk_onnx_has_input(unsigned mask, size_t index) { return index < 32 && mask >> index & 1; }

static inline bool vxk_onnx_needs_constant(const onnx_operator *kind, size_t index) {
    return kind->flags & ONNX_FOLDS_ONLY || vxk_onnx_has_input(kind->parameters, index);
}

// Reads the attributes of a node that has an operator. What it returns holds the refusals.
onnx_attributes vxk_onnx_read_settings(const onnx_network *network, const onnx_node *node,
                                       onnx_settings *settings);

#endif
