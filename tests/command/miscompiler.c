// An OpenCL library that is the real one, but for a compiler bug: in the program that holds the text of
// MISCOMPILED, an activation's lower bound is 0.125.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

__attribute__((visibility("default"))) cl_program clCreateProgramWithSource(cl_context context, cl_uint count,
                                                                            const char **strings,
                                                                            const size_t *lengths,
                                                                            cl_int *errcode_ret) {
    static const char right[] = "e->low", wrong[] = "0.125F";
    __typeof__(clCreateProgramWithSource) *real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), __func__);
    const char *victim = getenv("MISCOMPILED");
    if (count != 1 || lengths || !victim || !strstr(*strings, victim))
        return real(context, count, strings, lengths, errcode_ret);
    char *source = strdup(*strings);
    for (char *at = source; (at = strstr(at, right));) memcpy(at, wrong, sizeof wrong - 1);
    cl_program program = real(context, 1, (const char **)&source, NULL, errcode_ret);
    free(source);
    return program;
}
