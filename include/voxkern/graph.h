// A network as a graph of operators. A graph needs no device; plan.h makes it ready to run on one.
#ifndef VOXKERN_GRAPH_H
#define VOXKERN_GRAPH_H

#include <voxkern/operator.h>

#define VXK_MAX_GRAPH_VALUES (1 << 20)
#define VXK_MAX_FOLDED_BYTES ((size_t)1 << 30)
#define VXK_MAX_FOLDED_TERMS (1 << 29)

// One thread at a time may add to a graph.
typedef struct vxk_graph vxk_graph;

// A tensor of a graph. Its type and shape are known as soon as it is added.
typedef int32_t vxk_value;

VXK_API vxk_status vxk_graph_create(vxk_graph **graph);
VXK_API void vxk_graph_destroy(vxk_graph *graph);

// Reads only the type and shape of `like`. A run takes the inputs in the order in which they were added.
VXK_API vxk_status vxk_graph_input(vxk_graph *graph, const vxk_tensor *like, vxk_value *value);

// Copies a tensor from host memory.
VXK_API vxk_status vxk_graph_constant(vxk_graph *graph, const vxk_tensor *tensor, vxk_value *value);

// The same without the copy: the memory must stay as it is for as long as the graph is in use.
VXK_API vxk_status vxk_graph_borrow(vxk_graph *graph, const vxk_tensor *tensor, vxk_value *value);

// Adds an operator with one output, and checks it. `name` is for messages and profiles, and may be NULL.
//
// The inputs are those of vxk_operator_run(). All but the first of a convolution or a norm must be constants,
// and a convolution's weights and bias come only as inputs. Operators on volumes also take rank 3 and 4, with
// weights of that rank, as if the depth and the height were 1.
//
// With only constant inputs the output is a constant, computed at once. A graph computes at most
// VXK_MAX_FOLDED_BYTES of those, from at most VXK_MAX_FOLDED_TERMS elements or products.
VXK_API vxk_status vxk_graph_add(vxk_graph *graph, const char *name, const vxk_operator *op,
                                 const vxk_value *inputs, size_t input_count, vxk_value *output);

// The type and shape of a value. A constant is a view of any strides with `data` set, which is valid as long
// as the graph. Other values have no `data`.
VXK_API vxk_status vxk_graph_describe(const vxk_graph *graph, vxk_value value, vxk_tensor *tensor);

// Along one axis, how a tile's output relates to that of the whole volume. A tile may start at any multiple
// of `alignment`, and its extent may differ from the volume's by any such multiple.
typedef struct vxk_axis_reach {
    int64_t alignment;
    int64_t advance;       // outputs for each `alignment` inputs
    int64_t before, after; // the halo: outputs that are wrong at an end where the tile is cut
} vxk_axis_reach;

typedef struct vxk_reach {
    vxk_axis_reach axes[3];
} vxk_reach;

// For the last three axes of `input` and `output`. If an output depends on voxels at any distance, or on its
// place in the volume, VXK_ERROR_UNSUPPORTED names the first node that makes it so.
VXK_API vxk_status vxk_graph_reach(const vxk_graph *graph, vxk_value input, vxk_value output,
                                   vxk_reach *reach);

// Shapes fold into constants, so a network that is built at a tile's size may compute something else, as one
// that divides by its width does. VXK_ERROR_UNSUPPORTED names the first node whose constants differ.
VXK_API vxk_status vxk_graph_check_alike(const vxk_graph *whole, const vxk_graph *tile);

#endif
