// Listing and opening devices.
#ifndef VOXKERN_DEVICE_H
#define VOXKERN_DEVICE_H

#include <voxkern/tensor.h>

typedef struct vxk_device vxk_device;

typedef enum vxk_device_kind {
    VXK_DEVICE_OPENCL_GPU = 0, // accelerators too
    VXK_DEVICE_OPENCL_CPU,
    VXK_DEVICE_HOST,      // NEON, AVX2 or AVX-512 without OpenCL
    VXK_DEVICE_REFERENCE, // plain loops, for verification
} vxk_device_kind;

typedef struct vxk_device_info {
    char name[32];         // what opens it: "opencl:0", "host", "reference"
    char description[128]; // the hardware
    char driver[128];
    char family[16];    // whose kernels it takes: "cpu", "mali", "adreno", "desktop"
    char unusable[128]; // why it cannot be opened; empty if it can
    vxk_device_kind kind;
    int compute_units;
    bool shares_host_memory;
    uint64_t memory;         // bytes
    uint64_t max_allocation; // bytes in one buffer
} vxk_device_info;

typedef enum vxk_log_level {
    VXK_LOG_WARNING = 0, // fallbacks
    VXK_LOG_INFO,        // what was chosen, and why
    VXK_LOG_DEBUG,       // what was declined, cache hits, compiler output
} vxk_log_level;

// Runs on the calling thread, and must not call voxkern.
typedef void (*vxk_log_callback)(void *user, vxk_log_level level, const char *message);

// A field left zero takes the environment variable named beside it, if that is set.
typedef struct vxk_device_params {
    // "auto" (a GPU, else "host"), "opencl" (the best OpenCL device), "opencl:N", "host" or "reference".
    // VOXKERN_DEVICE replaces "auto".
    const char *name;
    // Where compiled programs are kept; "" keeps none. VOXKERN_CACHE_DIR, else voxkern/ in the user's cache.
    const char *cache_dir;
    // The most scratch memory that operators use, in bytes. Default 64 MiB.
    size_t workspace_limit;
    // Threads of the host device. VOXKERN_THREADS, else one per CPU in the affinity mask.
    int threads;
    // The highest instruction set to use on a CPU: "baseline", "avx2", "avx2_vnni", "avx512", "avx512_vnni",
    // "neon" or "neon_dot". VOXKERN_CPU.
    const char *cpu;
    // Makes an OpenCL device take the choices and limits of "mali", "adreno" or "desktop". VOXKERN_FAMILY.
    const char *family;
    // Without a callback nothing is logged, unless VOXKERN_LOG (warning, info, debug) asks for it on stderr.
    vxk_log_callback log;
    void *log_user;
    vxk_log_level log_level; // VOXKERN_LOG
} vxk_device_params;

// Describes up to `capacity` devices and sets `count` to how many there are: those of every OpenCL platform,
// then "host" and "reference".
VXK_API vxk_status vxk_device_list(vxk_device_info *infos, size_t capacity, size_t *count);

// In a child after fork(), host and reference devices keep working and OpenCL devices return an error.
VXK_API vxk_status vxk_device_open(const vxk_device_params *params, vxk_device **device);

// The device's resources go when its last buffer and operator have been destroyed too.
VXK_API void vxk_device_destroy(vxk_device *device);

// Valid as long as the device.
VXK_API const vxk_device_info *vxk_device_get_info(const vxk_device *device);

// Waits for all queued work.
VXK_API vxk_status vxk_device_finish(vxk_device *device);

#endif
