// The OpenCL library, opened at run time so that voxkern loads where there is none.
#ifndef VXK_DEVICE_OPENCL_API_H
#define VXK_DEVICE_OPENCL_API_H

#include "base/error.h"
#include <voxkern/opencl.h>

// clang-format off
#define VXK_OPENCL_FUNCTIONS(X) \
    X(GetPlatformIDs) X(GetPlatformInfo) X(GetDeviceIDs) X(GetDeviceInfo) \
    X(CreateContext) X(RetainContext) X(ReleaseContext) \
    X(CreateCommandQueue) X(RetainCommandQueue) X(ReleaseCommandQueue) X(GetCommandQueueInfo) \
    X(CreateBuffer) X(CreateImage) \
    X(RetainMemObject) X(ReleaseMemObject) X(GetMemObjectInfo) X(SetMemObjectDestructorCallback) \
    X(CreateProgramWithSource) X(CreateProgramWithBinary) X(BuildProgram) X(ReleaseProgram) \
    X(GetProgramInfo) X(GetProgramBuildInfo) \
    X(CreateKernel) X(ReleaseKernel) X(SetKernelArg) X(GetKernelWorkGroupInfo) \
    X(EnqueueReadBuffer) X(EnqueueWriteBuffer) X(EnqueueMapBuffer) X(EnqueueUnmapMemObject) \
    X(EnqueueNDRangeKernel) X(GetEventInfo) X(ReleaseEvent) X(Flush) X(Finish)
// clang-format on

typedef struct vxk_opencl_api {
#define VXK_DECLARE(name) __typeof__(cl##name) *(name);
    VXK_OPENCL_FUNCTIONS(VXK_DECLARE)
#undef VXK_DECLARE
} vxk_opencl_api;

// Filled in once vxk_opencl_load() has succeeded.
extern vxk_opencl_api vxk_cl;

// VOXKERN_OPENCL_LIBRARY names the library to open in place of the usual ones.
vxk_status vxk_opencl_load(void);

// Turns the result of the OpenCL function `call` into a status and a message.
vxk_status vxk_opencl_check(cl_int result, const char *call);

#define VXK_CL(name, ...) vxk_opencl_check(vxk_cl.name(__VA_ARGS__), "cl" #name)

#endif
