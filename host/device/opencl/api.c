#include "device/opencl/api.h"

#include "base/numbers.h"
#include "base/text.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

vxk_opencl_api vxk_cl;

static const char *const library_names[] = {"libOpenCL.so.1", "libOpenCL.so"};

static char load_failure[512];
static bool inherited;

static bool load_from(const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        if (!load_failure[0]) snprintf(load_failure, sizeof load_failure, "%s", dlerror());
        return false;
    }
    const char *missing = NULL;
#define LOAD(function)                                                                                       \
    *(void **)&vxk_cl.function = dlsym(library, "cl" #function);                                             \
    missing = vxk_cl.function ? missing : "cl" #function;
    VXK_OPENCL_FUNCTIONS(LOAD)
#undef LOAD
    if (!missing) return true;
    snprintf(load_failure, sizeof load_failure, "%s lacks %s", name, missing);
    dlclose(library);
    return false;
}

static void mark_inherited(void) { inherited = true; }

static void load_library(void) {
    const char *asked = vxk_setting(NULL, "VOXKERN_OPENCL_LIBRARY");
    bool loaded = asked && load_from(asked);
    for (size_t i = 0; !asked && !loaded && i < VXK_COUNT(library_names); i++)
        loaded = load_from(library_names[i]);
    if (!loaded) return;
    load_failure[0] = '\0';
    pthread_atfork(NULL, NULL, mark_inherited);
}

vxk_status vxk_opencl_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_library);
    if (load_failure[0]) return VXK_FAIL(VXK_ERROR_NO_DEVICE, "no OpenCL library: %s", load_failure);
    if (inherited)
        return VXK_FAIL(VXK_ERROR_NO_DEVICE, "OpenCL was started before fork(), and does not survive that");
    return VXK_OK;
}

vxk_status vxk_opencl_check(cl_int result, const char *call) {
    if (result == CL_SUCCESS) return VXK_OK;
    if (result == CL_OUT_OF_HOST_MEMORY || result == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return VXK_FAIL(VXK_ERROR_MEMORY, "%s ran out of memory (OpenCL error %d)", call, result);
    if (result == CL_OUT_OF_RESOURCES)
        return VXK_FAIL(VXK_ERROR_DEVICE, "%s ran out of device resources (OpenCL error %d)", call, result);
    return VXK_FAIL(VXK_ERROR_DEVICE, "%s failed with OpenCL error %d", call, result);
}
