// An OpenCL library that forwards to the real one, and plays a vendor's driver: it lists an extension, and
// defines the extension's functions in OpenCL C.
#ifndef TESTS_GPU_VENDOR_OPENCL_H
#define TESTS_GPU_VENDOR_OPENCL_H

typedef struct vendor_opencl {
    const char *extensions; // in place of the real ones
    const char *prelude;    // of every program
    int launches, flushes, launches_since_flush, most_between_flushes;
} vendor_opencl;

__attribute__((visibility("default"))) extern vendor_opencl vendor;

#endif
