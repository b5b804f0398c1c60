// What operators see of a device: its traits, its buffers, and kernels to launch.
#ifndef VXK_DEVICE_DEVICE_H
#define VXK_DEVICE_DEVICE_H

#include "base/log.h"
#include "device/cpu/features.h"
#include <pthread.h>
#include <stdatomic.h>
#include <voxkern/buffer.h>

typedef enum vxk_family { VXK_FAMILY_CPU, VXK_FAMILY_MALI, VXK_FAMILY_ADRENO, VXK_FAMILY_DESKTOP } vxk_family;

struct vxk_buffer {
    vxk_device *device;
    size_t size;
    void *handle;               // a cl_mem, or on the host and reference devices the memory itself
    void *mapped;               // while the user has it mapped
    bool blank;                 // the next mapping need not bring its contents
    bool read_only, write_only; // to kernels
    bool borrowed; // stands for host memory of the user's, which may be aligned only to its elements
    bool apart;    // is never that memory itself, even on a device that shares it
};

typedef struct vxk_kernel {
    struct vxk_kernel *next;
    void *handle;     // a cl_kernel, or a vxk_host_kernel
    size_t max_group; // work-items in a group of this kernel
    const char *file, *name;
    char defines[];
} vxk_kernel;

enum { VXK_MAX_KERNEL_BUFFERS = 24 };
// The least that OpenCL allows for a kernel's arguments.
enum { VXK_MAX_KERNEL_ARGUMENT_BYTES = 1024 };

// Every kernel takes some buffers, then one struct by value that a header in kernels/ declares.
typedef struct vxk_launch {
    const vxk_kernel *kernel;
    vxk_buffer *const *buffers;
    int buffer_count;
    const void *args;
    size_t args_size;
    size_t global[3]; // 0 counts as 1; rounded up to whole groups, so the kernel guards the excess
    size_t local[3];  // 0 counts as 1
} vxk_launch;

typedef struct vxk_backend {
    // With `host`, the buffer stands for that memory, and starts with its contents if `needs_contents`.
    vxk_status (*allocate)(vxk_buffer *buffer, void *host, bool needs_contents);
    void (*release)(vxk_buffer *buffer);
    // Both are complete after finish().
    vxk_status (*write)(vxk_buffer *buffer, size_t offset, size_t size, const void *source);
    vxk_status (*read)(vxk_buffer *buffer, size_t offset, size_t size, void *destination);
    // Bytes with the same `base` and position are the same memory, as for sub-buffers of one buffer.
    void (*locate)(const vxk_buffer *buffer, uintptr_t *base, uint64_t *position);
    vxk_status (*map)(vxk_buffer *buffer, void **data);
    vxk_status (*unmap)(vxk_buffer *buffer);
    vxk_status (*build)(vxk_device *device, vxk_kernel *kernel);
    vxk_status (*launch)(vxk_device *device, const vxk_launch *launch);
    vxk_status (*finish)(vxk_device *device);
    void (*close)(vxk_device *device);
} vxk_backend;

struct vxk_device {
    const vxk_backend *backend;
    void *state; // the backend's
    vxk_device_info info;
    vxk_family family;
    vxk_cpu cpu; // for VXK_FAMILY_CPU
    size_t max_group, max_items[3], local_memory;
    size_t workspace_limit;
    char *cache_dir; // NULL keeps nothing on disk
    vxk_logger logger;
    atomic_int references;

    pthread_mutex_t lock; // guards what follows, and the arguments of kernels
    vxk_kernel *kernels;
    char *tuning;         // its records from the tuning file, once that has been read
    vxk_buffer workspace; // one for all operators, since the queue runs them in order
    vxk_buffer staging;   // for elementwise steps, whose tensors may be in the workspace
    vxk_buffer tickets;   // zeroed counters from which portable kernels draw their tasks

    bool inherited; // through fork(), and not yet fit for use
    vxk_device *next;
};

// An operator or a buffer keeps its device alive; vxk_device_destroy() is the matching release.
void vxk_device_retain(vxk_device *device);

// Gives an allocated buffer a handle of its own, or releases it on failure.
vxk_status vxk_buffer_adopt(vxk_buffer allocated, vxk_buffer **buffer);

static inline bool vxk_device_is_opencl(const vxk_device *device) {
    return device->info.kind == VXK_DEVICE_OPENCL_GPU || device->info.kind == VXK_DEVICE_OPENCL_CPU;
}

// Fails for NULL, and for an OpenCL device inherited through fork().
vxk_status vxk_device_check(const vxk_device *device);

// Checks and locks. The functions below are called between these two.
vxk_status vxk_device_enter(vxk_device *device);
void vxk_device_leave(vxk_device *device);

// Grows device->workspace or device->staging to at least `size` bytes. Contents do not last between
// operators.
vxk_status vxk_device_grow(vxk_device *device, vxk_buffer *buffer, size_t size);
static inline vxk_status vxk_device_reserve(vxk_device *device, size_t size) {
    return vxk_device_grow(device, &device->workspace, size);
}

// The kernel `name` of kernels/`file`, built with `defines` ("-DTILE=4") on first use and owned by the
// device. `file` and `name` must be static strings.
vxk_status vxk_device_kernel(vxk_device *device, const char *file, const char *name, const char *defines,
                             const vxk_kernel **kernel);

// Shrinks a wanted group until both the kernel and the device accept it.
void vxk_device_fit_group(const vxk_device *device, const vxk_kernel *kernel, size_t local[3]);

vxk_status vxk_device_launch(vxk_device *device, const vxk_launch *launch);

// Portable kernels, for VXK_FAMILY_CPU: kernels/portable/`name`.cl holds the kernel `name`.
#define VXK_PORTABLE_KERNEL(device, name, kernel)                                                            \
    vxk_device_kernel(device, "portable/" name ".cl", name, (device)->cpu.defines, kernel)

// Starts `workers` copies of a portable kernel, which share out its tasks through device->tickets.
static inline vxk_status vxk_device_launch_workers(vxk_device *device, vxk_launch launch, int workers) {
    launch.global[0] = (size_t)workers;
    return vxk_device_launch(device, &launch);
}

#endif
