// What the files of the OpenCL backend share.
#ifndef VXK_DEVICE_OPENCL_OPENCL_H
#define VXK_DEVICE_OPENCL_OPENCL_H

#include "device/device.h"
#include "device/opencl/api.h"
#include "device/opencl/gpu.h"
#include "device/opencl/outcomes.h"

#define VXK_QUERY(id, name, value) VXK_CL(GetDeviceInfo, id, name, sizeof(value), &(value), NULL)

typedef struct vxk_opencl_program {
    struct vxk_opencl_program *next;
    cl_program handle;
    const char *file;
    char defines[];
} vxk_opencl_program;

typedef struct vxk_opencl {
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    vxk_opencl_program *programs;
    vxk_gpu gpu;
    int unflushed;                   // launches
    vxk_verdict clblast_verdicts[2]; // single, batched
    vxk_outcomes outcomes;
} vxk_opencl;

// The caller frees the list.
vxk_status vxk_opencl_read_extensions(cl_device_id id, char **extensions);

// Fills in all of `info` but its name.
vxk_status vxk_opencl_describe(cl_device_id id, vxk_device_info *info);

// Fills in the family and the limits of a device that has its info.
vxk_status vxk_opencl_read_traits(vxk_device *device, const vxk_device_params *params);

// Fills in vxk_gpu, and with `imposed` lowers the device's limits to those of its family.
vxk_status vxk_opencl_read_gpu(vxk_device *device, bool imposed);

// Gives a device that has its info the OpenCL backend, as yet without a context and a queue.
vxk_status vxk_opencl_attach(vxk_device *device, const vxk_device_params *params, cl_device_id id);

// From memory, else from the disk cache, else from source. The device owns the program.
vxk_status vxk_opencl_get_program(vxk_device *device, const char *file, const char *defines,
                                  cl_program *program);

#endif
