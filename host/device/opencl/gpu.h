// What GPU kernels need to know and ask of an OpenCL device, beyond what every device offers.
#ifndef VXK_DEVICE_OPENCL_GPU_H
#define VXK_DEVICE_OPENCL_GPU_H

#include "device/device.h"

enum { VXK_MAX_TRIALS = 16 };

typedef enum vxk_verdict { VXK_UNTRIED = 0, VXK_PASSED, VXK_FAILED } vxk_verdict;

// Estimates, which serve to rank kernels and to size launches.
typedef struct vxk_gpu_rates {
    int64_t units, lanes;   // compute units, and multiply-adds that each starts per clock
    double clock;           // per second
    double bandwidth;       // bytes per second
    double launch_overhead; // seconds
    double launch_limit;    // seconds of work in one launch
    int flush_interval;     // launches
} vxk_gpu_rates;

// Multiply-adds per second.
static inline double vxk_gpu_peak(const vxk_gpu_rates *rates) {
    return (double)(rates->units * rates->lanes) * rates->clock;
}

typedef struct vxk_gpu {
    vxk_gpu_rates rates;
    size_t image_texels; // in an image over a buffer; 0 without images
    bool imposed;        // whether the device stands in for a typical one of its family
    char *extensions;
    vxk_verdict verdicts[VXK_MAX_TRIALS];
} vxk_gpu;

// All of these take a locked OpenCL device.
vxk_gpu *vxk_gpu_of(const vxk_device *device);

bool vxk_gpu_has_extension(const vxk_device *device, const char *name);

// Hands what is queued to the GPU as a job of its own, which is what watchdogs time.
vxk_status vxk_gpu_flush(vxk_device *device);

// A read-only image of 16-byte texels over `buffer`, which has to outlive it. Only kernels may use it.
vxk_status vxk_gpu_create_image(const vxk_buffer *buffer, vxk_buffer **image);

#endif
