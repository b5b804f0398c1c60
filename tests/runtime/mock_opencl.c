// Functions that are not defined here are found in the real library, which this one links.
#define CL_API_ENTRY __attribute__((visibility("default")))
#include "runtime/mock_opencl.h"

#include <dlfcn.h>
#include <string.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

mock_opencl mock;

// A mock platform's handle is the address of one of these.
static char platforms[8];

static cl_platform_id real_platform(void) {
    cl_platform_id platform = NULL;
    REAL(clGetPlatformIDs)(1, &platform, NULL);
    return platform;
}

static cl_device_id real_device(void) {
    cl_device_id device = NULL;
    REAL(clGetDeviceIDs)(real_platform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return device;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *ids, cl_uint *count) {
    if (count) *count = mock.platform_count ? mock.platform_count : 1;
    if (capacity) ids[0] = real_platform();
    for (int i = 0; i < mock.platform_count && i < (int)capacity; i++) ids[i] = (cl_platform_id)&platforms[i];
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *ids,
                      cl_uint *count) {
    if (!mock.platform_count) {
        if (count) *count = 1;
        return capacity ? REAL(clGetDeviceIDs)(platform, type, 1, ids, NULL) : CL_SUCCESS;
    }
    *count = 0;
    for (mock_device *device = mock.listed; device->name && *count < capacity; device++)
        if (platform == (cl_platform_id)&platforms[device->platform]) ids[(*count)++] = (cl_device_id)device;
    return *count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

typedef struct answer {
    const void *value; // NULL for the real one
    size_t size;
} answer;

static answer text_answer(const char *text) { return (answer){text, text ? strlen(text) + 1 : 0}; }
#define ANSWER_IF(condition, value) ((answer){(condition) ? &(value) : NULL, sizeof(value)})

static cl_int give(answer a, size_t capacity, void *value, size_t *size) {
    if (size) *size = a.size;
    if (value && capacity < a.size) return CL_INVALID_VALUE;
    if (value) memcpy(value, a.value, a.size);
    return CL_SUCCESS;
}

static answer answer_of(const mock_device *device, cl_device_info name) {
    static const cl_bool no = CL_FALSE;
    switch (name) {
    case CL_DEVICE_NAME: return text_answer(device->name);
    case CL_DEVICE_VERSION: return text_answer(device->version);
    case CL_DRIVER_VERSION: return text_answer(device->driver);
    case CL_DEVICE_PROFILE: return text_answer(device->profile);
    case CL_DEVICE_EXTENSIONS: return text_answer(device->extensions);
    case CL_DEVICE_MAX_PARAMETER_SIZE: return ANSWER_IF(device->argument_bytes, device->argument_bytes);
    case CL_DEVICE_LOCAL_MEM_SIZE: return ANSWER_IF(device->local_memory, device->local_memory);
    case CL_DEVICE_TYPE: return ANSWER_IF(device->type, device->type);
    case CL_DEVICE_MAX_COMPUTE_UNITS: return ANSWER_IF(device->units, device->units);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return ANSWER_IF(device->max_allocation, device->max_allocation);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return ANSWER_IF(device->max_items[0], device->max_items);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: return ANSWER_IF(device->separate_memory, no);
    case CL_DEVICE_COMPILER_AVAILABLE: return ANSWER_IF(device->no_compiler, no);
    default: return (answer){0};
    }
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t capacity, void *value, size_t *size) {
    answer a = answer_of(mock.platform_count ? (const mock_device *)id : &mock.real, name);
    return a.value ? give(a, capacity, value, size)
                   : REAL(clGetDeviceInfo)(real_device(), name, capacity, value, size);
}

static void *count_alive(void *created) {
    mock.alive += created != NULL;
    return created;
}

#define COUNTED(function, type, change)                                                                      \
    cl_int function(type handle) {                                                                           \
        mock.alive += (change);                                                                              \
        return REAL(function)(handle);                                                                       \
    }
COUNTED(clRetainContext, cl_context, 1)
COUNTED(clRetainCommandQueue, cl_command_queue, 1)
COUNTED(clRetainMemObject, cl_mem, 1)
COUNTED(clRetainEvent, cl_event, 1)
COUNTED(clReleaseEvent, cl_event, -1)
COUNTED(clReleaseContext, cl_context, -1)
COUNTED(clReleaseCommandQueue, cl_command_queue, -1)
COUNTED(clReleaseMemObject, cl_mem, -1)
COUNTED(clReleaseProgram, cl_program, -1)
COUNTED(clReleaseKernel, cl_kernel, -1)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *result) {
    (void)count, (void)ids;
    return count_alive(
        REAL(clCreateContext)(properties, 1, &(cl_device_id){real_device()}, notify, user, result));
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id id,
                                      cl_command_queue_properties properties, cl_int *result) {
    (void)id;
    return count_alive(REAL(clCreateCommandQueue)(context, real_device(), properties, result));
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *result) {
    bool too_large = mock.real.max_allocation && size > mock.real.max_allocation;
    if (too_large || mock.allocation_error) {
        *result = too_large ? CL_INVALID_BUFFER_SIZE : mock.allocation_error;
        return NULL;
    }
    mock.host_pointer_uses += (flags & CL_MEM_USE_HOST_PTR) != 0;
    return count_alive(REAL(clCreateBuffer)(context, flags, size, host, result));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                     const cl_image_desc *shape, void *host, cl_int *result) {
    return count_alive(REAL(clCreateImage)(context, flags, format, shape, host, result));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *result) {
    mock.compilations++;
    return count_alive(REAL(clCreateProgramWithSource)(context, count, texts, lengths, result));
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *ids,
                                     const size_t *sizes, const unsigned char **binaries, cl_int *results,
                                     cl_int *result) {
    mock.binary_loads++;
    return count_alive(
        REAL(clCreateProgramWithBinary)(context, count, ids, sizes, binaries, results, result));
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                      void (*notify)(cl_program, void *), void *user) {
    if (mock.failing_builds == 0) return REAL(clBuildProgram)(program, count, ids, options, notify, user);
    mock.failing_builds--;
    return CL_BUILD_PROGRAM_FAILURE;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id id, cl_program_build_info name, size_t capacity,
                             void *value, size_t *size) {
    if (name != CL_PROGRAM_BUILD_LOG)
        return REAL(clGetProgramBuildInfo)(program, id, name, capacity, value, size);
    return give(text_answer("1:1: note: starting\n7:3: error: out of registers\n1 error\n"), capacity, value,
                size);
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *result) {
    return count_alive(REAL(clCreateKernel)(program, name, result));
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id id, cl_kernel_work_group_info name,
                                size_t capacity, void *value, size_t *size) {
    answer a = ANSWER_IF(name == CL_KERNEL_WORK_GROUP_SIZE && mock.kernel_group, mock.kernel_group);
    return a.value ? give(a, capacity, value, size)
                   : REAL(clGetKernelWorkGroupInfo)(kernel, id, name, capacity, value, size);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint waits,
                              const cl_event *events, cl_event *event) {
    size_t group = 1;
    for (cl_uint i = 0; local && i < rank; i++) {
        if (mock.real.max_items[0] && local[i] > mock.real.max_items[i]) return CL_INVALID_WORK_ITEM_SIZE;
        if (global[i] % local[i] != 0) return CL_INVALID_WORK_GROUP_SIZE;
        group *= local[i];
    }
    if (mock.kernel_group && group > mock.kernel_group) return CL_INVALID_WORK_GROUP_SIZE;
    if (mock.launch_error) return mock.launch_error;
    mock.launches++;
    if (mock.on_launch) mock.on_launch();
    mock.alive += event != NULL;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, waits, events, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t capacity, void *value, size_t *size) {
    answer a = ANSWER_IF(name == CL_EVENT_COMMAND_EXECUTION_STATUS && mock.event_error, mock.event_error);
    return a.value ? give(a, capacity, value, size)
                   : REAL(clGetEventInfo)(event, name, capacity, value, size);
}
