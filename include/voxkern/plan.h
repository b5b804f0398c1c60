// A graph made ready for one device: fused, with its weights packed and all of its memory in place.
#ifndef VOXKERN_PLAN_H
#define VOXKERN_PLAN_H

#include <voxkern/graph.h>

typedef struct vxk_plan vxk_plan;

typedef enum vxk_precision {
    VXK_PRECISION_F32 = 0, // the types that the graph states
    VXK_PRECISION_F16,     // f16 in place of f32 between layers; inputs and outputs keep their types
} vxk_precision;

typedef struct vxk_plan_params {
    // Refuses with VXK_ERROR_MEMORY, before allocating, if the peak memory would be more. Default no limit.
    uint64_t memory_limit;
    vxk_precision precision;
    bool unfused; // runs each operator on its own, for checking
} vxk_plan_params;

// In bytes.
typedef struct vxk_plan_memory {
    uint64_t weights;     // packed, and other constants
    uint64_t activations; // between layers
    uint64_t workspace;
    uint64_t arguments; // the inputs and outputs of a run
    uint64_t peak;      // the sum of these
} vxk_plan_memory;

// What runs as one: an operator, with those that were fused into it.
typedef struct vxk_layer {
    char name[64];
    char operators[64]; // "conv3d+add+relu"
    char problem[256];  // of a convolution, in the problem notation
    char kernel[128];   // a convolution's algorithm, else the operator's name
    double flops;       // two per multiply-add of the direct sum
    double bytes;       // of inputs, weights and outputs, once each
} vxk_layer;

typedef struct vxk_plan_info {
    vxk_plan_memory memory;
    double flops;
    size_t input_count, output_count, layer_count;
    const vxk_tensor *inputs, *outputs; // their types and shapes
    const vxk_layer *layers;
    uint64_t largest_tensor; // in bytes; a run needs it within the device's max_allocation
} vxk_plan_info;

// Plans what `outputs` need. The graph may be destroyed afterwards.
VXK_API vxk_status vxk_plan_create(vxk_device *device, const vxk_graph *graph, const vxk_value *outputs,
                                   size_t output_count, const vxk_plan_params *params, vxk_plan **plan);

// A plan that only has its info, and allocates no weights or activations. It ignores the memory limit
// and the size of the device's buffers.
VXK_API vxk_status vxk_plan_estimate(vxk_device *device, const vxk_graph *graph, const vxk_value *outputs,
                                     size_t output_count, const vxk_plan_params *params, vxk_plan **plan);

VXK_API void vxk_plan_destroy(vxk_plan *plan);

// Valid as long as the plan.
VXK_API const vxk_plan_info *vxk_plan_get_info(const vxk_plan *plan);

// Hears the share of the work that is done, from 0 to 1, on the calling thread. Returning false ends the run
// with VXK_ERROR_CANCELLED. It must not call voxkern.
typedef bool (*vxk_progress_callback)(void *user, double done);

typedef struct vxk_run_params {
    vxk_progress_callback progress;
    void *user;
    double *layer_seconds; // one per layer, to which the run adds its time; it then waits after each layer
} vxk_run_params;

// The tensors are as many as the info says, with any strides, in host memory or in buffers. After a failure
// the outputs are undefined, and the plan can run again.
VXK_API vxk_status vxk_plan_run(vxk_plan *plan, const vxk_tensor *inputs, const vxk_tensor *outputs,
                                const vxk_run_params *params);

#endif
