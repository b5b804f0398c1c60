// What operators use to add themselves to a graph.
//
// The first failure is kept in `status`. After it every function here does nothing, and gives ONNX_NONE, a
// tensor of zeros or an empty list, so that calls can be nested without a check between them.
#ifndef VXK_ONNX_IMPORTER_H
#define VXK_ONNX_IMPORTER_H

#include "base/numbers.h"
#include "onnx/operator.h"
#include <inttypes.h>

enum { ONNX_NONE = -1 };

typedef struct onnx_binding {
    vxk_value value;
    vxk_value unshaped; // what a Reshape made it from, else ONNX_NONE
} onnx_binding;

struct onnx_importer {
    const onnx_network *network;
    vxk_graph *graph;
    onnx_pool pool;         // lasts until the import ends
    onnx_binding *bindings; // one for each slot
    const onnx_node *node;  // the one being added
    vxk_status status;
};

vxk_value vxk_onnx_fail(onnx_importer *im, vxk_status status, const char *format, ...) VXK_PRINTF(3, 4);

#define ONNX_CHECK(im, condition, failure, ...)                                                              \
    do {                                                                                                     \
        if ((im)->status != VXK_OK || !(condition)) return vxk_onnx_fail(im, failure, __VA_ARGS__);          \
    } while (0)

// The first is for a model that is wrong, the second for one that is beyond us.
#define ONNX_REQUIRE(im, condition, ...) ONNX_CHECK(im, condition, VXK_ERROR_ARGUMENT, __VA_ARGS__)
#define ONNX_SUPPORT(im, condition, ...) ONNX_CHECK(im, condition, VXK_ERROR_UNSUPPORTED, __VA_ARGS__)

void *vxk_onnx_scratch(onnx_importer *im, uint64_t count, size_t size);

static inline onnx_binding *vxk_onnx_binding(const onnx_importer *im, const onnx_slot *slot) {
    return &im->bindings[slot - im->network->slots];
}

// ONNX_NONE for a slot that is NULL, and for an input that is left out.
vxk_value vxk_onnx_value(onnx_importer *im, const onnx_slot *slot);
vxk_value vxk_onnx_input_of(onnx_importer *im, const onnx_node *node, size_t index);
static inline vxk_value vxk_onnx_input(onnx_importer *im, size_t index) {
    return vxk_onnx_input_of(im, im->node, index);
}

// All inputs of the node. It is a failure if one is left out.
vxk_value *vxk_onnx_inputs(onnx_importer *im);

// NULL if nothing needs that output.
onnx_binding *vxk_onnx_output(const onnx_importer *im, size_t index);

// Only a constant has `data`.
vxk_tensor vxk_onnx_describe(onnx_importer *im, vxk_value value);

// Counts a negative axis from the end.
int vxk_onnx_axis(onnx_importer *im, int64_t axis, int rank);

// Fails if it is over the limit.
int vxk_onnx_rank(onnx_importer *im, size_t rank);

// A bit for each axis. None may come twice.
unsigned vxk_onnx_axis_set(onnx_importer *im, onnx_integers axes, int rank);

// Inputs that are ONNX_NONE may be left off from the end.
vxk_value vxk_onnx_add(onnx_importer *im, const vxk_operator *op, const vxk_value *inputs, size_t count);
#define ONNX_ADD(im, op, ...)                                                                                \
    vxk_onnx_add(im, op, (vxk_value[]){__VA_ARGS__}, sizeof((vxk_value[]){__VA_ARGS__}) / sizeof(vxk_value))

// Only the second copies the elements.
vxk_value vxk_onnx_borrow(onnx_importer *im, const vxk_tensor *tensor);
vxk_value vxk_onnx_constant(onnx_importer *im, const vxk_tensor *tensor);

// A scalar of any type.
vxk_value vxk_onnx_number(onnx_importer *im, vxk_dtype dtype, int64_t number);

// These add nothing if they would change nothing.
vxk_value vxk_onnx_convert(onnx_importer *im, vxk_value x, vxk_dtype dtype);
vxk_value vxk_onnx_reshape(onnx_importer *im, vxk_value x, vxk_shape shape);
vxk_value vxk_onnx_expand(onnx_importer *im, vxk_value x, vxk_shape shape);

// A matrix whose rows hold the axes from `axis` on.
vxk_value vxk_onnx_flatten(onnx_importer *im, vxk_value x, int axis);

vxk_value vxk_onnx_slice(onnx_importer *im, vxk_value x, int axis, int64_t start, int64_t stop);
vxk_value vxk_onnx_concat(onnx_importer *im, int axis, const vxk_value *xs, size_t count);

// Appends unit axes, so that the first axis of `x` meets `axis` when it is broadcast to `rank` axes.
vxk_value vxk_onnx_align(onnx_importer *im, vxk_value x, int axis, int rank);

vxk_shape vxk_onnx_shape_of(const vxk_tensor *tensor);
vxk_shape vxk_onnx_shape_from(onnx_importer *im, onnx_integers extents);

// The product of the extents from axis `begin` to before `end`.
int64_t vxk_onnx_product(const vxk_tensor *tensor, int begin, int end);

typedef struct onnx_reals {
    size_t count;
    const double *values;
} onnx_reals;

// The elements of a constant, last axis fastest. Only the second takes every type. ONNX_NONE gives a list
// that is not given.
onnx_integers vxk_onnx_integers(onnx_importer *im, vxk_value value);
onnx_reals vxk_onnx_reals(onnx_importer *im, vxk_value value);

// The one element of a constant, or `fallback` for ONNX_NONE.
int64_t vxk_onnx_integer(onnx_importer *im, vxk_value value, int64_t fallback);
double vxk_onnx_real(onnx_importer *im, vxk_value value, double fallback);

// A list that was an attribute in early opsets, and is an input in later ones.
onnx_integers vxk_onnx_list(onnx_importer *im, onnx_integers attribute, size_t input);

#endif
