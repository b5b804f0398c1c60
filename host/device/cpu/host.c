// The backend of the host and reference devices: buffers are plain memory, and a launch returns when done.
#include "base/memory.h"
#include "base/text.h"
#include "device/backend.h"
#include "device/cpu/kernel_table.h"
#include "device/cpu/pool.h"
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_THREADS = 1024 };

static vxk_status allocate(vxk_buffer *buffer, void *host, bool needs_contents) {
    (void)needs_contents;
    buffer->handle = host ? host : vxk_allocate_aligned(buffer->size, 1);
    return buffer->handle ? VXK_OK : VXK_ERROR_MEMORY;
}

static void release(vxk_buffer *buffer) {
    if (!buffer->borrowed) free(buffer->handle);
}

static vxk_status write_bytes(vxk_buffer *buffer, size_t offset, size_t size, const void *source) {
    memmove((char *)buffer->handle + offset, source, size);
    return VXK_OK;
}

static vxk_status read_bytes(vxk_buffer *buffer, size_t offset, size_t size, void *destination) {
    if (!buffer->borrowed) memmove(destination, (char *)buffer->handle + offset, size);
    return VXK_OK;
}

static void locate(const vxk_buffer *buffer, uintptr_t *base, uint64_t *position) {
    *base = (uintptr_t)buffer->handle;
    *position = 0;
}

static vxk_status map(vxk_buffer *buffer, void **data) {
    *data = buffer->handle;
    return VXK_OK;
}

static vxk_status unmap(vxk_buffer *buffer) {
    (void)buffer;
    return VXK_OK;
}

static vxk_status build(vxk_device *device, vxk_kernel *kernel) {
    for (size_t i = vxk_host_kernel_count; i-- > 0;) {
        const vxk_host_kernel *built = &vxk_host_kernels[i];
        if (strcmp(built->name, kernel->name) != 0 || built->features & ~device->cpu.features) continue;
        vxk_log(&device->logger, VXK_LOG_INFO, "host kernel %s: the %s build", built->name, built->level);
        kernel->handle = (void *)built;
        kernel->max_group = 1;
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "the kernel %s has no host build", kernel->name);
}

typedef struct job {
    vxk_host_entry *entry;
    void *buffers[VXK_MAX_KERNEL_BUFFERS];
    const void *args;
} job;

static void run_worker(const void *context, int worker) {
    const job *j = context;
    j->entry(j->buffers, j->args, worker);
}

// Threads start on first need, and again after fork(), where the old pool can be neither used nor joined.
static vxk_status start_threads(vxk_device *device) {
    if (device->state && !device->inherited) return VXK_OK;
    device->inherited = false;
    vxk_pool *pool = NULL;
    vxk_status status = vxk_pool_create(device->info.compute_units, &device->logger, &pool);
    device->state = pool;
    return status;
}

static vxk_status launch_kernel(vxk_device *device, const vxk_launch *launch) {
    const vxk_host_kernel *kernel = launch->kernel->handle;
    job j = {.entry = kernel->entry, .args = launch->args};
    for (int i = 0; i < launch->buffer_count; i++) j.buffers[i] = launch->buffers[i]->handle;
    if (launch->global[0] > 1) {
        VXK_TRY(start_threads(device));
        vxk_pool_run(device->state, run_worker, &j, (int)launch->global[0]);
    } else {
        run_worker(&j, 0);
    }
    return VXK_OK;
}

static vxk_status finish(vxk_device *device) {
    (void)device;
    return VXK_OK;
}

static void close_device(vxk_device *device) {
    if (device->state && !device->inherited) vxk_pool_destroy(device->state);
}

static const vxk_backend host_backend = {
    .allocate = allocate,
    .release = release,
    .write = write_bytes,
    .read = read_bytes,
    .locate = locate,
    .map = map,
    .unmap = unmap,
    .build = build,
    .launch = launch_kernel,
    .finish = finish,
    .close = close_device,
};

static int count_allowed_cpus(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void vxk_host_describe(vxk_device_kind kind, const vxk_cpu *cpu, vxk_device_info *info) {
    *info = (vxk_device_info){
        .name = "reference",
        .description = "plain C loops, for verification",
        .driver = "voxkern " VXK_VERSION,
        .family = "cpu",
        .kind = kind,
        .compute_units = 1,
        .shares_host_memory = true,
        .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE),
        .max_allocation = PTRDIFF_MAX,
    };
    if (kind == VXK_DEVICE_REFERENCE) return;
    snprintf(info->name, sizeof info->name, "host");
    snprintf(info->description, sizeof info->description, "this CPU, with %s kernels", cpu->level);
    info->compute_units = count_allowed_cpus();
}

vxk_status vxk_host_connect(vxk_device *device, const vxk_device_params *params, vxk_device_kind kind) {
    vxk_host_describe(kind, &device->cpu, &device->info);
    device->backend = &host_backend;
    device->family = VXK_FAMILY_CPU;
    if (kind == VXK_DEVICE_REFERENCE) return VXK_OK;

    long threads = params->threads;
    const char *asked = threads ? NULL : vxk_setting(NULL, "VOXKERN_THREADS");
    if (asked) {
        char *end = NULL;
        threads = strtol(asked, &end, 10);
        VXK_REQUIRE(*end == '\0', "VOXKERN_THREADS is '%s', not a number", asked);
    }
    VXK_REQUIRE(threads >= 0 && threads <= MAX_THREADS, "the thread count %ld is outside 0 to %d", threads,
                MAX_THREADS);
    if (threads) device->info.compute_units = (int)threads;
    return VXK_OK;
}
