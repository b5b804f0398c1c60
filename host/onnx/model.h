#ifndef VXK_ONNX_MODEL_H
#define VXK_ONNX_MODEL_H

#include "onnx/refusals.h"
#include <pthread.h>
#include <sys/types.h>
#include <voxkern/buffer.h>
#include <voxkern/model.h>

struct vxk_model {
    vxk_device *device;
    vxk_buffer *anchor; // empty; it lets the caller destroy the device first
    vxk_model_params params;
    onnx_network network;
    onnx_refusals refusals;
    vxk_model_info info;

    _Atomic pid_t process; // in which the lock works
    pthread_mutex_t lock;  // guards the rest
    vxk_plan *plan;
    void **baked; // for each input that is baked into the plan, a dense copy
};

// Imports for the shapes that the file declares, if it declares them all. `blamed` is as for
// vxk_onnx_import().
vxk_status vxk_onnx_check_declared(vxk_model *model, const onnx_node **blamed);

void vxk_onnx_lock(vxk_model *model);
void vxk_onnx_drop_plan(vxk_model *model);

#endif
