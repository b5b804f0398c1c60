// The caller's own queue and memory.
#include "device/backend.h"
#include "device/opencl/opencl.h"
#include <stdio.h>

static vxk_status connect_queue(vxk_device *device, const vxk_device_params *params, const void *target) {
    cl_command_queue queue = (cl_command_queue)target;
    VXK_REQUIRE(queue, "the OpenCL queue is NULL");
    VXK_TRY(vxk_opencl_load());
    cl_device_id id = NULL;
    cl_context context = NULL;
    cl_command_queue_properties properties = 0;
    VXK_TRY(VXK_CL(GetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL));
    VXK_TRY(VXK_CL(GetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
    VXK_TRY(VXK_CL(GetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    VXK_REQUIRE(!(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                "the OpenCL queue is out-of-order, and voxkern needs an in-order one");

    snprintf(device->info.name, sizeof device->info.name, "opencl");
    VXK_TRY(vxk_opencl_describe(id, &device->info));
    if (device->info.unusable[0])
        return VXK_FAIL(VXK_ERROR_NO_DEVICE, "%s cannot be used: %s", device->info.description,
                        device->info.unusable);
    VXK_TRY(vxk_opencl_attach(device, params, id));
    vxk_opencl *cl = device->state;
    VXK_TRY(VXK_CL(RetainContext, context));
    cl->context = context;
    VXK_TRY(VXK_CL(RetainCommandQueue, queue));
    cl->queue = queue;
    return VXK_OK;
}

vxk_status vxk_device_from_cl_queue(cl_command_queue queue, const vxk_device_params *params,
                                    vxk_device **device) {
    return vxk_device_create(params, connect_queue, queue, device);
}

vxk_status vxk_buffer_from_cl_mem(vxk_device *device, cl_mem memory, vxk_buffer **buffer) {
    VXK_REQUIRE(buffer, "the place for the buffer is NULL");
    *buffer = NULL;
    VXK_TRY(vxk_device_check(device));
    VXK_REQUIRE(vxk_device_is_opencl(device), "a cl_mem needs an OpenCL device, not %s", device->info.name);
    VXK_REQUIRE(memory, "the cl_mem is NULL");
    // It may lie over host memory of any alignment.
    vxk_buffer adopted = {.device = device, .handle = memory, .borrowed = true};
    cl_mem_object_type type = 0;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    VXK_TRY(VXK_CL(GetMemObjectInfo, memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    adopted.read_only = flags & CL_MEM_READ_ONLY;
    adopted.write_only = flags & CL_MEM_WRITE_ONLY;
    VXK_TRY(VXK_CL(GetMemObjectInfo, memory, CL_MEM_TYPE, sizeof type, &type, NULL));
    VXK_TRY(VXK_CL(GetMemObjectInfo, memory, CL_MEM_CONTEXT, sizeof(cl_context), &context, NULL));
    VXK_TRY(VXK_CL(GetMemObjectInfo, memory, CL_MEM_SIZE, sizeof adopted.size, &adopted.size, NULL));
    VXK_REQUIRE(type == CL_MEM_OBJECT_BUFFER, "the cl_mem is an image, not a buffer");
    VXK_REQUIRE(context == ((vxk_opencl *)device->state)->context,
                "the cl_mem belongs to another context than the device's queue");
    VXK_TRY(VXK_CL(RetainMemObject, memory));
    return vxk_buffer_adopt(adopted, buffer);
}

cl_command_queue vxk_device_cl_queue(const vxk_device *device) {
    return device && vxk_device_is_opencl(device) ? ((vxk_opencl *)device->state)->queue : NULL;
}

cl_mem vxk_buffer_cl_mem(const vxk_buffer *buffer) {
    return buffer && vxk_device_is_opencl(buffer->device) ? buffer->handle : NULL;
}
