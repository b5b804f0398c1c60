#define CL_API_ENTRY __attribute__((visibility("default")))
#include "gpu/vendor_opencl.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <voxkern/opencl.h>

#define FORWARD(function, ...) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))(__VA_ARGS__)

vendor_opencl vendor;

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t capacity, void *value, size_t *size) {
    if (name != CL_DEVICE_EXTENSIONS) return FORWARD(clGetDeviceInfo, id, name, capacity, value, size);
    if (size) *size = strlen(vendor.extensions) + 1;
    if (value) snprintf(value, capacity, "%s", vendor.extensions);
    return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *result) {
    (void)count, (void)lengths;
    return FORWARD(clCreateProgramWithSource, context, 2, (const char *[]){vendor.prelude, texts[0]}, NULL,
                   result);
}

cl_int clFlush(cl_command_queue queue) {
    vendor.flushes++;
    vendor.launches_since_flush = 0;
    return FORWARD(clFlush, queue);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *origin,
                              const size_t *items, const size_t *group, cl_uint waits, const cl_event *events,
                              cl_event *event) {
    vendor.launches++;
    if (++vendor.launches_since_flush > vendor.most_between_flushes) vendor.most_between_flushes++;
    return FORWARD(clEnqueueNDRangeKernel, queue, kernel, rank, origin, items, group, waits, events, event);
}
