// The parts of a device that all backends share: its lifetime, its lock, its kernels and its workspace.
#include "device/device.h"

#include "base/memory.h"
#include "base/text.h"
#include "device/backend.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_WORKSPACE_LIMIT = 64 << 20 };

static pthread_mutex_t open_devices_lock = PTHREAD_MUTEX_INITIALIZER;
static vxk_device *open_devices;

// Recursive, so that an operator can be made of others and a plan can hold the device for a whole run.
static void create_lock(vxk_device *device) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&device->lock, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

static void lock_open_devices(void) { pthread_mutex_lock(&open_devices_lock); }
static void unlock_open_devices(void) { pthread_mutex_unlock(&open_devices_lock); }

static void mark_devices_inherited(void) {
    for (vxk_device *device = open_devices; device; device = device->next) {
        device->inherited = true;
        // A thread that the child does not have may have held the lock, and been halfway through a launch.
        create_lock(device);
        if (!vxk_device_is_opencl(device) && device->tickets.handle)
            memset(device->tickets.handle, 0, device->tickets.size);
    }
    unlock_open_devices();
}

static void watch_for_fork(void) {
    pthread_atfork(lock_open_devices, unlock_open_devices, mark_devices_inherited);
}

static vxk_status find_cache_dir(const vxk_device_params *params, char **cache_dir) {
    const char *base = vxk_setting(params->cache_dir, "VOXKERN_CACHE_DIR"), *below = "";
    if (!base) base = vxk_setting(NULL, "XDG_CACHE_HOME"), below = "/voxkern";
    if (!base) base = vxk_setting(NULL, "HOME"), below = "/.cache/voxkern";
    if (!base || !*base || asprintf(cache_dir, "%s%s", base, below) >= 0) return VXK_OK;
    *cache_dir = NULL;
    return VXK_FAIL(VXK_ERROR_MEMORY, "out of host memory for the cache folder's name");
}

static vxk_status set_up(vxk_device *device, const vxk_device_params *params, vxk_connect connect,
                         const void *target) {
    VXK_TRY(vxk_logger_init(&device->logger, params));
    VXK_TRY(vxk_cpu_detect(vxk_setting(params->cpu, "VOXKERN_CPU"), &device->cpu));
    VXK_TRY(find_cache_dir(params, &device->cache_dir));
    VXK_TRY(connect(device, params, target));

    device->workspace_limit = params->workspace_limit ? params->workspace_limit : DEFAULT_WORKSPACE_LIMIT;
    if (device->workspace_limit > device->info.max_allocation)
        device->workspace_limit = (size_t)device->info.max_allocation;
    static const int32_t no_tickets_drawn[256] = {0};
    device->tickets = (vxk_buffer){.device = device, .size = sizeof no_tickets_drawn};
    VXK_TRY(device->backend->allocate(&device->tickets, NULL, false));
    return vxk_buffer_write(&device->tickets, 0, sizeof no_tickets_drawn, no_tickets_drawn);
}

vxk_status vxk_device_create(const vxk_device_params *params, vxk_connect connect, const void *target,
                             vxk_device **created) {
    VXK_REQUIRE(created, "the place for the device is NULL");
    *created = NULL;
    vxk_device *device = vxk_calloc(1, sizeof *device);
    if (!device) return VXK_ERROR_MEMORY;
    atomic_init(&device->references, 1);
    create_lock(device);

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_fork);
    lock_open_devices();
    device->next = open_devices;
    open_devices = device;
    unlock_open_devices();

    vxk_status status = set_up(device, params ? params : &(vxk_device_params){0}, connect, target);
    if (status == VXK_OK)
        *created = device;
    else
        vxk_device_destroy(device);
    return status;
}

void vxk_device_retain(vxk_device *device) { atomic_fetch_add(&device->references, 1); }

void vxk_device_destroy(vxk_device *device) {
    if (!device || atomic_fetch_sub(&device->references, 1) > 1) return;
    lock_open_devices();
    vxk_device **link = &open_devices;
    while (*link != device) link = &(*link)->next;
    *link = device->next;
    unlock_open_devices();

    if (device->workspace.handle) device->backend->release(&device->workspace);
    if (device->staging.handle) device->backend->release(&device->staging);
    if (device->tickets.handle) device->backend->release(&device->tickets);
    if (device->backend) device->backend->close(device);
    for (vxk_kernel *kernel = device->kernels, *next = NULL; kernel; kernel = next) {
        next = kernel->next;
        free(kernel);
    }
    pthread_mutex_destroy(&device->lock);
    free(device->tuning);
    free(device->cache_dir);
    free(device);
}

const vxk_device_info *vxk_device_get_info(const vxk_device *device) { return device ? &device->info : NULL; }

vxk_status vxk_device_check(const vxk_device *device) {
    VXK_REQUIRE(device, "the device is NULL");
    if (vxk_device_is_opencl(device) && device->inherited)
        return VXK_FAIL(VXK_ERROR_DEVICE, "%s was opened before fork(), and OpenCL does not survive that",
                        device->info.name);
    return VXK_OK;
}

vxk_status vxk_device_enter(vxk_device *device) {
    VXK_TRY(vxk_device_check(device));
    pthread_mutex_lock(&device->lock);
    return VXK_OK;
}

void vxk_device_leave(vxk_device *device) { pthread_mutex_unlock(&device->lock); }

vxk_status vxk_device_finish(vxk_device *device) {
    VXK_TRY(vxk_device_check(device));
    return device->backend->finish(device);
}

vxk_status vxk_device_grow(vxk_device *device, vxk_buffer *buffer, size_t size) {
    if (buffer->handle && size <= buffer->size) return VXK_OK;
    vxk_buffer larger = {.device = device, .size = size};
    VXK_TRY(device->backend->allocate(&larger, NULL, false));
    if (buffer->handle) device->backend->release(buffer);
    *buffer = larger;
    return VXK_OK;
}

vxk_status vxk_device_kernel(vxk_device *device, const char *file, const char *name, const char *defines,
                             const vxk_kernel **kernel) {
    for (const vxk_kernel *known = device->kernels; known; known = known->next) {
        if (strcmp(known->name, name) == 0 && strcmp(known->defines, defines) == 0 &&
            strcmp(known->file, file) == 0) {
            *kernel = known;
            return VXK_OK;
        }
    }
    size_t defines_size = strlen(defines) + 1;
    vxk_kernel *added = vxk_calloc(1, sizeof *added + defines_size);
    if (!added) return VXK_ERROR_MEMORY;
    *added = (vxk_kernel){.next = device->kernels, .file = file, .name = name};
    memcpy(added->defines, defines, defines_size);
    vxk_status status = device->backend->build(device, added);
    if (status == VXK_OK)
        *kernel = device->kernels = added;
    else
        free(added);
    return status;
}

void vxk_device_fit_group(const vxk_device *device, const vxk_kernel *kernel, size_t local[3]) {
    for (int i = 0; i < 3; i++) {
        if (local[i] > device->max_items[i]) local[i] = device->max_items[i];
        if (local[i] == 0) local[i] = 1;
    }
    // The first axis goes last, because it is the one along which accesses coalesce.
    for (int i = 2; i >= 0; i--)
        while (local[i] > 1 && local[0] * local[1] * local[2] > kernel->max_group) local[i] /= 2;
}

vxk_status vxk_device_launch(vxk_device *device, const vxk_launch *launch) {
    return device->backend->launch(device, launch);
}
