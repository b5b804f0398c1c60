// The OpenCL backend: a context and an in-order queue, buffers, and launches.
#include "device/backend.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "device/opencl/clblast.h"
#include "device/opencl/opencl.h"
#include <inttypes.h>
#include <stdlib.h>

static vxk_opencl *state_of(const vxk_device *device) { return device->state; }
static cl_command_queue queue_of(const vxk_buffer *buffer) { return state_of(buffer->device)->queue; }

// OpenCL has no empty buffers.
static size_t allocated_size(const vxk_buffer *buffer) { return buffer->size ? buffer->size : 1; }

static vxk_status create_memory(vxk_buffer *buffer, cl_mem_flags flags, void *host) {
    cl_int result = 0;
    flags |= buffer->read_only ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    buffer->handle =
        vxk_cl.CreateBuffer(state_of(buffer->device)->context, flags, allocated_size(buffer), host, &result);
    return vxk_opencl_check(result, "clCreateBuffer");
}

static void release(vxk_buffer *buffer) {
    if (!buffer->device->inherited) vxk_cl.ReleaseMemObject(buffer->handle);
    buffer->handle = NULL;
}

static void CL_CALLBACK free_storage(cl_mem memory, void *storage) {
    (void)memory;
    free(storage);
}

// CPU drivers allocate on small pages, so the memory is our own.
static vxk_status allocate_for_cpu(vxk_buffer *buffer) {
    void *storage = vxk_allocate_aligned(buffer->size, 1);
    if (!storage) return VXK_ERROR_MEMORY;
    vxk_status status = create_memory(buffer, CL_MEM_USE_HOST_PTR, storage);
    if (status == VXK_OK) {
        status = VXK_CL(SetMemObjectDestructorCallback, buffer->handle, free_storage, storage);
        if (status != VXK_OK) release(buffer);
    }
    if (status != VXK_OK) free(storage);
    return status;
}

static vxk_status allocate(vxk_buffer *buffer, void *host, bool needs_contents) {
    const vxk_device_info *info = &buffer->device->info;
    if (buffer->size > info->max_allocation)
        return VXK_FAIL(VXK_ERROR_MEMORY, "%zu bytes exceed the largest buffer of %s, %" PRIu64 " bytes",
                        buffer->size, info->name, info->max_allocation);
    if (host && info->shares_host_memory && !buffer->apart)
        return create_memory(buffer, CL_MEM_USE_HOST_PTR, host);
    if (host && needs_contents) return create_memory(buffer, CL_MEM_COPY_HOST_PTR, host);
    if (info->kind == VXK_DEVICE_OPENCL_CPU) return allocate_for_cpu(buffer);
    return create_memory(buffer, info->shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0, NULL);
}

static vxk_status write_bytes(vxk_buffer *buffer, size_t offset, size_t size, const void *source) {
    return VXK_CL(EnqueueWriteBuffer, queue_of(buffer), buffer->handle, CL_FALSE, offset, size, source, 0,
                  NULL, NULL);
}

static vxk_status read_bytes(vxk_buffer *buffer, size_t offset, size_t size, void *destination) {
    return VXK_CL(EnqueueReadBuffer, queue_of(buffer), buffer->handle, CL_FALSE, offset, size, destination, 0,
                  NULL, NULL);
}

static void locate(const vxk_buffer *buffer, uintptr_t *base, uint64_t *position) {
    cl_mem parent = NULL;
    size_t offset = 0;
    vxk_cl.GetMemObjectInfo(buffer->handle, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent, NULL);
    if (parent) vxk_cl.GetMemObjectInfo(buffer->handle, CL_MEM_OFFSET, sizeof offset, &offset, NULL);
    *base = (uintptr_t)(parent ? parent : buffer->handle);
    *position = offset;
}

static vxk_status check_outcomes(vxk_device *device) {
    if (!vxk_outcomes_matter(device)) return VXK_OK;
    VXK_TRY(vxk_device_enter(device));
    vxk_status status = vxk_outcomes_check(&state_of(device)->outcomes);
    vxk_device_leave(device);
    return status;
}

static vxk_status finish(vxk_device *device) {
    VXK_TRY(VXK_CL(Finish, state_of(device)->queue));
    return check_outcomes(device);
}

static vxk_status map(vxk_buffer *buffer, void **data) {
    cl_int result = 0;
    cl_map_flags flags = buffer->blank ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_READ | CL_MAP_WRITE;
    if (!buffer->blank) VXK_TRY(finish(buffer->device));
    buffer->blank = false;
    *data = vxk_cl.EnqueueMapBuffer(queue_of(buffer), buffer->handle, CL_TRUE, flags, 0,
                                    allocated_size(buffer), 0, NULL, NULL, &result);
    return vxk_opencl_check(result, "clEnqueueMapBuffer");
}

static vxk_status unmap(vxk_buffer *buffer) {
    return VXK_CL(EnqueueUnmapMemObject, queue_of(buffer), buffer->handle, buffer->mapped, 0, NULL, NULL);
}

static vxk_status read_needs(const vxk_device *device, vxk_kernel *kernel) {
    cl_device_id id = state_of(device)->id;
    cl_ulong local_memory = 0;
    VXK_TRY(VXK_CL(GetKernelWorkGroupInfo, kernel->handle, id, CL_KERNEL_WORK_GROUP_SIZE,
                   sizeof kernel->max_group, &kernel->max_group, NULL));
    VXK_TRY(VXK_CL(GetKernelWorkGroupInfo, kernel->handle, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_memory,
                   &local_memory, NULL));
    if (kernel->max_group > device->max_group) kernel->max_group = device->max_group;
    if (local_memory <= device->local_memory) return VXK_OK;
    return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s needs %" PRIu64 " bytes of local memory, and %s has %zu",
                    kernel->name, (uint64_t)local_memory, device->info.name, device->local_memory);
}

static vxk_status build(vxk_device *device, vxk_kernel *kernel) {
    cl_program program = NULL;
    VXK_TRY(vxk_opencl_get_program(device, kernel->file, kernel->defines, &program));
    cl_int result = 0;
    kernel->handle = vxk_cl.CreateKernel(program, kernel->name, &result);
    VXK_TRY(vxk_opencl_check(result, "clCreateKernel"));
    vxk_status status = read_needs(device, kernel);
    if (status != VXK_OK) vxk_cl.ReleaseKernel(kernel->handle);
    return status;
}

static vxk_status launch_kernel(vxk_device *device, const vxk_launch *launch) {
    cl_kernel kernel = launch->kernel->handle;
    // Drivers with more room would hide this until the kernel met one without.
    if (launch->args_size + launch->buffer_count * sizeof(cl_ulong) > VXK_MAX_KERNEL_ARGUMENT_BYTES)
        return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "%s has over %d bytes of arguments", launch->kernel->name,
                        VXK_MAX_KERNEL_ARGUMENT_BYTES);
    for (int i = 0; i < launch->buffer_count; i++)
        VXK_TRY(VXK_CL(SetKernelArg, kernel, i, sizeof(cl_mem), &launch->buffers[i]->handle));
    VXK_TRY(VXK_CL(SetKernelArg, kernel, launch->buffer_count, launch->args_size, launch->args));
    size_t global[3], local[3];
    for (int i = 0; i < 3; i++) {
        local[i] = launch->local[i] ? launch->local[i] : 1;
        global[i] = (size_t)vxk_round_up(vxk_max((int64_t)launch->global[i], 1), (int64_t)local[i]);
    }
    vxk_opencl *cl = device->state;
    cl_event event = NULL;
    VXK_TRY(
        vxk_blame(launch->kernel->name, VXK_CL(EnqueueNDRangeKernel, cl->queue, kernel, 3, NULL, global,
                                               local, 0, NULL, vxk_outcomes_matter(device) ? &event : NULL)));
    if (event) vxk_outcomes_watch(&cl->outcomes, event);
    return ++cl->unflushed < cl->gpu.rates.flush_interval ? VXK_OK : vxk_gpu_flush(device);
}

static void close_device(vxk_device *device) {
    vxk_opencl *cl = device->state;
    bool alive = !device->inherited;
    if (alive && cl->queue && vxk_cl.Finish(cl->queue) != CL_SUCCESS)
        vxk_log(&device->logger, VXK_LOG_WARNING, "%s closes without finishing its work", device->info.name);
    if (alive) vxk_outcomes_release(&cl->outcomes);
    for (vxk_kernel *kernel = device->kernels; alive && kernel; kernel = kernel->next)
        vxk_cl.ReleaseKernel(kernel->handle);
    for (vxk_opencl_program *program = cl->programs, *next = NULL; program; program = next) {
        next = program->next;
        if (alive) vxk_cl.ReleaseProgram(program->handle);
        free(program);
    }
    if (alive && (cl->clblast_verdicts[0] || cl->clblast_verdicts[1])) vxk_clblast_release_programs();
    if (alive && cl->queue) vxk_cl.ReleaseCommandQueue(cl->queue);
    if (alive && cl->context) vxk_cl.ReleaseContext(cl->context);
    free(cl->gpu.extensions);
    free(cl);
}

static const vxk_backend opencl_backend = {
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

vxk_status vxk_opencl_attach(vxk_device *device, const vxk_device_params *params, cl_device_id id) {
    device->state = vxk_calloc(1, sizeof(vxk_opencl));
    if (!device->state) return VXK_ERROR_MEMORY;
    device->backend = &opencl_backend;
    state_of(device)->id = id;
    return vxk_opencl_read_traits(device, params);
}

vxk_status vxk_opencl_connect(vxk_device *device, const vxk_device_params *params,
                              const vxk_opencl_listing *listing, int index) {
    device->info = listing->infos[index];
    VXK_TRY(vxk_opencl_attach(device, params, listing->ids[index]));
    vxk_opencl *cl = device->state;
    cl_int result = 0;
    // Without a platform, the specification leaves the choice of one to the library.
    cl_context_properties properties[3] = {CL_CONTEXT_PLATFORM};
    VXK_TRY(VXK_QUERY(cl->id, CL_DEVICE_PLATFORM, properties[1]));
    cl->context = vxk_cl.CreateContext(properties, 1, &cl->id, NULL, NULL, &result);
    VXK_TRY(vxk_opencl_check(result, "clCreateContext"));
    cl->queue = vxk_cl.CreateCommandQueue(cl->context, cl->id, 0, &result);
    return vxk_opencl_check(result, "clCreateCommandQueue");
}
