// Running on the caller's own OpenCL queue and memory. voxkern.h does not include this header.
#ifndef VOXKERN_OPENCL_H
#define VOXKERN_OPENCL_H

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <voxkern/buffer.h>

// Retains `queue`, which must be in-order, and enqueues all work on it. `params->name` is not used.
VXK_API vxk_status vxk_device_from_cl_queue(cl_command_queue queue, const vxk_device_params *params,
                                            vxk_device **device);

// Retains `memory`, a buffer or sub-buffer of the device's context.
VXK_API vxk_status vxk_buffer_from_cl_mem(vxk_device *device, cl_mem memory, vxk_buffer **buffer);

// Borrowed handles, or NULL if the device is not an OpenCL one.
VXK_API cl_command_queue vxk_device_cl_queue(const vxk_device *device);
VXK_API cl_mem vxk_buffer_cl_mem(const vxk_buffer *buffer);

#endif
