// An OpenCL library that forwards to the real one, and changes its answers as a test asks.
// It shows only the first device of the first real platform, or in its place the devices of `listed`.
#ifndef TESTS_RUNTIME_MOCK_OPENCL_H
#define TESTS_RUNTIME_MOCK_OPENCL_H

#include <voxkern/opencl.h>

// A zero leaves the real answer.
typedef struct mock_device {
    const char *name, *version, *driver, *profile, *extensions;
    cl_device_type type;
    cl_uint units;
    cl_ulong max_allocation, local_memory;
    size_t max_items[3], argument_bytes;
    bool separate_memory, no_compiler;
    int platform; // for a listed device
} mock_device;

typedef struct mock_opencl {
    mock_device real;
    int platform_count;    // with this, `listed` devices open but run nothing
    mock_device listed[8]; // up to the first without a name
    size_t kernel_group;   // the limit of every kernel
    int failing_builds;    // so many builds fail
    cl_int allocation_error, launch_error;
    void (*on_launch)(void);
    cl_int event_error; // how every launch ends

    _Atomic int compilations, binary_loads, launches, host_pointer_uses;
    _Atomic int alive; // contexts, queues, buffers, programs, kernels and events
} mock_opencl;

__attribute__((visibility("default"))) extern mock_opencl mock;

// A cmocka set-up function.
static inline int reset_mock(void **state) {
    (void)state;
    mock = (mock_opencl){0};
    return 0;
}
#define MOCKED(test) cmocka_unit_test_setup(test, reset_mock)

#endif
