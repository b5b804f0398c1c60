// The builds of kernels/portable/ that the C compiler made. cmake/HostKernels.cmake writes the table.
#ifndef VXK_DEVICE_CPU_KERNEL_TABLE_H
#define VXK_DEVICE_CPU_KERNEL_TABLE_H

#include <stddef.h>

typedef void vxk_host_entry(void *const *buffers, const void *args, int worker);

typedef struct vxk_host_kernel {
    const char *name, *level;
    unsigned features; // that it needs
    vxk_host_entry *entry;
} vxk_host_kernel;

// Of two builds that can run, the later is the better.
extern const vxk_host_kernel vxk_host_kernels[];
extern const size_t vxk_host_kernel_count;

#endif
