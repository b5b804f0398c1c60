// From a name to a device.
#include "base/memory.h"
#include "base/text.h"
#include "device/backend.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

vxk_status vxk_device_list(vxk_device_info *infos, size_t capacity, size_t *count) {
    VXK_REQUIRE(count && (infos || capacity == 0), "the place for the device list is NULL");
    vxk_cpu cpu;
    VXK_TRY(vxk_cpu_detect(vxk_setting(NULL, "VOXKERN_CPU"), &cpu));
    vxk_opencl_listing *listing = vxk_calloc(1, sizeof *listing);
    if (!listing) return VXK_ERROR_MEMORY;
    size_t opencl_count = vxk_opencl_list(listing) == VXK_OK ? (size_t)listing->count : 0;
    *count = opencl_count + 2;
    for (size_t i = 0; i < *count && i < capacity; i++) {
        if (i < opencl_count)
            infos[i] = listing->infos[i];
        else
            vxk_host_describe(i == opencl_count ? VXK_DEVICE_HOST : VXK_DEVICE_REFERENCE, &cpu, &infos[i]);
    }
    free(listing);
    return VXK_OK;
}

// A GPU with its own memory, then one that shares the host's, then a CPU.
static int rank_of(const vxk_device_info *info) {
    if (info->unusable[0]) return 0;
    if (info->kind == VXK_DEVICE_OPENCL_CPU) return 1;
    return info->shares_host_memory ? 2 : 3;
}

static int best_of(const vxk_opencl_listing *listing) {
    int best = 0;
    for (int i = 1; i < listing->count; i++) {
        const vxk_device_info *challenger = &listing->infos[i], *leader = &listing->infos[best];
        int lead = rank_of(challenger) - rank_of(leader);
        if (lead > 0 || (lead == 0 && challenger->compute_units > leader->compute_units)) best = i;
    }
    return best;
}

static vxk_status connect_opencl(vxk_device *device, const vxk_device_params *params,
                                 const vxk_opencl_listing *listing, long index) {
    if (index >= listing->count)
        return VXK_FAIL(VXK_ERROR_NO_DEVICE, "there is no opencl:%ld; the last OpenCL device is opencl:%d",
                        index, listing->count - 1);
    const vxk_device_info *info = &listing->infos[index];
    if (info->unusable[0])
        return VXK_FAIL(VXK_ERROR_NO_DEVICE, "%s (%s) cannot be used: %s", info->name, info->description,
                        info->unusable);
    return vxk_opencl_connect(device, params, listing, (int)index);
}

static vxk_status connect_auto(vxk_device *device, const vxk_device_params *params,
                               vxk_opencl_listing *listing) {
    if (vxk_opencl_list(listing) != VXK_OK) {
        vxk_log(&device->logger, VXK_LOG_INFO, "auto takes the host: %s", vxk_last_error());
        return vxk_host_connect(device, params, VXK_DEVICE_HOST);
    }
    int best = best_of(listing);
    if (rank_of(&listing->infos[best]) > 1) {
        vxk_log(&device->logger, VXK_LOG_INFO, "auto takes the best GPU");
        return connect_opencl(device, params, listing, best);
    }
    vxk_log(&device->logger, VXK_LOG_INFO, "auto takes the host: OpenCL lists no usable GPU");
    return vxk_host_connect(device, params, VXK_DEVICE_HOST);
}

static vxk_status connect_listed(vxk_device *device, const vxk_device_params *params, const char *name,
                                 vxk_opencl_listing *listing) {
    if (strcmp(name, "auto") == 0) return connect_auto(device, params, listing);
    static const char prefix[] = "opencl:";
    bool numbered =
        strncmp(name, prefix, strlen(prefix)) == 0 && isdigit((unsigned char)name[strlen(prefix)]);
    char *end = NULL;
    long index = numbered ? strtol(name + strlen(prefix), &end, 10) : 0;
    VXK_REQUIRE(numbered ? *end == '\0' : strcmp(name, "opencl") == 0,
                "unknown device '%s'; use auto, opencl, opencl:N, host or reference", name);
    VXK_TRY(vxk_opencl_list(listing));
    return connect_opencl(device, params, listing, numbered ? index : best_of(listing));
}

static vxk_status connect_named(vxk_device *device, const vxk_device_params *params, const void *target) {
    const char *name = target;
    if (strcmp(name, "host") == 0) return vxk_host_connect(device, params, VXK_DEVICE_HOST);
    if (strcmp(name, "reference") == 0) return vxk_host_connect(device, params, VXK_DEVICE_REFERENCE);
    vxk_opencl_listing *listing = vxk_calloc(1, sizeof *listing);
    vxk_status status = listing ? connect_listed(device, params, name, listing) : VXK_ERROR_MEMORY;
    free(listing);
    return status;
}

vxk_status vxk_device_open(const vxk_device_params *params, vxk_device **device) {
    const char *name = params && params->name && strcmp(params->name, "auto") != 0 ? params->name : NULL;
    const char *from_environment = name ? NULL : vxk_setting(NULL, "VOXKERN_DEVICE");
    if (from_environment) name = from_environment;
    VXK_TRY(vxk_device_create(params, connect_named, name ? name : "auto", device));
    if (from_environment)
        vxk_log(&(*device)->logger, VXK_LOG_INFO, "VOXKERN_DEVICE asks for %s", from_environment);
    const vxk_device_info *info = &(*device)->info;
    vxk_log(&(*device)->logger, VXK_LOG_INFO, "device %s: %s, %s", info->name, info->description,
            info->driver);
    return VXK_OK;
}
