// What OpenCL devices there are, and what each is like.
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "device/backend.h"
#include "device/opencl/opencl.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, MAX_TEXT = 1024 };

static const char *const family_names[] = {
    [VXK_FAMILY_CPU] = "cpu",
    [VXK_FAMILY_MALI] = "mali",
    [VXK_FAMILY_ADRENO] = "adreno",
    [VXK_FAMILY_DESKTOP] = "desktop",
};

static vxk_family family_of(const vxk_device_info *info) {
    if (info->kind == VXK_DEVICE_OPENCL_CPU) return VXK_FAMILY_CPU;
    if (strcasestr(info->description, "adreno") || strcasestr(info->description, "qualcomm"))
        return VXK_FAMILY_ADRENO;
    // Mali's kernels need neither local memory nor images, which suits other phone GPUs too.
    static const char *const like_mali[] = {"mali", "immortalis", "powervr", "vivante", "maleoon"};
    for (size_t i = 0; i < VXK_COUNT(like_mali); i++)
        if (strcasestr(info->description, like_mali[i])) return VXK_FAMILY_MALI;
    return VXK_FAMILY_DESKTOP;
}

static vxk_status read_names(cl_device_id id, vxk_device_info *info) {
    char name[MAX_TEXT], version[MAX_TEXT], platform_name[MAX_TEXT];
    cl_platform_id platform = NULL;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_NAME, name));
    VXK_TRY(VXK_QUERY(id, CL_DRIVER_VERSION, version));
    VXK_TRY(VXK_CL(GetDeviceInfo, id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    VXK_TRY(VXK_CL(GetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL));
    vxk_append(info->description, sizeof info->description, "%s", name);
    vxk_append(info->driver, sizeof info->driver, "%s %s", platform_name, version);
    return VXK_OK;
}

vxk_status vxk_opencl_read_extensions(cl_device_id id, char **extensions) {
    size_t size = 0;
    VXK_TRY(VXK_CL(GetDeviceInfo, id, CL_DEVICE_EXTENSIONS, 0, NULL, &size));
    char *text = vxk_calloc((int64_t)size + 1, 1);
    vxk_status status =
        text ? VXK_CL(GetDeviceInfo, id, CL_DEVICE_EXTENSIONS, size, text, NULL) : VXK_ERROR_MEMORY;
    if (status == VXK_OK)
        *extensions = text;
    else
        free(text);
    return status;
}

// Only the embedded profile may lack either.
static vxk_status check_profile(cl_device_id id, vxk_device_info *info) {
    char profile[MAX_TEXT], *extensions = NULL;
    size_t argument_bytes = 0;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_PROFILE, profile));
    if (strcmp(profile, "EMBEDDED_PROFILE") != 0) return VXK_OK;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_PARAMETER_SIZE, argument_bytes));
    VXK_TRY(vxk_opencl_read_extensions(id, &extensions));
    if (!strstr(extensions, "cles_khr_int64"))
        vxk_append(info->unusable, sizeof info->unusable, "it has no 64-bit integers");
    else if (argument_bytes < VXK_MAX_KERNEL_ARGUMENT_BYTES)
        vxk_append(info->unusable, sizeof info->unusable, "its kernels take only %zu bytes of arguments",
                   argument_bytes);
    free(extensions);
    return VXK_OK;
}

static vxk_status check_usable(cl_device_id id, vxk_device_info *info) {
    char version[MAX_TEXT];
    cl_bool available = 0, has_compiler = 0, little_endian = 0;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_VERSION, version));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_AVAILABLE, available));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_ENDIAN_LITTLE, little_endian));
    if (strncmp(version, "OpenCL 1.2", 10) < 0)
        vxk_append(info->unusable, sizeof info->unusable, "it has %.10s, and voxkern needs 1.2", version);
    else if (!available || !has_compiler || !little_endian)
        vxk_append(info->unusable, sizeof info->unusable, "%s",
                   !available      ? "it is not available"
                   : !has_compiler ? "it has no compiler"
                                   : "it is big-endian");
    return info->unusable[0] ? VXK_OK : check_profile(id, info);
}

vxk_status vxk_opencl_describe(cl_device_id id, vxk_device_info *info) {
    cl_device_type type = 0;
    cl_uint units = 0;
    cl_bool unified = 0;
    VXK_TRY(read_names(id, info));
    VXK_TRY(check_usable(id, info));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_TYPE, type));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_COMPUTE_UNITS, units));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_HOST_UNIFIED_MEMORY, unified));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_GLOBAL_MEM_SIZE, info->memory));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_allocation));
    bool is_cpu = type & CL_DEVICE_TYPE_CPU && !(type & CL_DEVICE_TYPE_GPU);
    info->kind = is_cpu ? VXK_DEVICE_OPENCL_CPU : VXK_DEVICE_OPENCL_GPU;
    info->compute_units = (int)vxk_max(units, 1);
    info->shares_host_memory = unified;
    snprintf(info->family, sizeof info->family, "%s", family_names[family_of(info)]);
    return VXK_OK;
}

static void list_platform(cl_platform_id platform, vxk_opencl_listing *listing) {
    cl_device_id ids[VXK_MAX_OPENCL_DEVICES];
    cl_uint count = 0;
    // A platform without devices answers with an error.
    if (vxk_cl.GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, VXK_COUNT(ids), ids, &count) != CL_SUCCESS) return;
    for (cl_uint i = 0; i < count && listing->count < VXK_MAX_OPENCL_DEVICES; i++) {
        vxk_device_info *info = &listing->infos[listing->count];
        *info = (vxk_device_info){0};
        snprintf(info->name, sizeof info->name, "opencl:%d", listing->count);
        if (vxk_opencl_describe(ids[i], info) != VXK_OK)
            vxk_append(info->unusable, sizeof info->unusable, "%s", vxk_last_error());
        listing->ids[listing->count++] = ids[i];
    }
}

vxk_status vxk_opencl_list(vxk_opencl_listing *listing) {
    VXK_TRY(vxk_opencl_load());
    // Drivers start up inside these calls, and some cannot do so on two threads at once.
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (vxk_cl.GetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS) count = 0;
    listing->count = 0;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) list_platform(platforms[i], listing);
    pthread_mutex_unlock(&lock);
    if (count == 0) return VXK_FAIL(VXK_ERROR_NO_DEVICE, "no OpenCL driver is installed");
    if (listing->count == 0)
        return VXK_FAIL(VXK_ERROR_NO_DEVICE, "none of the %u OpenCL platforms has a device", count);
    return VXK_OK;
}

static vxk_status choose_family(vxk_device *device, const char *asked) {
    device->family = family_of(&device->info);
    if (!asked) return VXK_OK;
    for (vxk_family family = VXK_FAMILY_MALI; family <= VXK_FAMILY_DESKTOP; family++) {
        if (strcmp(asked, family_names[family]) != 0) continue;
        device->family = family;
        snprintf(device->info.family, sizeof device->info.family, "%s", asked);
        return VXK_OK;
    }
    return VXK_FAIL(VXK_ERROR_ARGUMENT, "unknown GPU family '%s'; use mali, adreno or desktop", asked);
}

vxk_status vxk_opencl_read_traits(vxk_device *device, const vxk_device_params *params) {
    cl_device_id id = ((const vxk_opencl *)device->state)->id;
    size_t max_items[16] = {0};
    cl_ulong local_memory = 0;
    cl_uint lanes = 0;
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, max_items));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_LOCAL_MEM_SIZE, local_memory));
    VXK_TRY(VXK_QUERY(id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, lanes));
    memcpy(device->max_items, max_items, sizeof device->max_items);
    device->local_memory = (size_t)local_memory;
    // Only inline assembly reaches VBMI, and only PoCL is known to take that.
    if (!strstr(device->info.driver, "Portable Computing Language"))
        device->cpu.features &= ~VXK_CPU_AVX512_VBMI;
    vxk_cpu_fit_to_driver(&device->cpu, (int)lanes);
    const char *family = vxk_setting(params->family, "VOXKERN_FAMILY");
    VXK_TRY(choose_family(device, family));
    return vxk_opencl_read_gpu(device, family != NULL);
}
