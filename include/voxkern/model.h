// Networks from ONNX files.
#ifndef VOXKERN_MODEL_H
#define VOXKERN_MODEL_H

#include <voxkern/plan.h>

typedef struct vxk_model vxk_model;

// An input or an output as the file declares it. Names are free of control characters.
typedef struct vxk_port {
    const char *name;
    vxk_dtype dtype;
    int rank;                             // -1 if the file does not say
    int64_t shape[VXK_MAX_RANK];          // -1 for a dynamic axis
    const char *axis_names[VXK_MAX_RANK]; // of dynamic axes; "" if there is none
} vxk_port;

typedef struct vxk_operator_count {
    const char *name; // ONNX's
    size_t count;
} vxk_operator_count;

typedef struct vxk_model_info {
    const char *producer;
    int opset;
    size_t input_count, output_count; // inputs that have an initializer are weights, and do not count
    const vxk_port *inputs, *outputs;
    size_t operator_count;
    const vxk_operator_count *operators; // most frequent first
    size_t unsupported_count;
    const char *const *unsupported; // one sentence per node, with its name, operator and attribute
    uint64_t weight_bytes;
} vxk_model_info;

typedef struct vxk_model_params {
    vxk_plan_params plan;
    bool keeps_unsupported; // loads a model that cannot run, for its info
} vxk_model_params;

// Reads and checks the file, and its external weights, which must lie inside its folder. If any node is
// unsupported, VXK_ERROR_UNSUPPORTED lists them. Planning waits for the inputs' shapes.
VXK_API vxk_status vxk_model_load(vxk_device *device, const char *path, const vxk_model_params *params,
                                  vxk_model **model);

// The same from memory, which is copied. Such a model can have no external weights.
VXK_API vxk_status vxk_model_parse(vxk_device *device, const void *bytes, size_t size,
                                   const vxk_model_params *params, vxk_model **model);

// The model as one ONNX file with its weights inside. Sets `size`, and writes if `capacity` is enough.
VXK_API vxk_status vxk_model_serialize(const vxk_model *model, void *bytes, size_t capacity, size_t *size);

VXK_API void vxk_model_destroy(vxk_model *model);

// All three are valid as long as the model.
VXK_API const vxk_model_info *vxk_model_get_info(const vxk_model *model);
VXK_API const vxk_model_params *vxk_model_get_params(const vxk_model *model);
VXK_API vxk_device *vxk_model_get_device(const vxk_model *model);

// In what follows, `inputs` and `outputs` are as many as the info says, in its order. Inputs that decide
// shapes or serve as weights must be in host memory. Of the others, only a run reads the data.

// Describes the dense outputs, without planning.
VXK_API vxk_status vxk_model_outputs(vxk_model *model, const vxk_tensor *inputs, vxk_tensor *outputs);

// Plans for these inputs, unless the latest plan fits them. `info` may be NULL, and is valid until the model
// plans again.
VXK_API vxk_status vxk_model_prepare(vxk_model *model, const vxk_tensor *inputs, const vxk_plan_info **info);

// Prepares and runs, as vxk_plan_run() does.
VXK_API vxk_status vxk_model_run(vxk_model *model, const vxk_tensor *inputs, const vxk_tensor *outputs,
                                 const vxk_run_params *params);

// Adds the network to a graph of the caller's, which then borrows the model's weights. The inputs may have
// other extents than the file declares.
VXK_API vxk_status vxk_model_import(const vxk_model *model, vxk_graph *graph, const vxk_value *inputs,
                                    vxk_value *outputs);

#endif
