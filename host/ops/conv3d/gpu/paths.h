// Instructions and features that only some devices have. Each is used only after a trial kernel has built and
// given the right answer on the device.
#ifndef VXK_OPS_CONV3D_GPU_PATHS_H
#define VXK_OPS_CONV3D_GPU_PATHS_H

#include "device/opencl/gpu.h"

// The dot products come first, in order of preference.
typedef enum vxk_path {
    VXK_PATH_DOT_DP4A,
    VXK_PATH_DOT_ARM_ACCUMULATE,
    VXK_PATH_DOT_ARM,
    VXK_PATH_DOT_QCOM,
    VXK_PATH_DOT_KHR,
    VXK_PATH_NATIVE_HALF,
    VXK_PATH_IMAGE,
    VXK_PATH_WAVES,
    VXK_PATH_MMA_F16,
    VXK_PATH_MMA_8_BIT,
    VXK_PATH_PLAIN, // what every device has
} vxk_path;

// The first call runs the trial and logs its outcome.
bool vxk_path_works(vxk_device *device, vxk_path path);

// The best way that the device has to multiply words of this type.
vxk_path vxk_path_for_words(vxk_device *device, vxk_dtype dtype);

// The same for kernels that load one channel at a time.
static inline vxk_path vxk_path_for_values(vxk_device *device, vxk_dtype dtype) {
    return dtype == VXK_F16 ? vxk_path_for_words(device, dtype) : VXK_PATH_PLAIN;
}

// The build options that switch a path on.
const char *vxk_path_defines(vxk_path path);

#endif
