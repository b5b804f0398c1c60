#include "device/opencl/gpu.h"

#include "base/numbers.h"
#include "base/text.h"
#include "device/opencl/opencl.h"
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct family_traits {
    vxk_gpu_rates rates;
    int64_t max_group, local_memory, max_allocation, image_texels;
} family_traits;

// One core of a CPU, a Mali-G78, an Adreno 7xx and a mid-range desktop card. The shortest watchdog known on
// phones is 100 ms; Windows allows 2 s.
static const family_traits families[] = {
    [VXK_FAMILY_CPU] = {.rates = {1, 4, 2e9, 1e10, 2e-5, INFINITY, INT_MAX}},
    [VXK_FAMILY_MALI] = {{20, 32, 8e8, 3e10, 4e-5, 0.01, 4}, 256, 32 << 10, 1 << 30, 0},
    [VXK_FAMILY_ADRENO] = {{4, 256, 7e8, 4e10, 3e-5, 0.01, 10}, 256, 32 << 10, 1 << 30, 1 << 27},
    [VXK_FAMILY_DESKTOP] = {{40, 128, 1.6e9, 5e11, 5e-6, 0.1, 16}, 256, 48 << 10, INT64_MAX, 1 << 27},
};

vxk_gpu *vxk_gpu_of(const vxk_device *device) { return &((vxk_opencl *)device->state)->gpu; }

bool vxk_gpu_has_extension(const vxk_device *device, const char *name) {
    const char *all = vxk_gpu_of(device)->extensions;
    size_t length = strlen(name);
    for (const char *at = strstr(all, name); at; at = strstr(at + length, name))
        if ((at == all || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0')) return true;
    return false;
}

static vxk_status read_rates(const vxk_device *device, cl_device_id id, vxk_gpu_rates *rates) {
    enum { VENDOR_AMD = 0x1002, VENDOR_INTEL = 0x8086, LOWEST_REAL_MEGAHERTZ = 100 };
    cl_uint vendor = 0, megahertz = 0;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_VENDOR_ID, vendor));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_CLOCK_FREQUENCY, megahertz));
    // OpenCL reports no bandwidth, so the balance of the family's typical device has to do.
    double bytes_per_multiply_add = rates->bandwidth / vxk_gpu_peak(rates);
    rates->units = device->info.compute_units;
    if (vendor == VENDOR_AMD) rates->lanes = 64;
    if (vendor == VENDOR_INTEL) rates->lanes = 8;
    if (megahertz >= LOWEST_REAL_MEGAHERTZ) rates->clock = 1e6 * megahertz;
    rates->bandwidth = bytes_per_multiply_add * vxk_gpu_peak(rates);
    return VXK_OK;
}

static vxk_status read_launch_limit(vxk_gpu_rates *rates) {
    const char *text = vxk_setting(NULL, "VOXKERN_LAUNCH_MS");
    if (!text) return VXK_OK;
    char *end = NULL;
    rates->launch_limit = strtod(text, &end) / 1000;
    VXK_REQUIRE(*end == '\0' && rates->launch_limit > 0, "VOXKERN_LAUNCH_MS is '%s', not a positive number",
                text);
    return VXK_OK;
}

static void lower(size_t *limit, int64_t most) {
    if ((uint64_t)most < *limit) *limit = (size_t)most;
}

static void impose_limits(vxk_device *device, const family_traits *family) {
    lower(&device->max_group, family->max_group);
    for (int i = 0; i < 3; i++) lower(&device->max_items[i], family->max_group);
    lower(&device->local_memory, family->local_memory);
    lower(&vxk_gpu_of(device)->image_texels, family->image_texels);
    if (device->info.max_allocation > (uint64_t)family->max_allocation)
        device->info.max_allocation = (uint64_t)family->max_allocation;
}

vxk_status vxk_opencl_read_gpu(vxk_device *device, bool imposed) {
    vxk_opencl *cl = device->state;
    vxk_gpu *gpu = &cl->gpu;
    *gpu = (vxk_gpu){.rates = families[device->family].rates, .imposed = imposed};
    cl_bool has_images = 0;
    VXK_TRY(vxk_opencl_read_extensions(cl->id, &gpu->extensions));
    VXK_TRY(VXK_QUERY(cl->id, CL_DEVICE_IMAGE_SUPPORT, has_images));
    if (has_images) VXK_TRY(VXK_QUERY(cl->id, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, gpu->image_texels));
    if (imposed)
        impose_limits(device, &families[device->family]);
    else if (device->family != VXK_FAMILY_CPU)
        VXK_TRY(read_rates(device, cl->id, &gpu->rates));
    return read_launch_limit(&gpu->rates);
}

vxk_status vxk_gpu_flush(vxk_device *device) {
    vxk_opencl *cl = device->state;
    cl->unflushed = 0;
    return VXK_CL(Flush, cl->queue);
}

vxk_status vxk_gpu_create_image(const vxk_buffer *buffer, vxk_buffer **image) {
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT32};
    cl_image_desc description = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER,
                                 .image_width = buffer->size / sizeof(cl_uint4)};
    description.buffer = buffer->handle;
    cl_int result = 0;
    cl_mem handle = vxk_cl.CreateImage(((const vxk_opencl *)buffer->device->state)->context, CL_MEM_READ_ONLY,
                                       &format, &description, NULL, &result);
    if (vxk_opencl_check(result, "clCreateImage") != VXK_OK) return VXK_ERROR_UNSUPPORTED;
    return vxk_buffer_adopt((vxk_buffer){.device = buffer->device, .handle = handle}, image);
}
