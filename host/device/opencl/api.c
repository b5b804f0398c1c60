#include "device/opencl/api.h"

#include "base/numbers.h"
#include "base/text.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

vxk_opencl_api vxk_cl;

#ifdef __ANDROID__
#ifdef __LP64__
#define LIB "/lib64/"
#else
#define LIB "/lib/"
#endif
#define IN_SYSTEM_FOLDERS(name) "/vendor" LIB name, "/system/vendor" LIB name, "/system" LIB name
// Bare names come first: an app may open only those, and only if its manifest lists them.
static const char *const library_names[] = {
    "libOpenCL.so",
    "libOpenCL-pixel.so",
    "libOpenCL-car.so",
    "libGLES_mali.so",
    "libmali.so",
    "libPVROCL.so",
    IN_SYSTEM_FOLDERS("libOpenCL.so"),
    IN_SYSTEM_FOLDERS("egl/libGLES_mali.so"),
    IN_SYSTEM_FOLDERS("libPVROCL.so"),
};
#else
// Boards often ship Mali's driver without an ICD loader.
static const char *const library_names[] = {"libOpenCL.so.1", "libOpenCL.so", "libmali.so.1", "libmali.so"};
#endif

static char load_failure[512];
static bool inherited;

// Returns the name of a function that the library lacks, or NULL.
static const char *find_functions(void *library) {
    // Google's wrappers have to be switched on, and hand out the driver's functions themselves.
    void (*enable)(void) = (void (*)(void))dlsym(library, "enableOpenCL");
    void *(*look_up)(const char *) = (void *(*)(const char *))dlsym(library, "loadOpenCLPointer");
    if (enable) enable();
    static const struct {
        const char *name;
        void *slot;
    } functions[] = {
#define ENTRY(function) {"cl" #function, &vxk_cl.function},
        VXK_OPENCL_FUNCTIONS(ENTRY)
#undef ENTRY
    };
    for (size_t i = 0; i < VXK_COUNT(functions); i++) {
        void *found = look_up ? look_up(functions[i].name) : dlsym(library, functions[i].name);
        if (!found) return functions[i].name;
        memcpy(functions[i].slot, &found, sizeof found);
    }
    return NULL;
}

static bool load_from(const char *name) {
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        if (!load_failure[0]) snprintf(load_failure, sizeof load_failure, "%s", dlerror());
        return false;
    }
    const char *missing = find_functions(library);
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
