// Building programs, and keeping them in memory and on disk.
//
// A cache file is the driver's binary followed by a checksum. Its name is a hash of all that the binary
// depends on, so a stale file is never opened, and a bad one only costs a rebuild.
#include "base/file.h"
#include "base/memory.h"
#include "device/opencl/opencl.h"
#include "device/opencl/sources.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct recipe {
    const char *file;
    char *source;
    char options[1024];
    uint64_t key;
    char cache_name[32];
} recipe;

static uint64_t hash_text(const char *text, uint64_t seed) { return XXH64(text, strlen(text) + 1, seed); }

static vxk_status derive_key(const vxk_opencl *cl, recipe *r) {
    char text[1024];
    r->key = hash_text(r->options, hash_text(r->source, 0));
    static const cl_device_info facts[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION};
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++) {
        VXK_TRY(VXK_CL(GetDeviceInfo, cl->id, facts[i], sizeof text, text, NULL));
        r->key = hash_text(text, r->key);
    }
    cl_platform_id platform = NULL;
    VXK_TRY(VXK_CL(GetDeviceInfo, cl->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL));
    VXK_TRY(VXK_CL(GetPlatformInfo, platform, CL_PLATFORM_VERSION, sizeof text, text, NULL));
    r->key = hash_text(text, r->key);
    snprintf(r->cache_name, sizeof r->cache_name, "%016" PRIx64 ".program", r->key);
    return VXK_OK;
}

static cl_program load_cached(const vxk_device *device, const recipe *r) {
    const vxk_opencl *cl = device->state;
    char *contents = NULL;
    size_t size = 0;
    if (!device->cache_dir || !vxk_file_exists(device->cache_dir, r->cache_name)) return NULL;
    if (vxk_file_load(device->cache_dir, r->cache_name, &contents, &size) != VXK_OK) {
        vxk_log(&device->logger, VXK_LOG_WARNING, "rebuilding %s: %s", r->file, vxk_last_error());
        return NULL;
    }
    cl_program program = NULL;
    if (size > sizeof(uint64_t)) {
        size -= sizeof(uint64_t);
        uint64_t checksum = XXH64(contents, size, r->key);
        const unsigned char *binary = (const unsigned char *)contents;
        if (memcmp(contents + size, &checksum, sizeof checksum) == 0)
            program = vxk_cl.CreateProgramWithBinary(cl->context, 1, &cl->id, &size, &binary, NULL, NULL);
    }
    free(contents);
    if (program && vxk_cl.BuildProgram(program, 1, &cl->id, r->options, NULL, NULL) != CL_SUCCESS) {
        vxk_cl.ReleaseProgram(program);
        program = NULL;
    }
    if (program)
        vxk_log(&device->logger, VXK_LOG_DEBUG, "loaded %s from the cache", r->file);
    else
        vxk_log(&device->logger, VXK_LOG_WARNING, "rebuilding %s: its cache file is damaged", r->file);
    return program;
}

static vxk_status store_cached(const vxk_device *device, const recipe *r, cl_program program) {
    // A caller's context may hold other devices, each with a place in these lists.
    enum { MAX_DEVICES = 64 };
    cl_device_id ids[MAX_DEVICES] = {0};
    size_t sizes[MAX_DEVICES] = {0}, listed = 0, own = 0;
    char *binaries[MAX_DEVICES] = {0};
    VXK_TRY(VXK_CL(GetProgramInfo, program, CL_PROGRAM_DEVICES, sizeof ids, ids, &listed));
    listed /= sizeof(cl_device_id);
    while (own + 1 < listed && ids[own] != ((const vxk_opencl *)device->state)->id) own++;
    VXK_TRY(VXK_CL(GetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, listed * sizeof *sizes, sizes, NULL));
    if (sizes[own] == 0) return VXK_FAIL(VXK_ERROR_UNSUPPORTED, "the driver gives no binary");

    char *contents = binaries[own] = vxk_calloc((int64_t)(sizes[own] + sizeof(uint64_t)), 1);
    if (!contents) return VXK_ERROR_MEMORY;
    vxk_status status =
        VXK_CL(GetProgramInfo, program, CL_PROGRAM_BINARIES, listed * sizeof *binaries, binaries, NULL);
    if (status == VXK_OK) {
        uint64_t checksum = XXH64(contents, sizes[own], r->key);
        memcpy(contents + sizes[own], &checksum, sizeof checksum);
        status = vxk_file_store(device->cache_dir, r->cache_name, contents, sizes[own] + sizeof checksum);
    }
    free(contents);
    return status;
}

static vxk_status explain_failed_build(const vxk_device *device, const recipe *r, cl_program program,
                                       cl_int result) {
    const vxk_opencl *cl = device->state;
    size_t size = 0;
    vxk_cl.GetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = vxk_calloc((int64_t)size + 1, 1);
    if (!log) return VXK_ERROR_MEMORY;
    vxk_cl.GetProgramBuildInfo(program, cl->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    vxk_log(&device->logger, VXK_LOG_DEBUG, "compiler output for %s %s:", r->file, r->options);
    for (const char *rest = log; *rest; rest += strspn(rest, "\n")) {
        int length = (int)strcspn(rest, "\n");
        vxk_log(&device->logger, VXK_LOG_DEBUG, "%.*s", length, rest);
        rest += length;
    }
    const char *line = strcasestr(log, "error");
    if (!line) line = log;
    while (line > log && line[-1] != '\n') line--;
    vxk_set_error("%s did not build on %s (OpenCL error %d): %.*s", r->file, device->info.name, result,
                  (int)strcspn(line, "\n"), line);
    free(log);
    return VXK_ERROR_BUILD;
}

static vxk_status compile(const vxk_device *device, const recipe *r, cl_program *program) {
    const vxk_opencl *cl = device->state;
    vxk_log(&device->logger, VXK_LOG_DEBUG, "compiling %s %s", r->file, r->options);
    cl_int result = 0;
    *program = vxk_cl.CreateProgramWithSource(cl->context, 1, (const char **)&r->source, NULL, &result);
    VXK_TRY(vxk_opencl_check(result, "clCreateProgramWithSource"));
    result = vxk_cl.BuildProgram(*program, 1, &cl->id, r->options, NULL, NULL);
    if (result != CL_SUCCESS) {
        vxk_status status = explain_failed_build(device, r, *program, result);
        vxk_cl.ReleaseProgram(*program);
        return status;
    }
    if (device->cache_dir && store_cached(device, r, *program) != VXK_OK)
        vxk_log(&device->logger, VXK_LOG_WARNING, "%s is not cached: %s", r->file, vxk_last_error());
    return VXK_OK;
}

static vxk_status load_or_compile(const vxk_device *device, const char *file, const char *defines,
                                  cl_program *program) {
    recipe r = {.file = file};
    // Without -w some drivers print a count of warnings to stderr.
    snprintf(r.options, sizeof r.options, "%s-w %s", strstr(defines, "-cl-std=") ? "" : "-cl-std=CL1.2 ",
             defines);
    VXK_TRY(vxk_source_expand(file, &r.source));
    vxk_status status = derive_key(device->state, &r);
    if (status == VXK_OK) {
        *program = load_cached(device, &r);
        if (!*program) status = compile(device, &r, program);
    }
    free(r.source);
    return status;
}

vxk_status vxk_opencl_get_program(vxk_device *device, const char *file, const char *defines,
                                  cl_program *program) {
    vxk_opencl *cl = device->state;
    for (const vxk_opencl_program *known = cl->programs; known; known = known->next) {
        if (strcmp(known->file, file) != 0 || strcmp(known->defines, defines) != 0) continue;
        *program = known->handle;
        return VXK_OK;
    }
    size_t defines_size = strlen(defines) + 1;
    vxk_opencl_program *added = vxk_calloc(1, sizeof *added + defines_size);
    vxk_status status = added ? load_or_compile(device, file, defines, program) : VXK_ERROR_MEMORY;
    if (status != VXK_OK) {
        free(added);
        return status;
    }
    *added = (vxk_opencl_program){.next = cl->programs, .handle = *program, .file = file};
    memcpy(added->defines, defines, defines_size);
    cl->programs = added;
    return VXK_OK;
}
