// How a device comes to have a backend.
#ifndef VXK_DEVICE_BACKEND_H
#define VXK_DEVICE_BACKEND_H

#include "device/device.h"

// Fills in the backend, the info and the traits. Once it has set the backend, close() undoes a failure.
typedef vxk_status (*vxk_connect)(vxk_device *device, const vxk_device_params *params, const void *target);

vxk_status vxk_device_create(const vxk_device_params *params, vxk_connect connect, const void *target,
                             vxk_device **created);

// `kind` is VXK_DEVICE_HOST or VXK_DEVICE_REFERENCE.
void vxk_host_describe(vxk_device_kind kind, const vxk_cpu *cpu, vxk_device_info *info);
vxk_status vxk_host_connect(vxk_device *device, const vxk_device_params *params, vxk_device_kind kind);

enum { VXK_MAX_OPENCL_DEVICES = 64 };

typedef struct vxk_opencl_listing {
    int count;
    vxk_device_info infos[VXK_MAX_OPENCL_DEVICES];
    void *ids[VXK_MAX_OPENCL_DEVICES];
} vxk_opencl_listing;

// Every device of every platform. VXK_ERROR_NO_DEVICE says why there is none.
vxk_status vxk_opencl_list(vxk_opencl_listing *listing);
vxk_status vxk_opencl_connect(vxk_device *device, const vxk_device_params *params,
                              const vxk_opencl_listing *listing, int index);

#endif
