// Behaves like the libOpenCL-pixel.so of Google's phones, which exports no OpenCL function itself.
#include <dlfcn.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

static void *driver;

EXPORTED void enableOpenCL(void) { driver = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL); }

EXPORTED void *loadOpenCLPointer(const char *name) { return driver ? dlsym(driver, name) : NULL; }
